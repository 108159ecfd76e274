package pipeline_test

import (
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/internal/testutil/teststage"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// rig is a bridge, with a spy on its driver.
type rig struct {
	t       testing.TB
	bridge  *gltex.Bridge
	spy     *testdevice.Spy
	backend pipeline.Backend
}

func newRig(t testing.TB) *rig {
	t.Helper()
	bridge, spy := gltest.SpiedBridge(t)
	return &rig{t, bridge, spy, pipeline.BackendCUDA}
}

func forEachRoute(t *testing.T, test func(*testing.T, *rig)) {
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) {
			gltest.Context(t)
			bridge, spy := gltest.Open(t, route)
			test(t, &rig{t, bridge, spy, pipeline.BackendCUDA})
		})
	}
}

func newGLRig(t testing.TB) *rig {
	t.Helper()
	r := newRig(t)
	r.backend = pipeline.BackendGL
	return r
}

// forEachBackend runs a test on CUDA by each route, and on GL.
func forEachBackend(t *testing.T, test func(*testing.T, *rig)) {
	forEachRoute(t, test)
	t.Run("GL", func(t *testing.T) { test(t, newGLRig(t)) })
}

func (r *rig) pipeline(stages ...stage.Stage) *pipeline.Pipeline {
	r.t.Helper()
	p := expect.Must(pipeline.New(r.bridge, stages...))(r.t)
	expect.OK(r.t, p.SetBackend(r.backend))
	r.t.Cleanup(func() {
		r.spy.Reset()
		expect.OK(r.t, p.Close())
	})
	return p
}

func (r *rig) newBlank(width, height int, format gltex.Format) *gltex.Texture {
	r.t.Helper()
	return expect.Must(r.bridge.NewTexture(width, height, format))(r.t)
}

func (r *rig) texture(image teststage.Image) *gltex.Texture {
	r.t.Helper()
	texture := r.newBlank(image.Width, image.Height, gltex.RGBA32F)
	expect.OK(r.t, texture.UploadBytes(image.Bytes(), 0))
	return texture
}

func (r *rig) run(p *pipeline.Pipeline, frame pipeline.Frame) *gltex.Texture {
	r.t.Helper()
	return expect.Must(p.Run(frame))(r.t)
}

// bytes reads a texture through GL.
func (r *rig) bytes(texture *gltex.Texture) []byte {
	r.t.Helper()
	texels := make([]byte, texture.Width()*texture.Height()*texture.Format().ArrayFormat().Bytes())
	expect.OK(r.t, texture.DownloadBytes(texels, 0))
	return texels
}

func (r *rig) expectImage(texture *gltex.Texture, expected teststage.Image) {
	r.t.Helper()
	if texture.Width() != expected.Width || texture.Height() != expected.Height || texture.Format() != gltex.RGBA32F {
		r.t.Fatalf("got %v, expected RGBA32F %d×%d", texture, expected.Width, expected.Height)
	}
	expect.Equal(r.t, teststage.Decode(expected.Width, expected.Height, r.bytes(texture)).Pixels, expected.Pixels)
}

// expectClose is expectImage within a tolerance, which is relative above 1.
func (r *rig) expectClose(texture *gltex.Texture, expected teststage.Image, tolerance float32) {
	r.t.Helper()
	for i, got := range teststage.Decode(expected.Width, expected.Height, r.bytes(texture)).Pixels {
		for channel, value := range expected.Pixels[i] {
			if !(max(got[channel]-value, value-got[channel]) <= tolerance*max(1, value)) {
				r.t.Fatalf("pixel (%d, %d) is %v, expected %v", i%expected.Width, i/expected.Width, got, expected.Pixels[i])
			}
		}
	}
}

func (r *rig) expectCalls(expected int, methods ...string) {
	r.t.Helper()
	for _, method := range methods {
		if got := r.spy.Calls(method); got != expected {
			r.t.Errorf("%d calls of %s, expected %d", got, method, expected)
		}
	}
}

func (r *rig) expectUnmapped() {
	r.t.Helper()
	if mapped := r.spy.Live()["mapped"]; mapped != 0 {
		r.t.Errorf("%d resources are still mapped", mapped)
	}
}

func (r *rig) adder(amount float32) *teststage.Adder {
	return teststage.NewAdder(r.t, r.bridge.Context(), amount)
}

func doNothing(cudart.Array, cudart.Stream) error { return nil }

// newChainOfEveryPassKind is a chain with each kind of pass and of memory, which needs the extra input "mask".
func newChainOfEveryPassKind(adder *teststage.Adder) []stage.Stage {
	return []stage.Stage{
		teststage.Masked("mask"), teststage.Shift(1), stage.Func(adder.InPlace), &teststage.Counter{}, &teststage.Sum{},
		&stage.Callback{Process: func(call *stage.Call) error {
			return adder.Add(call.Stream, call.Reads[0].Array, call.Writes[0].Array)
		}},
		teststage.Affine(2, 0),
	}
}

// expectedFromEveryPassKind is the first frame of newChainOfEveryPassKind.
func expectedFromEveryPassKind(color, mask teststage.Image, amount float32) teststage.Image {
	return color.Masked(mask).Shift(1).Affine(1, amount).Red(1).Affine(1, amount).Affine(2, 0)
}
