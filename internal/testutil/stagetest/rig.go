// Package stagetest runs chains on the test device, and compares their results with package reference.
package stagetest

import (
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// runner is the part of an engine that tests use.
type runner interface {
	Run(stream cudart.Stream, frame engine.Frame) (engine.Image, error)
	SetStages(stages ...stage.Stage) error
	SetFusion(on bool)
	SetTiming(on bool)
	Timings() []engine.Timing
	Explain() string
	Reset()
	Flush() error
	Close() error
}

// Rig is an engine on a context of its own. Any error ends the test, whose cleanup closes all of it.
type Rig struct {
	runner
	Context *cudart.Context
	Stream  cudart.Stream
	tb      testing.TB
}

// New creates a rig with a chain. With GLCUDA_TEST_BACKEND=gl, its frames run on the GL backend.
func New(tb testing.TB, stages ...stage.Stage) *Rig {
	tb.Helper()
	if usesGL {
		return newRig(tb, testdevice.Context(tb), func(ctx *cudart.Context) (runner, error) { return newGLRunner(tb, ctx, stages) })
	}
	return NewOn(tb, testdevice.Context(tb), stages...)
}

// NewOn is [New] for the CUDA backend, on a context from package testdevice.
func NewOn(tb testing.TB, ctx *cudart.Context, stages ...stage.Stage) *Rig {
	tb.Helper()
	return newRig(tb, ctx, func(ctx *cudart.Context) (runner, error) { return engine.New(ctx, stages...) })
}

func newRig(tb testing.TB, ctx *cudart.Context, newRunner func(*cudart.Context) (runner, error)) *Rig {
	tb.Helper()
	r := &Rig{Context: ctx, tb: tb}
	var err error
	r.Stream, err = r.Context.NewStream()
	r.must(err)
	r.runner, err = newRunner(ctx)
	r.must(err)
	tb.Cleanup(func() { r.must(r.Close()) })
	return r
}

func (r *Rig) must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

// Upload stores an image in a new array.
func (r *Rig) Upload(image Image) engine.Image {
	r.tb.Helper()
	array, err := r.Context.NewArray(cudart.Layout{Width: image.Width, Height: image.Height, Format: image.Format})
	r.must(err)
	r.must(array.Upload(r.Stream, Pack(image.Image, image.Format), 0))
	return engine.Image{Array: array, Color: image.Color}
}

// Download reads an array back.
func (r *Rig) Download(image engine.Image) Image {
	r.tb.Helper()
	layout := image.Array.Layout()
	texels := make([]byte, layout.Width*layout.Height*layout.Format.Bytes())
	r.must(image.Array.Download(r.Stream, texels, 0))
	return Image{Unpack(texels, layout.Width, layout.Height, layout.Format), layout.Format, image.Color}
}

// Frame runs the chain once, and reads its result.
func (r *Rig) Frame(frame engine.Frame) Image {
	r.tb.Helper()
	out, err := r.Run(r.Stream, frame)
	r.must(err)
	return r.Download(out)
}

// Apply replaces the chain, and runs it on an image.
func (r *Rig) Apply(image Image, stages ...stage.Stage) Image {
	r.tb.Helper()
	r.must(r.SetStages(stages...))
	in := r.Upload(image)
	out := r.Frame(engine.Frame{Color: in})
	r.must(in.Array.Close())
	return out
}
