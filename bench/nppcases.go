package main

import (
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/stage"
)

// nppCase is one operation on RGBA8, as a stage and as NPP takes it.
type nppCase struct {
	name, operation string
	stage           stage.Stage
	from, to        size // 4K if zero
	radius          int
	weights         []float32 // a row of them, then a square
	values          [12]float32

	// Where NPP defines the operation differently, these narrow the comparison to what both definitions share.
	image        imageKind
	rgb          bool // NPP takes three channels
	ignoreAlpha  bool
	positiveOnly bool // NPP clamps negative results to 0
	inset        int  // pixels along each edge
}

func nppCases(encoding pixel.Encoding, goal target) (cases []benchmark) {
	const e, valueSigma, spaceSigma = -0.125, 25, 1
	for _, c := range []nppCase{
		blurCase("blur5", 2), blurCase("blur13", 6), blurCase("blur49", 24),
		{name: "box15", operation: "box", stage: &stage.Box{Radius: 7}, radius: 7, weights: withSquare(gaussian(math.Inf(1), 7))},
		{name: "sharpen", operation: "sharpen", stage: &stage.Sharpen{Amount: 1}, radius: 1, weights: []float32{0, 0, 0, e, e, e, e, 2, e, e, e, e}},
		{name: "sobel", operation: "sobel", stage: &stage.Sobel{Gain: 4}, image: stripes, ignoreAlpha: true, positiveOnly: true},
		{name: "dilate", operation: "dilate", stage: &stage.Dilate{Radius: 1}, radius: 1},
		{name: "median3", operation: "median", stage: &stage.Median{Radius: 1}, radius: 1},
		{name: "median5", operation: "median", stage: &stage.Median{Radius: 2}, radius: 2},
		{
			name: "bilateral", operation: "bilateral", radius: 3, values: [12]float32{valueSigma * valueSigma, spaceSigma * spaceSigma},
			stage: &stage.Bilateral{Radius: 3, Sigma: spaceSigma, Range: float32(valueSigma * math.Sqrt(3) / 255)},
			image: gray, rgb: true, ignoreAlpha: true,
		},
		{name: "lanczos", operation: "lanczos", stage: &stage.Resize{Filter: stage.Lanczos}, from: fullHD, image: smooth, inset: 8},
		{name: "cubic", operation: "cubic", stage: &stage.Resize{Filter: stage.Cubic}, from: fullHD, image: smooth, inset: 8},
		{name: "area", operation: "area", stage: &stage.Resize{Filter: stage.Area}, to: fullHD},
		{
			name: "matrix", operation: "matrix", values: [12]float32{0.8, 0.3, -0.1, 5.1, 0.1, 0.7, 0.2, 0, -0.05, 0.15, 0.85, 10.2},
			stage: &stage.Matrix{Rows: [9]float32{0.8, 0.3, -0.1, 0.1, 0.7, 0.2, -0.05, 0.15, 0.85}, Offset: [3]float32{0.02, 0, 0.04}},
		},
	} {
		cases = append(cases, benchmark{c.name, func(r *rig) result { return r.againstNPP(c, encoding) }, goal})
	}
	return cases
}

// blurCase has the sigma of NPP's fixed Gaussian masks where those exist, so that they compete too.
func blurCase(name string, radius int) nppCase {
	sigma := float64(radius) / 3
	if radius <= 7 {
		sigma = 0.4 + 0.6*float64(radius)
	}
	return nppCase{name: name, operation: "blur", stage: &stage.Blur{Sigma: float32(sigma), Radius: radius}, radius: radius, weights: withSquare(gaussian(sigma, radius))}
}

// gaussian is a row of normalized weights.
func gaussian(sigma float64, radius int) []float32 {
	row, total := make([]float32, 2*radius+1), float32(0)
	for i := range row {
		d := float64(i-radius) / sigma
		row[i] = float32(math.Exp(-d * d / 2))
		total += row[i]
	}
	for i := range row {
		row[i] /= total
	}
	return row
}

// withSquare is a row of weights, followed by their outer product.
func withSquare(row []float32) []float32 {
	weights := row
	for _, a := range row {
		for _, b := range row {
			weights = append(weights, a*b)
		}
	}
	return weights
}
