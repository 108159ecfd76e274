package engine_test

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func Example() {
	ctx := must(soft.Device().Open()) // or one of cudart.Devices()
	defer ctx.Close()
	stream := ctx.DefaultStream()
	input := must(ctx.NewArray(cudart.Layout{Width: 1, Height: 1, Format: cudart.RGBA32F}))
	check(cudart.Copy(stream, input.Place(), cudart.Host([]float32{2, 0.25, 0, 1}), cudart.Dim{}))

	e := must(engine.New(ctx, &stage.Exposure{Stops: 1}, &stage.Tonemap{Curve: stage.Reinhard}))
	defer e.Close()
	output := must(e.Run(stream, engine.Frame{Color: engine.Image{Array: input}, Format: cudart.RGBA8}))

	rgba := make([]byte, 4)
	check(output.Array.Download(stream, rgba, 0))
	fmt.Printf("%d %v\n", rgba, output.Color.Encoding)
	fmt.Print(e.Explain())
	// Output:
	// [231 156 0 255] sRGB
	// pass 1: exposure + tonemap
	//   color -> sanitize_float, exposure, tonemap_reinhard, encode_srgb -> output
	// color: 1×1 RGBA32F
	// output: 1×1 RGBA8
	// backend: CUDA, on the software device
}
