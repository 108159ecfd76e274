package engine_test

import (
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// rig is an engine, with a spy on its driver.
type rig struct {
	*engine.Engine
	t      testing.TB
	ctx    *cudart.Context
	stream cudart.Stream
	spy    *testdevice.Spy
}

func newRig(t testing.TB, stages ...stage.Stage) *rig {
	t.Helper()
	return newRigOn(t, testdevice.Driver(t), stages...)
}

func newRigOn(t testing.TB, d driver.Driver, stages ...stage.Stage) *rig {
	t.Helper()
	r := &rig{t: t, spy: testdevice.Watch(d)}
	r.ctx = testdevice.Open(t, r.spy)
	r.stream, r.Engine = expect.Must(r.ctx.NewStream())(t), expect.Must(engine.New(r.ctx, stages...))(t)
	t.Cleanup(func() { expect.OK(t, r.Close()) })
	return r
}

func (r *rig) newBlank(width, height int, format cudart.Format) cudart.Array {
	r.t.Helper()
	return expect.Must(r.ctx.NewArray(cudart.Layout{Width: width, Height: height, Format: format}))(r.t)
}

func (r *rig) array(image teststage.Image) cudart.Array {
	r.t.Helper()
	array := r.newBlank(image.Width, image.Height, cudart.RGBA32F)
	expect.OK(r.t, array.Upload(r.stream, image.Bytes(), 0))
	return array
}

func (r *rig) frame(image teststage.Image) engine.Frame {
	r.t.Helper()
	return frameOf(r.array(image))
}

func frameOf(color cudart.Array) engine.Frame { return engine.Frame{Color: engine.Image{Array: color}} }

func (r *rig) run(frame engine.Frame) cudart.Array {
	r.t.Helper()
	return expect.Must(r.Run(r.stream, frame))(r.t).Array
}

func (r *rig) fail(frame engine.Frame) error { return expect.ErrorOf(r.Run(r.stream, frame)) }

func (r *rig) read(array cudart.Array) teststage.Image {
	r.t.Helper()
	texels := make([]byte, 16*array.Width()*array.Height())
	expect.OK(r.t, array.Download(r.stream, texels, 0))
	return teststage.Decode(array.Width(), array.Height(), texels)
}

func (r *rig) expectImage(array cudart.Array, expected teststage.Image) {
	r.t.Helper()
	expect.Equal(r.t, r.read(array).Pixels, expected.Pixels)
}

func (r *rig) expectCalls(expected int, methods ...string) {
	r.t.Helper()
	for _, method := range methods {
		if got := r.spy.Calls(method); got != expected {
			r.t.Errorf("%d calls of %s, expected %d", got, method, expected)
		}
	}
}

func (r *rig) passes() int { return strings.Count("\n"+r.Explain(), "\npass ") }

func custom(work func(*stage.Graph)) stage.Stage { return &teststage.Custom{Work: work} }

type runner func(*stage.Call) error

func (f runner) Run(call *stage.Call) error { return f(call) }

func list(resources ...stage.Resource) []stage.Resource { return resources }
