package engine_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

func TestSetStages_KeepsChainOnError(t *testing.T) {
	r, image := newRig(t, teststage.Affine(2, 0)), teststage.Noise(2, 2, 1)
	affine := teststage.Function("affine")
	for text, bad := range map[string]stage.Stage{
		"(<nil>)":                    nil,
		"(*stage.Blur)":              (*stage.Blur)(nil),
		"(exposure): stops":          &stage.Exposure{Stops: float32(math.NaN())},
		"(soft): sigma":              &stage.Blur{Name: "soft", Sigma: -1},
		"(func): the function":       stage.Func(nil),
		"Callback.Process is nil":    &stage.Callback{},
		"(kernel): Function is nil":  &stage.Kernel{},
		"(kernel)":                   &stage.Kernel{Function: new(kernels.Function)},
		"takes 8 bytes of arguments": &stage.Kernel{Function: affine, Args: []float32{1}},
		"fixed-size numbers":         &stage.Kernel{Function: affine, Args: &struct{ Gain int }{}},
		"Source, Width and Height":   &stage.Kernel{Function: affine, Args: []float32{1, 0}, Source: true},
	} {
		expect.Error(t, expect.ErrorOf(engine.New(r.ctx, &stage.Exposure{}, bad)), nil, "stage 2 ", text)
		expect.Error(t, r.SetStages(bad), nil, "stage 1 ", text)
	}
	expect.Error(t, r.SetStages(slices.Repeat([]stage.Stage{&stage.Exposure{}}, stage.MaxStages+1)...), nil, "limit of 256")
	r.expectImage(r.run(r.frame(image)), image.Affine(2, 0))
}

func TestRun_RejectsInvalidDeclarationsBeforeWork(t *testing.T) {
	r := newRig(t)
	frame := r.frame(teststage.Noise(4, 4, 1))
	var none kernels.NoArgs
	image := func(g *stage.Graph) stage.Resource { return g.NewImage(4, 4, cudart.Format{}) }
	color := func(g *stage.Graph) stage.Resource { return g.Color(stage.Linear) }
	shift := func(g *stage.Graph, reads, writes []stage.Resource) {
		g.Launch(teststage.ShiftKernel, 0, stage.Pass{Reads: reads, Writes: writes})
	}
	var stale stage.Resource
	expect.OK(t, r.SetStages(custom(func(g *stage.Graph) { stale = color(g) })))
	r.run(frame)

	for text, work := range map[string]func(*stage.Graph){
		"custom failure":               func(g *stage.Graph) { g.Fail(errors.New("custom failure")) },
		`no "depth" input`:             func(g *stage.Graph) { g.Input("depth") },
		"(0×4)":                        func(g *stage.Graph) { g.NewImage(0, 4, cudart.Format{}) },
		"(4×32769)":                    func(g *stage.Graph) { g.NewImage(4, stage.MaxSize+1, cudart.Format{}) },
		"(0 bytes)":                    func(g *stage.Graph) { g.State("state", 0) },
		"Space (99)":                   func(g *stage.Graph) { g.Color(99) },
		"not from this frame":          func(g *stage.Graph) { g.SetColor(stale) },
		"is not from this frame":       func(g *stage.Graph) { shift(g, list(stage.Resource{}), list(image(g))) },
		"is a buffer":                  func(g *stage.Graph) { g.SetColor(g.State("state", 4)) },
		"before anything writes it":    func(g *stage.Graph) { shift(g, list(image(g)), list(image(g))) },
		"given to SetColor":            func(g *stage.Graph) { g.SetColor(image(g)) },
		"cannot overwrite":             func(g *stage.Graph) { shift(g, list(color(g)), list(g.Input("color"))) },
		"needs an output":              func(g *stage.Graph) { shift(g, list(color(g)), nil) },
		"len(Pass.Reads) (9)":          func(g *stage.Graph) { shift(g, slices.Repeat(list(color(g)), 9), list(image(g))) },
		"use Launch":                   func(g *stage.Graph) { g.Map(teststage.ShiftKernel, 0, color(g)) },
		"no function":                  func(g *stage.Graph) { g.Map(kernels.Typed[int32]{}, 0, color(g)) },
		"runner of Call is nil":        func(g *stage.Graph) { g.Call(nil, stage.Pass{}) },
		`writes the history "sum"`:     func(g *stage.Graph) { g.History("sum", 4, 4, cudart.Format{}) },
		"input 0, which it was not":    func(g *stage.Graph) { g.SetColor(g.Map(teststage.MaskedFunction, none, color(g))) },
		"input 0 for a buffer, but it": func(g *stage.Graph) { g.SetColor(g.Map(teststage.CountedFunction, none, color(g), color(g))) },
	} {
		expect.OK(t, r.SetStages(&stage.Exposure{}, custom(work), &stage.Exposure{}))
		r.spy.Reset()
		expect.Error(t, r.fail(frame), nil, "stage 2 (custom): ", text)
		r.expectCalls(0, "Launch", "LaunchGraph", "Copy", "CreateArray")
	}
}

func TestRun_RejectsSecondSource(t *testing.T) {
	r, frame := newRig(t, teststage.Pattern(), teststage.Affine(2, 0), teststage.Pattern()), engine.Frame{Width: 2, Height: 2}
	expect.Error(t, r.fail(frame), cudart.ErrInvalid, "stage 3 (pattern)", "stage 1 (pattern)")

	// After a sink, a source discards nothing.
	sink := custom(func(g *stage.Graph) {
		g.Download(cudart.Host(make([]byte, 16)), g.Store(g.Deliver(pixel.Color{}, 8), cudart.RGBA8))
	})
	expect.OK(t, r.SetStages(teststage.Pattern(), sink, teststage.Pattern()))
	r.run(frame)
}

func TestRun_RevalidatesParameters(t *testing.T) {
	exposure := &stage.Exposure{}
	r, image := newRig(t, exposure), teststage.Noise(2, 2, 1)
	frame := r.frame(image)
	exposure.Stops = 1000
	expect.Error(t, r.fail(frame), nil, "stage 1 (exposure)", "-32 to 32")
	exposure.Stops = 1
	r.expectImage(r.run(frame), image.Affine(2, 0))
}

func TestRun_RejectsInvalidFrames(t *testing.T) {
	r, other := newRig(t, teststage.Masked("depth")), testdevice.Context(t)
	good, closed := r.newBlank(2, 2, cudart.RGBA8), r.newBlank(2, 2, cudart.RGBA8)
	expect.OK(t, closed.Close())
	foreign := expect.Must(other.NewArray(good.Layout()))(t)
	volume := expect.Must(r.ctx.NewArray(cudart.Layout{Width: 2, Height: 2, Depth: 2, Format: cudart.RGBA8}))(t)
	for _, c := range []struct {
		color, depth, output cudart.Array
		class                error
		text                 string
	}{
		{color: closed, depth: good, class: cudart.ErrClosed, text: "Frame.Color"},
		{color: good, depth: foreign, class: cudart.ErrInvalid, text: `stage 1 (masked): input "depth": the array belongs to another context`},
		{color: volume, depth: good, class: cudart.ErrInvalid, text: "not a 2D array"},
		{color: good, depth: good, output: good, class: cudart.ErrInvalid, text: "also an input"},
		{color: good, depth: good, output: closed, class: cudart.ErrClosed, text: "Frame.Output"},
		{color: good, depth: good, output: r.newBlank(3, 2, cudart.RGBA8), class: cudart.ErrInvalid, text: "Frame.Output is 3×2, but the chain's result is 2×2"},
	} {
		expect.Error(t, r.fail(engine.Frame{Color: engine.Image{Array: c.color}, Depth: c.depth, Output: engine.Image{Array: c.output}}), c.class, c.text)
	}
	frame := engine.Frame{Color: engine.Image{Array: good}, Depth: good}
	for _, stream := range []cudart.Stream{{}, other.DefaultStream()} {
		expect.Error(t, expect.ErrorOf(r.Run(stream, frame)), cudart.ErrInvalid, "stream")
	}
	r.run(frame)
}

func TestClose_IsSafeInAnyOrder(t *testing.T) {
	r := newRig(t, teststage.Pattern(), &teststage.Sum{})
	frame := engine.Frame{Width: 2, Height: 2}
	r.run(frame)
	expect.OK(t, r.ctx.Close())
	expect.Error(t, r.fail(frame), cudart.ErrClosed)
	expect.OK(t, r.Close())
	expect.Error(t, r.SetStages(), cudart.ErrClosed)
	expect.Error(t, expect.ErrorOf(engine.New(r.ctx)), cudart.ErrClosed)
	expect.Error(t, expect.ErrorOf(engine.New(nil)), cudart.ErrInvalid)
	for _, e := range []*engine.Engine{nil, {}} {
		expect.Error(t, expect.ErrorOf(e.Run(r.stream, frame)), cudart.ErrInvalid)
		expect.OK(t, e.Close())
	}
}
