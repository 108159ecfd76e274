// Command inference classifies the digits of an image with ONNX Runtime, outlines the odd and the even ones in two
// colors, and writes inference.png. The variable ONNXRUNTIME_LIBRARY names the runtime's shared library.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"log"
	"os"
	"slices"

	ort "github.com/yalue/onnxruntime_go"
	"golang.org/x/image/font/gofont/gomediumitalic"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/examples/internal/offscreen"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage/tensor"
)

var palette = []color.NRGBA{{64, 160, 255, 255}, {255, 144, 32, 255}} // even, odd

func main() {
	err := offscreen.Save("inference.png", func(bridge *gltex.Bridge) (image.Image, error) {
		page, cells, err := drawDigits(gomediumitalic.TTF, "3141592653") // a font that the model does not know
		if err != nil {
			return nil, err
		}
		result, digits, err := annotateDigits(bridge, page, cells)
		if err == nil {
			fmt.Println(digits)
		}
		return result, err
	})
	if err != nil {
		log.Fatal(err)
	}
}

// annotateDigits runs one frame: it packs the cells, classifies them on the CPU provider, and draws their boxes.
func annotateDigits(bridge *gltex.Bridge, page image.Image, cells []image.Rectangle) (result image.Image, digits []int, err error) {
	ort.SetSharedLibraryPath(cmp.Or(os.Getenv("ONNXRUNTIME_LIBRARY"), "libonnxruntime.so"))
	if err := ort.InitializeEnvironment(); err != nil {
		return nil, nil, fmt.Errorf("loading ONNX Runtime, whose path is ONNXRUNTIME_LIBRARY: %w", err)
	}
	defer func() { err = errors.Join(err, ort.DestroyEnvironment()) }()
	model, err := buildModel()
	if err != nil {
		return nil, nil, err
	}
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(model, []string{"digits"}, []string{"scores"}, nil)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, session.Destroy()) }()

	pixels, boxes := make([]float32, len(cells)*side*side), make([][6]float32, len(cells))
	input := &tensor.Tensor{Shape: []int{1, side, side}, Memory: cudart.Host(pixels)}
	output := &tensor.Tensor{Shape: []int{len(boxes), 6}, Memory: cudart.Host(boxes)}
	p, err := pipeline.New(bridge,
		&tensor.Pack{Tensor: input, Fit: tensor.Letterbox, Antialias: true, Regions: [][]image.Rectangle{cells}},
		&tensor.HostCallback{Process: func() (err error) {
			digits, err = classifyDigits(session, pixels)
			for i, digit := range digits {
				cell := cells[i]
				boxes[i] = [6]float32{float32(cell.Min.X), float32(cell.Min.Y), float32(cell.Max.X), float32(cell.Max.Y), 1, float32(digit)}
			}
			return err
		}},
		&tensor.Boxes{Tensor: output, InImage: true, Palette: palette},
	)
	if err != nil {
		return nil, nil, err
	}
	defer p.Close()

	texture, err := bridge.NewTexture(page.Bounds().Dx(), page.Bounds().Dy(), gltex.RGBA8)
	if err != nil {
		return nil, nil, err
	}
	defer texture.Close()
	if err := texture.Upload(page); err != nil {
		return nil, nil, err
	}
	annotated, err := p.Run(pipeline.Frame{Color: texture})
	if err != nil {
		return nil, nil, err
	}
	result, err = annotated.Download()
	return result, digits, err
}

// classifyDigits runs the model on all cells at once. The runtime reads pixels without a copy.
func classifyDigits(session *ort.DynamicAdvancedSession, pixels []float32) (digits []int, err error) {
	count := len(pixels) / (side * side)
	input, err := ort.NewTensor(ort.NewShape(int64(count), 1, side, side), pixels)
	if err != nil {
		return nil, err
	}
	outputs := []ort.Value{nil}
	if err := errors.Join(session.Run([]ort.Value{input}, outputs), input.Destroy()); err != nil {
		return nil, err
	}
	all := outputs[0].(*ort.Tensor[float32]).GetData()
	for scores := range slices.Chunk(all, len(all)/count) {
		digits = append(digits, slices.Index(scores, slices.Max(scores))%10)
	}
	return digits, outputs[0].Destroy()
}
