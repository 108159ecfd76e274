package stage

import (
	"cmp"
	"math"

	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
)

// convolutions has the one-pass kernel for each small radius. Larger ones take a pass for each axis.
var convolutions = [...]kernels.Typed[builtin.ConvolveArgs]{
	1: builtin.Convolve1, builtin.Convolve2, builtin.Convolve3, builtin.Convolve4,
	builtin.Convolve6, builtin.Convolve6, builtin.Convolve8, builtin.Convolve8,
}

// Blur is a Gaussian blur, sampled at pixel centers and normalized over its radius.
//
// With the default Radius, a wide blur is computed on a coarser grid and interpolated, to within the
// rounding of the image's format. That takes about the same time at any Sigma.
type Blur struct {
	Base
	Sigma  float32 `range:"0,340" default:"2" help:"the standard deviation, in pixels"`
	Radius int     `range:"0,1024" help:"the kernel radius; 0 is 3 sigma, or 4.5 sigma from a sigma of 7.5 up, rounded up"`
}

// Declare implements [Stage].
func (b *Blur) Declare(g *Graph) {
	if g.Redirect(b) {
		return
	}
	sigma := float64(b.Sigma)
	if sigma < 0.1 { // the nearest neighbor's weight is below 2^-72
		return
	}
	radiusInSigmas, wide := 3.0, b.Radius == 0 && sigma >= wideSigma
	if wide {
		radiusInSigmas = wideRadiusInSigmas
	}
	radius, falloff := cmp.Or(b.Radius, int(math.Ceil(radiusInSigmas*sigma))), -math.Log2E/(2*sigma*sigma)
	var weights [len(convolutions)]float64
	// Each weight is the last times a ratio that itself shrinks by a constant factor.
	total, weight, ratio := -1.0, 1.0, math.Exp2(falloff)
	for d, shrink := 0, ratio*ratio; d <= radius && weight > 1e-30; d++ {
		if d < len(weights) {
			weights[d] = weight
		}
		total, weight, ratio = total+2*weight, weight*ratio, ratio*shrink
	}
	color, line := g.Color(Linear), builtin.LineArgs{Radius: int32(radius), Falloff: float32(falloff), Scale: float32(1 / total)}
	switch step := chooseGridStep(sigma, g.working); {
	case g.mayHoldNaN() && !fillsKernel(radius, weights[:]):
		color = filterData(g, builtin.DataSum, line, color)
	case wide && step > 0:
		color = blurOnGrid(g, color, line, step)
	case fitsSquareKernel(g, radius):
		color = averageSquare(g, color, radius, line.Falloff)
	case radius >= len(convolutions):
		color = averageLines(g, color, builtin.GaussianColumns, builtin.GaussianRows, line)
	default:
		var args builtin.ConvolveArgs
		for d, weight := range weights {
			args.Weights[d] = float32(weight / total)
		}
		color = g.average(convolutions[radius], args, color)
	}
	g.setColor(color)
}

// fillsKernel reports whether the one-pass kernel for a radius has no weight of 0.
func fillsKernel(radius int, weights []float64) bool {
	return radius < len(convolutions) && weights[radius] > 0 && (radius+1 == len(convolutions) || convolutions[radius] != convolutions[radius+1])
}

// averageLines filters one axis and then the other: on the tensor cores if it can, else with the two kernels.
func averageLines(g *Graph, image Resource, columns, rows kernels.Typed[builtin.LineArgs], line builtin.LineArgs) Resource {
	if g.hasTensorCores() {
		return launchBanded(g, image, builtin.BandDense, builtin.BandArgs{Step: 1, Radius: line.Radius, Falloff: line.Falloff}, image.Width, image.Height)
	}
	return g.average(rows, line, g.average(columns, line, image))
}

// Box is the mean over a square of side 2·Radius + 1.
type Box struct {
	Base
	Radius int `range:"0,1024" default:"1" help:"in pixels"`
}

// Declare implements [Stage].
func (b *Box) Declare(g *Graph) {
	if g.Redirect(b) {
		return
	}
	if b.Radius == 0 {
		return
	}
	color, weight := g.Color(Linear), 1/float32(2*b.Radius+1)
	sums := [...]kernels.Typed[builtin.WindowArgs]{5: builtin.Sum5, builtin.Sum6, builtin.Sum7, builtin.Sum8}
	switch {
	case b.Radius >= len(sums) && g.mayHoldNaN():
		color = filterData(g, builtin.DataSum, builtin.LineArgs{Radius: int32(b.Radius), Scale: weight}, color)
	case fitsSquareKernel(g, b.Radius):
		color = averageSquare(g, color, b.Radius, 0)
	case b.Radius >= len(sums):
		color = averageLines(g, color, builtin.BoxColumns, builtin.BoxRows, builtin.LineArgs{Radius: int32(b.Radius), Scale: weight})
	case sums[b.Radius].Function() != nil:
		color = g.average(sums[b.Radius], builtin.WindowArgs{Scale: weight * weight}, color)
	default:
		var args builtin.ConvolveArgs
		for d := range b.Radius + 1 {
			args.Weights[d] = weight
		}
		color = g.average(convolutions[b.Radius], args, color)
	}
	g.setColor(color)
}

// Bilateral is Tomasi and Manduchi's filter: a Gaussian blur that also weighs each neighbor by its similarity in color.
type Bilateral struct {
	Base
	Sigma  float32 `range:"0.1,100" default:"1.5" help:"the standard deviation in space, in pixels"`
	Range  float32 `range:"0.001,1000" default:"0.1" help:"the standard deviation of the distance between colors, in linear RGB"`
	Radius int     `range:"0,16" help:"the kernel radius; 0 is 2 sigma, rounded up, and at most 16"`
}

// Declare implements [Stage].
func (b *Bilateral) Declare(g *Graph) {
	if g.Redirect(b) {
		return
	}
	s := WithDefaults(b)
	radius := cmp.Or(s.Radius, min(int(math.Ceil(2*float64(s.Sigma))), 16))
	kernel := builtin.Bilateral16
	switch unrolled := [...]kernels.Typed[builtin.BilateralArgs]{builtin.Bilateral2, builtin.Bilateral3, builtin.Bilateral4, builtin.Bilateral5}; {
	case radius >= 2 && radius-2 < len(unrolled):
		kernel = unrolled[radius-2]
	case radius <= 10:
		kernel = builtin.Bilateral10
	}
	g.setColor(g.filter(kernel, builtin.BilateralArgs{
		Radius: int32(radius), Falloff: -math.Log2E / (2 * s.Sigma * s.Sigma), RangeScale: float32(math.Sqrt(math.Log2E/2)) / s.Range,
	}, g.Color(Linear)))
}
