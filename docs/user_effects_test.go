//go:build !gpu

package docs_test

import (
	_ "embed"
	"fmt"

	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

//go:embed testdata/haze.ptx
var hazePTX string

type Flicker struct {
	stage.Base
	Hertz  float64 `range:"0.1,60" default:"8" help:"the frequency"`
	Levels []int32 `range:"0,100" default:"[100, 60]" help:"the brightness of each phase, in percent"`
}

func (*Flicker) Declare(*stage.Graph) {}

func Example_parser() {
	haze := must(must(kernels.Load(hazePTX)).Function("haze"))
	parser := chain.Parser{Effects: []stage.Effect{
		stage.NewEffect[Flicker]("Varies the brightness."),
		{Name: "haze", New: func() stage.Stage { return &stage.Kernel{Function: haze} }},
	}}
	stages := must(parser.Parse("haze(density=0.1) flicker dither"))

	density := must(stage.FindParam(stages[0], "density"))
	check(density.SetFloat(2 * density.Float()))

	text := must(parser.Format(stages, "presets"))
	fmt.Println(text)
	// Output: haze(density=0.2, tint=[0.5, 0.6, 0.7], space=linear, width=0, height=0, source=false) flicker(hertz=8, levels=[100, 60]) dither(bits=0)
}
