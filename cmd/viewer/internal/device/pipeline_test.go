package device

import (
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

func TestPipeline_FallsBackToTheSoftwareDevice(t *testing.T) {
	choice := Choice{Device: soft.Device(), prefersGL: true}
	expect.OK(t, choice.Headless(func(bridge *gltex.Bridge) error {
		frame := pipeline.Frame{Color: expect.Must(bridge.NewTexture(1, 1, gltex.RGBA8))(t)}
		callback := stage.Func(func(cudart.Array, cudart.Stream) error { return nil })
		p := expect.Must(choice.NewPipeline(bridge, callback))(t)
		defer p.Close()
		expect.Must(p.Run(frame))(t)
		expectBackend(t, p.LastBackend(), pipeline.BackendCUDA)

		expect.OK(t, p.SetStages(&stage.Exposure{Stops: 1}))
		expect.Must(p.Run(frame))(t)
		expectBackend(t, p.LastBackend(), pipeline.BackendGL)

		expect.OK(t, p.SetStages(callback))
		expect.OK(t, p.SetBackend(pipeline.BackendGL))
		expect.Error(t, expect.ErrorOf(p.Run(frame)), pipeline.ErrNeedsCUDA)
		return nil
	}))
}

func TestChoose_InterpretsOnTheSoftwareDeviceByDefault(t *testing.T) {
	expectBackend(t, expect.Must(Request{soft: true}.Choose(nil))(t).Backend, pipeline.BackendCUDA)
	expectBackend(t, expect.Must(Request{soft: true}.Choose(new(pipeline.BackendGL)))(t).Backend, pipeline.BackendGL)
}

func expectBackend(t *testing.T, actual, expected pipeline.Backend) {
	t.Helper()
	if actual != expected {
		t.Errorf("the backend is %v, expected %v", actual, expected)
	}
}
