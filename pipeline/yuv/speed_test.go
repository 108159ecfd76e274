package yuv_test

import (
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

func TestEffects_FuseWithConversionKernels(t *testing.T) {
	r := newFixture(t)
	source, sink := &yuv.Source{Image: newNoiseFrame(smallImage, 6).Image}, &yuv.Sink{Image: newFrame(smallImage).Image}
	for _, skip := range []int{0, 1} {
		must(r.run(engine.Frame{}, buildChain(source, newFilmChain()[skip:], sink)...))
		if plan := r.engine.Explain(); strings.Contains(plan, "copy_pixels") || !strings.Contains(plan, "yuv_encode") {
			t.Errorf("per-pixel effects have a pass of their own:\n%s", plan)
		}
	}
}

func TestRun_DoesNotAllocate(t *testing.T) {
	d := testdevice.Driver(t)
	if !testdevice.GPU {
		d = testdevice.IdleDriver{Driver: d, SkipsCopies: true}
	}
	ctx, source, sink := testdevice.Open(t, d), &yuv.Source{}, &yuv.Sink{}
	e := must(engine.New(ctx, buildChain(source, newFilmChain(), sink)...))
	for _, memory := range []cudart.Place{
		cudart.Host(make([]byte, smallImage.Bytes())), must(ctx.AllocPinned(smallImage.Bytes())).Place(), must(ctx.Alloc(smallImage.Bytes())).Place(),
	} {
		var frame engine.Frame
		if n := testing.AllocsPerRun(10, func() {
			source.Image, sink.Image = smallImage.Packed(memory), smallImage.Packed(memory)
			frame.Seed++
			must(e.Run(ctx.DefaultStream(), frame))
		}); n != 0 {
			t.Errorf("a frame allocates %v times", n)
		}
	}
}

// BenchmarkFilm takes 1080p frames from host memory through the film chain and back. It waits for each frame.
func BenchmarkFilm(b *testing.B) {
	for _, name := range []string{"I420/slice", "NV12/slice", "I420/pinned", "NV12/pinned"} {
		b.Run(name, func(b *testing.B) {
			r, image := newFixture(b), yuv.Image{Width: 1920, Height: 1080, Format: yuv.I420, Matrix: yuv.BT709, Range: yuv.Limited}
			if strings.HasPrefix(name, "NV12") {
				image.Format = yuv.NV12
			}
			var images [8]yuv.Image
			for i := range images {
				f := newNoiseFrame(image, uint64(i))
				if images[i] = f.Image; strings.HasSuffix(name, "pinned") {
					pinned := must(r.ctx.AllocPinned(len(f.bytes)))
					copy(pinned.Bytes(), f.bytes)
					images[i] = image.Packed(pinned.Place())
				}
			}
			source, sink := &yuv.Source{Image: images[0]}, &yuv.Sink{Image: images[4]}
			must(r.run(engine.Frame{}, buildChain(source, newFilmChain(), sink)...))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				source.Image, sink.Image = images[i%4], images[4+i%4]
				must(r.engine.Run(r.stream, engine.Frame{Seed: uint32(i)}))
				check(r.stream.Synchronize())
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "frames/s")
		})
	}
}
