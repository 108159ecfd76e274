package yuv_test

import (
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

func TestGLBackend_MatchesCUDA(t *testing.T) {
	source, sink := &yuv.Source{}, &yuv.Sink{}
	p := must(pipeline.New(gltest.Bridge(t), source, &stage.Exposure{Stops: -0.5}, sink))
	defer p.Close()
	for _, image := range []yuv.Image{{Format: yuv.NV12}, {Format: yuv.Format{Sampling: yuv.Chroma420, Bits: 8, Alpha: true}, Field: yuv.BottomField}} {
		image.Width, image.Height, image.Matrix, image.Range = 13, 7, yuv.BT709, yuv.Limited
		source.Image = newNoiseFrame(image, 8).Image
		results := [2]frame{newFrame(image), newFrame(image)}
		for index, backend := range []pipeline.Backend{pipeline.BackendCUDA, pipeline.BackendGL} {
			sink.Image = results[index].Image
			check(p.SetBackend(backend))
			must(p.Run(pipeline.Frame{}))
		}
		for index, expected := range results[0].bytes {
			if got := results[1].bytes[index]; max(got, expected)-min(got, expected) > 1 {
				t.Fatalf("%+v: byte %d is %d, expected %d", image.Format, index, got, expected)
			}
		}
	}
}
