package kernels_test

import (
	_ "embed"
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// gainPTX is this, compiled:
//
//	struct GainArgs { float red, green, blue; };
//	GLCUDA_PIXEL(gain, GainArgs) { return {color.x * args.red, color.y * args.green, color.z * args.blue, color.w}; }
//
//go:embed testdata/gain.ptx
var gainPTX string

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
	module := must(kernels.Load(gainPTX))
	gain := &stage.Kernel{Function: must(module.Function("gain")), Args: []float32{1, 2, 3}}

	ctx := must(soft.Device().Open())
	defer ctx.Close()
	e := must(engine.New(ctx, gain, &stage.Exposure{Stops: 1})) // both run in one kernel
	defer e.Close()

	stream, rgba := ctx.DefaultStream(), []float32{1, 1, 1, 1}
	input := must(ctx.NewArray(cudart.Layout{Width: 1, Height: 1, Format: cudart.RGBA32F}))
	check(cudart.Copy(stream, input.Place(), cudart.Host(rgba), cudart.Dim{}))
	output := must(e.Run(stream, engine.Frame{Color: engine.Image{Array: input}}))
	check(cudart.Copy(stream, cudart.Host(rgba), output.Array.Place(), cudart.Dim{}))
	fmt.Println(rgba)
	// Output: [2 4 6 1]
}

func ExampleModule_Bind() {
	module := must(kernels.Load(gainPTX))
	type gainArgs struct{ Red, Green, Blue float32 }
	gain := must(module.Bind[gainArgs]("gain")) // for Graph.Map, in a stage's Declare
	fmt.Println(gain.Function().Name())

	_, err := module.Bind[float32]("gain")
	fmt.Println(err)
	// Output:
	// gain
	// gain takes 12 bytes of arguments, not 4
}
