package stage

import (
	"cmp"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/kernels"
)

// Func makes a stage that calls f in every frame, to change the current image in place.
//
// The array is always RGBA32F in the [Linear] space; in a pipeline it is a mapped GL texture. It is valid until f returns.
// f runs with its thread locked and the CUDA context current, and queues its work on the stream.
func Func(f func(cudart.Array, cudart.Stream) error) Stage {
	return &inPlace{Base{Name: "func"}, f}
}

type inPlace struct {
	Base
	process func(cudart.Array, cudart.Stream) error
}

func (f *inPlace) check() error {
	if f.process == nil {
		return invalidf("the function given to Func is nil")
	}
	return nil
}

func (f *inPlace) Declare(g *Graph) {
	if g.Redirect(f) {
		return
	}
	color := []Resource{g.sharedColor()}
	g.Call(f, Pass{Reads: color, Writes: color})
	g.SetColor(color[0])
}

func (f *inPlace) Run(call *Call) error { return f.process(call.Writes[0].Array, call.Stream) }

// Callback calls Process in every frame, with separate inputs and an output: for kernels that read
// neighbors, for NPP, or for inference. It runs as a [Func] does.
type Callback struct {
	Base
	// Process reads call.Reads, which are the current image and then Inputs, and fills call.Writes[0].
	Process func(call *Call) error
	// Inputs names the frame's extra images that Process reads.
	Inputs []string
	// Space and Format are those of the current image and the output. The zero format is RGBA32F.
	Space  Space
	Format cudart.Format
	// Width and Height are the output's, if not the current image's.
	Width, Height int
	// Source omits the current image from the inputs, so the frame needs no Color. The output's alpha is ignored.
	Source bool
}

func (c *Callback) check() error {
	if c.Process == nil {
		return invalidf("Callback.Process is nil")
	}
	return nil
}

// Declare implements [Stage].
func (c *Callback) Declare(g *Graph) {
	if g.Redirect(c) {
		return
	}
	format := cmp.Or(c.Format, cudart.RGBA32F)
	var storage [kernels.MaxInputs + 1]Resource
	reads := storage[:0]
	if !c.Source {
		reads = append(reads, g.Store(g.Color(c.Space), format))
	}
	reads = g.appendInputs(reads, c.Inputs)
	out := g.NewImage(cmp.Or(c.Width, g.size[0]), cmp.Or(c.Height, g.size[1]), format)
	g.Call((*callbackRunner)(c), Pass{Reads: reads, Writes: []Resource{out}})
	g.setUserResult(out, c.Source, c.Space)
}

type callbackRunner Callback

func (c *callbackRunner) Run(call *Call) error { return c.Process(call) }

func (g *Graph) appendInputs(reads []Resource, names []string) []Resource {
	for _, name := range names {
		if name == framegraph.ColorInput {
			g.Fail(invalidf("Inputs cannot contain %q, which is not an extra input", name))
		}
		reads = append(reads, g.Input(name))
	}
	return reads
}

// setUserResult makes what a callback or a user's kernel wrote the current image.
func (g *Graph) setUserResult(image Resource, source bool, space Space) {
	if !source {
		g.SetColor(image)
		return
	}
	encoding := pixel.Linear
	if space == Encoded || space == EncodedStraight {
		encoding = pixel.SRGB
	}
	g.SetSource(image, pixel.Color{Encoding: encoding})
}
