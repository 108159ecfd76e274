package stage

import (
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
)

// filterData applies a kernel of data_filter.cu along each axis. The faster kernels for color pad their
// windows with weights of 0, which would spread a NaN, and their minimum and maximum drop it.
func filterData(g *Graph, kernel kernels.Typed[builtin.DataLineArgs], line builtin.LineArgs, image Resource) Resource {
	for axis := range int32(2) {
		image = g.filter(kernel, builtin.DataLineArgs{Axis: axis, Radius: line.Radius, Falloff: line.Falloff, Scale: line.Scale}, image)
	}
	return image
}

// mayHoldNaN reports whether the current image is data from a float format.
func (g *Graph) mayHoldNaN() bool { return g.IsData() && g.color.isFromFloat }
