package yuv_test

import (
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

// rearrange stores the samples of a planar frame in another format, whose order of bytes is given as its FourCC spells it.
func rearrange(planar frame, format yuv.Format, order string) frame {
	image := planar.Image
	image.Format = format
	result := newFrame(image)
	bytes := result.bytes[:0]
	if format.Packing == yuv.Planar {
		bytes = append(bytes, planar.bytes[:image.Width*image.Height]...)
	}
	width, height := planar.size(1)
	for i := range width * height {
		x, y, lumaX := i%width, i/width, 2*(i%width)
		for _, channel := range order {
			if channel == 'Y' {
				bytes, lumaX = append(bytes, byte(planar.code(0, min(lumaX, image.Width-1), y))), lumaX+1
			} else {
				bytes = append(bytes, byte(planar.code(1+int(channel-'U'), x, y)))
			}
		}
	}
	return result
}

func TestFormats_EqualTheirPlanarForms(t *testing.T) {
	source, sink := &yuv.Source{}, &yuv.Sink{}
	p := must(pipeline.New(gltest.Bridge(t), source, &stage.Exposure{Stops: -0.5}, sink))
	defer p.Close()
	yvyu := yuv.YUY2
	yvyu.SwapChroma = true
	for order, format := range map[string]yuv.Format{"VU": yuv.NV21, "YUYV": yuv.YUY2, "UYVY": yuv.UYVY, "YVYU": yvyu} {
		for _, backend := range []pipeline.Backend{pipeline.BackendCUDA, pipeline.BackendGL} {
			check(p.SetBackend(backend))
			// The frames of one batch differ in size and format.
			var planar, converted []frame
			source.Images, sink.Images = nil, nil
			for _, width := range []int{13, 6} {
				image := yuv.Image{Width: width, Height: 18 - width, Format: yuv.Format{Sampling: format.Sampling, Bits: 8}, Matrix: yuv.BT709, Range: yuv.Limited}
				input, output := newNoiseFrame(image, 8), newFrame(image)
				rearranged := rearrange(input, format, order)
				planar, converted = append(planar, output), append(converted, newFrame(rearranged.Image))
				source.Images, sink.Images = append(source.Images, input.Image, rearranged.Image), append(sink.Images, output.Image, converted[len(converted)-1].Image)
			}
			check(p.RunBatch(make([]pipeline.Frame, 4), nil))
			for i := range planar {
				if slices.Max(planar[i].bytes) == 0 {
					t.Fatalf("the sink of frame %d was not written", 2*i)
				}
				for index, expected := range rearrange(planar[i], format, order).bytes {
					if got := converted[i].bytes[index]; got != expected {
						t.Fatalf("%s on %v, frame %d: byte %d is %d, expected %d", order, backend, i, index, got, expected)
					}
				}
			}
		}
	}
}

func TestImages_MustMatchTheBatch(t *testing.T) {
	r := newFixture(t)
	image := newFrame(yuv.Image{Width: 4, Height: 2, Format: yuv.YUY2, Matrix: yuv.BT601, Range: yuv.Full}).Image
	check(r.engine.SetStages(&yuv.Source{Images: []yuv.Image{image}}))
	expect.Error(t, r.engine.RunBatch(r.stream, make([]engine.Frame, 2), nil), cudart.ErrInvalid, "len(Images) (1)")
	image.Format.Bits = 10
	expect.Error(t, expect.ErrorOf(r.run(engine.Frame{}, &yuv.Source{Image: image})), cudart.ErrInvalid, "Format.Packing (1)")
}
