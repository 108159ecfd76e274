//go:build !gpu

package docs_test

import (
	_ "embed"
	"fmt"
	"os"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

//go:generate go run ../internal/cmd/kernelgen testdata

//go:embed testdata/halve.ptx
var halvePTX string

//go:embed testdata/bands.ptx
var bandsPTX string

// show runs stages on a white frame, and prints the result's size and first texel.
func show(bridge *gltex.Bridge, stages ...stage.Stage) {
	p := must(pipeline.New(bridge, stages...))
	defer p.Close()
	result := must(p.Run(pipeline.Frame{Color: newGrayTexture(bridge, 1), Extras: map[string]*gltex.Texture{"mask": newGrayTexture(bridge, 0.25)}}))
	fmt.Println(result.Width(), result.Height(), corner(result))
}

func Example_kernels() {
	bridge, closeAll := openBridge()
	defer closeAll()
	ptx := string(must(os.ReadFile("../stage/testdata/user.ptx")))

	module := must(kernels.Load(ptx))
	args := &struct{ Red, Green, Blue float32 }{1, 0.5, 0.25} // read anew in each frame
	tint := &stage.Kernel{Function: must(module.Function("tint")), Args: args}
	masked := &stage.Kernel{Function: must(module.Function("masked")), Inputs: []string{"mask"}}

	crop := &stage.Kernel{Function: must(module.Function("crop")), Args: &struct{ Left, Bottom int32 }{4, 2}, Width: 8, Height: 4}

	show(bridge, tint, masked, crop)
	args.Red = 2
	show(bridge, tint)
	// Output:
	// 8 4 [0.25 0.125 0.0625 1]
	// 16 8 [2 0.5 0.25 1]
}

type Bands struct {
	stage.Base
	Period int

	function kernels.Typed[kernels.NoArgs]
}

type bandTable struct{ rowCount, period int }

func (k bandTable) AppendTable(values []float32) []float32 {
	for y := range k.rowCount {
		values = append(values, 1/float32(2+y%k.period))
	}
	return values
}

func (b *Bands) Declare(g *stage.Graph) {
	color := g.Color(stage.Linear)
	table := g.Table("gains", bandTable{color.Height, b.Period})
	g.SetColor(g.Map(b.function, kernels.NoArgs{}, color, table))
}

func Example_table() {
	bridge, closeAll := openBridge()
	defer closeAll()
	show(bridge, &Bands{Period: 3, function: must(must(kernels.Load(bandsPTX)).Bind[kernels.NoArgs]("bands"))})
	// Output: 16 8 [0.5 0.5 0.5 1]
}

func Example_func() {
	bridge, closeAll := openBridge()
	defer closeAll()

	halve := must(must(bridge.Context().LoadModule(halvePTX)).Function("halve"))
	darken := stage.Func(func(array cudart.Array, stream cudart.Stream) error {
		surface, err := array.Surface()
		if err != nil {
			return err
		}
		w, h := array.Width(), array.Height()
		return halve.Launch(stream, cudart.Cover(w, h), surface, int32(w), int32(h))
	})

	show(bridge, darken)
	// Output: 16 8 [0.5 0.5 0.5 1]
}

func Example_callback() {
	bridge, closeAll := openBridge()
	defer closeAll()

	tensor := must(bridge.Context().Alloc(4 * width * height))
	network := &stage.Callback{Space: stage.Encoded, Format: cudart.RGBA8, Process: func(call *stage.Call) error {
		if err := cudart.Copy(call.Stream, tensor.Place(), call.Reads[0].Array.Place(), cudart.Dim{}); err != nil {
			return err
		}
		// Queue the library's work on tensor.Pointer() here, in call.Stream.Handle().
		return cudart.Copy(call.Stream, call.Writes[0].Array.Place(), tensor.Place(), cudart.Dim{})
	}}

	show(bridge, network)
	// Output: 16 8 [1 1 1 1]
}

func Example_glStage() {
	bridge, closeAll := openBridge()
	defer closeAll()

	inGL := &pipeline.GLStage{Draw: func(input, output *gltex.Texture) error {
		w, h := int32(input.Width()), int32(input.Height())
		gl.CopyImageSubData(input.Name(), gl.TEXTURE_2D, 0, 0, 0, 0, output.Name(), gl.TEXTURE_2D, 0, 0, 0, 0, w, h, 1) // or your shader
		return nil
	}}

	show(bridge, &stage.Exposure{Stops: 1}, inGL, &stage.Exposure{Stops: 1})
	// Output: 16 8 [4 4 4 1]
}
