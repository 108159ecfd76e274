package pipeline_test

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/pipeline"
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
	context := must(headless.New(headless.Options{})) // or a window's context
	defer context.Close()
	bridge := must(gltex.Open(gltex.Options{Device: soft.Device()})) // without a Device: the GPU behind GL
	defer bridge.Close()
	input := must(bridge.NewTexture(1, 1, gltex.RGBA8))
	check(input.UploadBytes([]byte{255, 100, 0, 255}, 0))

	exposure := &stage.Exposure{}
	p := must(pipeline.New(bridge, exposure, stage.Func(func(array cudart.Array, _ cudart.Stream) error {
		fmt.Println("the callback gets", array.Layout())
		return nil
	})))
	defer p.Close()

	for _, exposure.Stops = range []float32{0, -2} {
		output := must(p.Run(pipeline.Frame{Color: input}))
		fmt.Println(must(output.Download()).At(0, 0))
	}
	// Output:
	// the callback gets 1×1 RGBA32F
	// {255 100 0 255}
	// the callback gets 1×1 RGBA32F
	// {137 50 0 255}
}

// Two views of different sizes share one map.
func ExamplePipeline_RunBatch() {
	context := must(headless.New(headless.Options{}))
	defer context.Close()
	bridge := must(gltex.Open(gltex.Options{Device: soft.Device()}))
	defer bridge.Close()
	p := must(pipeline.New(bridge, &stage.Tonemap{}))
	defer p.Close()

	frames := []pipeline.Frame{
		{Color: must(bridge.NewTexture(32, 18, gltex.RGBA16F))},
		{Color: must(bridge.NewTexture(8, 8, gltex.RGBA16F)), Format: gltex.RGBA8},
	}
	outputs := make([]*gltex.Texture, len(frames))
	check(p.RunBatch(frames, outputs))
	for _, output := range outputs {
		fmt.Println(output.Width(), output.Height(), output.Format())
	}
	// Output:
	// 32 18 RGBA16F
	// 8 8 RGBA8
}
