package soft_test

import (
	"errors"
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

// Run a stage on two pixels, with no GPU and no GL.
func ExampleDevice() {
	ctx := must(soft.Device().Open())
	defer ctx.Close()
	stream := ctx.DefaultStream()

	input := must(ctx.NewArray(cudart.Layout{Width: 2, Height: 1, Format: cudart.RGBA32F}))
	pixels := []float32{0, 0.25, 0.5, 1, 1, 2, 4, 1}
	check(cudart.Copy(stream, input.Place(), cudart.Host(pixels), cudart.Dim{}))

	e := must(engine.New(ctx, &stage.Exposure{Stops: 1})) // your stage goes here
	defer e.Close()
	output := must(e.Run(stream, engine.Frame{Color: engine.Image{Array: input}}))

	check(cudart.Copy(stream, cudart.Host(pixels), output.Array.Place(), cudart.Dim{}))
	fmt.Println(pixels)
	// Output: [0 0.5 1 1 2 4 8 1]
}

const fillPTX = `.version 8.0
.target sm_60
.address_size 64
.visible .entry fill(.param .u64 out) {
	.reg .b32 %thread;
	.reg .b64 %address;
	ld.param.u64 %address, [out];
	mov.u32 %thread, %tid.x;
	mad.wide.u32 %address, %thread, 4, %address;
	st.global.u32 [%address], %thread;
}`

// A kernel that writes past its buffer is not detected on a GPU.
func ExampleDevice_fault() {
	ctx := must(soft.Device().Open())
	defer ctx.Close()

	fill := must(must(ctx.LoadModule(fillPTX)).Function("fill"))
	grid := cudart.Grid{Threads: cudart.Dim{X: 32}}
	check(fill.Launch(ctx.DefaultStream(), grid, must(ctx.Alloc(4*30))))

	var fault *cudart.Error
	if err := ctx.Synchronize(); errors.Is(err, cudart.ErrSticky) && errors.As(err, &fault) {
		fmt.Println(fault.Detail)
	}
	// Output: kernel fill, PTX line 10, block (0,0,0), thread (30,0,0): global write of 4 bytes at offset 120 is out of bounds: the size is 120
}
