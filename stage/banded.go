package stage

import (
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
)

const (
	// Below minSquareRadius, filtering in floats is as fast as on the tensor cores.
	minSquareRadius = 5
	// squareRadiusStep is the difference between the maximum radii of consecutive squareKernels.
	squareRadiusStep = 8
)

// squareKernels has the kernels of banded_square.cu, each with the number of its blocks that a multiprocessor holds.
var squareKernels = [...]struct {
	kernel             kernels.Typed[builtin.SquareArgs]
	residentBlockCount int
}{{builtin.BandSquare8, 2}, {builtin.BandSquare16, 1}, {builtin.BandSquare24, 1}}

func fitsSquareKernel(g *Graph, radius int) bool {
	return radius >= minSquareRadius && radius <= squareRadiusStep*len(squareKernels) && g.hasTensorCores()
}

// averageSquare filters both axes in one pass on the tensor cores. Its grid fills the GPU once, and the blocks divide the image.
func averageSquare(g *Graph, image Resource, radius int, falloff float32) Resource {
	const minBlockPixels = 128 * 16 // about one step of a strip
	selected, out := &squareKernels[(radius-1)/squareRadiusStep], g.NewImage(image.Width, image.Height, cudart.Format{})
	blockCount := min(selected.residentBlockCount*g.caps().MultiprocessorCount, image.Width*image.Height/minBlockPixels+1)
	g.Launch(selected.kernel, builtin.SquareArgs{Radius: int32(radius), Falloff: falloff},
		Pass{Reads: []Resource{image}, Writes: []Resource{out}, Width: blockCount, Height: 1, averages: true})
	return out
}

// launchBanded runs a kernel of banded.cu twice, to give an image of the given size.
func launchBanded(g *Graph, image Resource, kernel kernels.Typed[builtin.BandArgs], args builtin.BandArgs, width, height int) Resource {
	transposed, out := g.NewImage(height, image.Width, cudart.Format{}), g.NewImage(width, height, cudart.Format{})
	g.Launch(kernel, args, Pass{Reads: []Resource{image}, Writes: []Resource{transposed}, averages: true})
	g.Launch(kernel, args, Pass{Reads: []Resource{transposed}, Writes: []Resource{out}})
	return out
}
