package stage

import (
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

const (
	// gridPoints is the number of grid points that each pixel is interpolated from, along an axis.
	gridPoints = 6
	// gridMargin is the number of points before pixel 0.
	gridMargin = gridPoints/2 - 1
	// gridTaps is the window of four neighboring pixels.
	gridTaps = gridPoints + 2
	// A blur from wideSigma up has a radius of wideRadiusInSigmas, where truncation does not disturb the interpolation.
	wideSigma, wideRadiusInSigmas = 7.5, 4.5
)

// minSigmaInSteps is the minimum sigma, in steps of the grid, that interpolates to within a format's rounding.
func minSigmaInSteps(working cudart.Format) float64 {
	if working == cudart.RGBA32F {
		return 4
	}
	return 2.5
}

// chooseGridStep is the distance between the grid's points, or 0 if a grid gains nothing. Each step is at most 1.5 times the next.
func chooseGridStep(sigma float64, working cudart.Format) int {
	for _, step := range [...]int{96, 64, 48, 32, 24, 16, 12, 8, 6, 4, 3} {
		if sigma >= minSigmaInSteps(working)*float64(step) {
			return step
		}
	}
	return 0
}

// blurOnGrid takes the exact blur at every step-th pixel, and interpolates between those.
func blurOnGrid(g *Graph, image Resource, line builtin.LineArgs, step int) Resource {
	columns, rows := (image.Width-1)/step+gridPoints, (image.Height-1)/step+gridPoints
	var grid Resource
	if g.hasTensorCores() {
		args := builtin.BandArgs{First: int32(-gridMargin * step), Step: int32(step), Radius: line.Radius, Falloff: line.Falloff}
		grid = launchBanded(g, image, builtin.BandStrided, args, columns, rows)
	} else {
		grid = resampleToGrid(g, image, line, step, columns, rows)
	}
	out := g.NewImage(image.Width, image.Height, cudart.Format{})
	weights := g.Table("grid weights", gridWeights{max(image.Width, image.Height), step})
	g.Launch(magnifyKernels[gridTaps/2], builtin.EnlargeArgs{}, Pass{Reads: []Resource{grid, weights, weights}, Writes: []Resource{out}})
	return out
}

// resampleToGrid uses a table of weights. The GPU fills it, so that a change of sigma uploads nothing.
func resampleToGrid(g *Graph, image Resource, line builtin.LineArgs, step, columns, rows int) Resource {
	tapsFor := func(radius int) int { return (2*radius + 3*step + 2) &^ 1 }
	windows, taps := (max(columns, rows)+3)/4, tapsFor(int(line.Radius))
	maxRadius := int(math.Ceil(wideRadiusInSigmas*1.5*minSigmaInSteps(g.working))) * step
	table := g.State("blur weights", 16*windows*(tapsFor(maxRadius)+1))
	g.Launch(builtin.GaussianTable, builtin.GaussianTableArgs{
		First: int32(-gridMargin * step), Step: int32(step), Taps: int32(taps), Radius: line.Radius, Falloff: line.Falloff, Scale: line.Scale,
	}, Pass{Reads: []Resource{table}, Width: taps + 1, Height: windows})

	low, grid := g.NewImage(image.Width, rows, cudart.Format{}), g.NewImage(columns, rows, cudart.Format{})
	args := builtin.ResampleArgs{Taps: int32(taps)}
	g.Launch(builtin.ResampleColumns, args, Pass{Reads: []Resource{image, table}, Writes: []Resource{low}, averages: true})
	g.Launch(builtin.ResampleRows, args, Pass{Reads: []Resource{low, table}, Writes: []Resource{grid}})
	return grid
}

// gridWeights are those of Lagrange's polynomial through the nearest points, laid out as resize.cuh describes.
type gridWeights struct{ pixels, step int }

// AppendTable implements [TableKey].
func (w gridWeights) AppendTable(values []float32) []float32 {
	pixels, step := w.pixels, w.step
	values, table := appendZeros(values, (pixels+3)/4*4*(gridTaps+1))
	for pixel := range pixels {
		entry, start := table[pixel/4*4*(gridTaps+1):], pixel&^3/step
		entry[0] = math.Float32frombits(uint32(start))
		at := gridMargin + float64(pixel%step)/float64(step)
		for point := range gridPoints {
			weight := 1.0
			for other := range gridPoints {
				if other != point {
					weight *= (at - float64(other)) / float64(point-other)
				}
			}
			entry[4*(pixel/step-start+point+1)+pixel%4] = float32(weight)
		}
	}
	return values
}
