package input

import (
	"image"
	"testing"

	"github.com/glcuda/glcuda/stage"
)

func TestChain_JittersEachOutputPixelSixteenTimes(t *testing.T) {
	size := image.Pt(100, 50)
	for taa, expected := range map[*stage.TAA]int{{Disabled: true}: 1, {}: 16, {Height: 100}: 64, {Width: 300}: 144} {
		c, offsets := &Chain{Stages: []stage.Stage{taa}}, map[[2]float32]bool{}
		for index := range 1000 {
			offsets[c.GetJitter(index, size)] = true
		}
		if count := c.ConvergenceFrameCount(size); count != expected || len(offsets) != expected {
			t.Errorf("%+v converges in %d frames with %d offsets, expected %d", taa, count, len(offsets), expected)
		}
	}
}
