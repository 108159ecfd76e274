package pipeline_test

import (
	"image"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

func TestPrepare_CoversBranchesAndBlendModes(t *testing.T) {
	r, input := newRig(t), teststage.Noise(12, 7, 1)
	white := &image.Gray{Pix: []byte{255}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}
	blend := &stage.Blend{With: "input", Opacity: 1, Mask: "white", Disabled: true}
	p := r.pipeline(&stage.Image{Image: white, As: "white"}, &stage.Save{As: "input"}, &stage.Exposure{Stops: 1}, blend)
	frame := pipeline.Frame{Color: r.texture(input)}
	expect.OK(t, p.Prepare(frame))
	r.spy.Reset()

	blend.Disabled = false
	r.expectClose(r.run(p, frame), input, 1e-4)
	for _, blend.Mode = range []stage.BlendMode{stage.BlendScreen, stage.BlendHue} {
		r.run(p, frame)
	}
	r.expectCalls(0, "LoadModule")
}
