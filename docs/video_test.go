//go:build !gpu

package docs_test

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

func Example_video() {
	ctx := must(soft.Device().Open())
	defer ctx.Close()
	stream := ctx.DefaultStream()

	video := yuv.Image{Width: width, Height: height, Format: yuv.I420, Matrix: yuv.BT709, Range: yuv.Limited}
	in, out := must(ctx.AllocPinned(video.Bytes())), must(ctx.AllocPinned(video.Bytes()))
	e := must(engine.New(ctx,
		&yuv.Source{Image: video.Packed(in.Place())},
		&stage.Exposure{Stops: 1},
		&yuv.Sink{Image: video.Packed(out.Place())},
	))
	defer e.Close()
	fillGray(in.Bytes(), width*height)

	// For each frame, after filling in.Bytes():
	must(e.Run(stream, engine.Frame{}))
	check(stream.Synchronize()) // out.Bytes() now holds the result

	fmt.Println(out.Bytes()[0])
	// Output: 159
}

func Example_decoder() {
	bridge, closeAll := openBridge()
	defer closeAll()
	ctx := bridge.Context()
	const pitch, codedHeight = 64, height + 8
	frame := make([]byte, pitch*codedHeight*3/2)
	fillGray(frame, pitch*codedHeight)
	decoder := must(ctx.Alloc(len(frame)))
	check(cudart.Copy(bridge.Stream(), decoder.Place(), cudart.Host(frame), cudart.Dim{}))
	pointer, decoded := decoder.Pointer(), must(ctx.NewEvent())

	source := &yuv.Source{Image: yuv.Image{Width: width, Height: height, Format: yuv.NV12, Matrix: yuv.BT709, Range: yuv.Limited}}
	p := must(pipeline.New(bridge, source, &stage.Sharpen{Amount: 0.5}))
	defer p.Close()
	released := must(ctx.NewEvent())

	// For each frame, with the decoder's pointer, pitch and event:
	surface := must(ctx.BorrowBuffer(pointer, pitch*codedHeight*3/2)).Place()
	source.Image.Planes = [3]yuv.Plane{
		{Memory: surface, Pitch: pitch},
		{Memory: surface, Pitch: pitch, Offset: pitch * codedHeight},
	}
	texture := must(p.Run(pipeline.Frame{Format: gltex.RGBA8, After: decoded, Done: released}))
	check(released.Synchronize()) // the decoder may reuse its surface

	fmt.Println(must(texture.Download()).At(0, 0))
	// Output: {121 121 121 255}
}

// fillGray gives a frame the luma 120 and no chroma.
func fillGray(frame []byte, lumaBytes int) {
	for i := range frame {
		if frame[i] = 128; i < lumaBytes {
			frame[i] = 120
		}
	}
}
