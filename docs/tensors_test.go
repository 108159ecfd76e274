//go:build !gpu

package docs_test

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage/tensor"
)

// detect stands in for a network. It finds one box, in the first frame.
func detect(_ uint64, shape []int, boxes cudart.Buffer, stream cudart.Stream) error {
	fmt.Println(shape)
	check(boxes.Fill(stream, 0))
	return must(boxes.Elements[float32]()).Upload(stream, []float32{8, 24, 40, 40, 0.9, 0})
}

func Example_detection() {
	bridge, closeAll := openBridge()
	defer closeAll()
	black := must(bridge.NewTexture(width, height, gltex.RGBA8))
	check(black.UploadBytes(make([]byte, 4*width*height), 0))
	frames, outputs := []pipeline.Frame{{Color: black}, {Color: black}}, make([]*gltex.Texture, 2)

	input := &tensor.Tensor{Type: tensor.Float16, Shape: []int{3, 64, 64}}
	boxes := &tensor.Tensor{Shape: []int{100, 6}}
	p := must(pipeline.New(bridge,
		&tensor.Pack{Tensor: input, Fit: tensor.Letterbox, Normalization: tensor.ImageNet},
		&tensor.Callback{Inputs: []*tensor.Tensor{input}, Outputs: []*tensor.Tensor{boxes}, Process: func(call *tensor.Call) error {
			return detect(call.Inputs[0].Buffer.Pointer(), call.Inputs[0].Shape, call.Outputs[0].Buffer, call.Stream)
		}},
		&tensor.Boxes{Tensor: boxes, MinScore: 0.5},
	))
	defer p.Close()
	check(p.RunBatch(frames, outputs))

	fmt.Println(must(outputs[0].Download()).At(2, 2), must(outputs[1].Download()).At(2, 2))
	// Output:
	// [2 3 64 64]
	// {255 64 64 255} {0 0 0 255}
}
