package executor

import (
	"strings"
	"time"

	"github.com/glcuda/glcuda/internal/framegraph"
)

// glPassPenalty is what a barrier between two dispatches costs over an edge of a CUDA graph.
const glPassPenalty = 2 * time.Microsecond

// glPixelPenalties is how much longer a kernel takes on GL than on CUDA, in picoseconds a pixel, by the prefix
// of its name. The last entry is for any other kernel. The figures come from the benchmark group widegl.
var glPixelPenalties = []struct {
	prefix      string
	picoseconds float64
}{
	{"copy_", 0.4}, {"reorient", 0.4}, {"sharpen", 0.6}, {"sobel", 0.6}, {"dof_", 1}, {"bilateral_3", 4}, {"enlarge_", 5}, {"magnify_", 5},
	{"bloom_", 6}, {"box_", 7}, {"gaussian_", 8}, {"maximum_15", 8}, {"taa", 8}, {"upscale", 8}, {"bilateral_", 10}, {"shrink_", 10},
	{"correlate_", 10}, {"fxaa", 11}, {"", 3},
}

// listGLPixelPenalties returns the penalty of each of a plan's passes.
func listGLPixelPenalties(plan *framegraph.Plan) []float64 {
	penalties := make([]float64, len(plan.Passes))
	for i := range plan.Passes {
		for _, entry := range glPixelPenalties {
			if pass := &plan.Passes[i]; pass.Kind == framegraph.Kernel && strings.HasPrefix(pass.Kernel.Name(), entry.prefix) {
				penalties[i] = entry.picoseconds
				break
			}
		}
	}
	return penalties
}

// estimateGLPenalty estimates how much longer the planned frame takes on GL than its kernels take on CUDA.
func (v *view) estimateGLPenalty() (penalty time.Duration) {
	for i, picoseconds := range v.planned.glPixelPenalties {
		if picoseconds > 0 {
			width, height := v.getCoverage(&v.planned.Passes[i])
			penalty += glPassPenalty + time.Duration(picoseconds*float64(width*height)/1000)
		}
	}
	return penalty
}

// getCoverage returns the pixels that a kernel pass covers.
func (v *view) getCoverage(pass *framegraph.Pass) (width, height int) {
	if pass.Node >= 0 {
		return v.recorder.Values[pass.Node].Width, v.recorder.Values[pass.Node].Height
	}
	output := &v.recorder.Extents[pass.IDs[pass.Outputs[0].Resource]]
	return output.Width, output.Height
}
