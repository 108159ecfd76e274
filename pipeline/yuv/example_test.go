package yuv_test

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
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

// Brighten a gray NV12 frame by one stop.
func Example() {
	ctx := must(soft.Device().Open()) // or one of cudart.Devices()
	defer ctx.Close()

	video := yuv.Image{Width: 2, Height: 2, Format: yuv.NV12, Matrix: yuv.BT709, Range: yuv.Limited}
	in, out := []byte{16, 60, 120, 235, 128, 128}, make([]byte, video.Bytes())

	e := must(engine.New(ctx,
		&yuv.Source{Image: video.Packed(cudart.Host(in))},
		&stage.Exposure{Stops: 1},
		&yuv.Sink{Image: video.Packed(cudart.Host(out))},
	))
	defer e.Close()
	must(e.Run(ctx.DefaultStream(), engine.Frame{}))

	fmt.Printf("%d\n", out)
	// Output: [16 79 159 255 128 128]
}
