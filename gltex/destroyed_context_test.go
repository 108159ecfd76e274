package gltex_test

import (
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

// openOwningBridge opens a bridge that owns its CUDA context, with one texture that has been used.
func openOwningBridge(t *testing.T, route gltex.Route) (*gltex.Bridge, *gltex.Texture, *testdevice.Spy) {
	spy := testdevice.Watch(gltest.Driver(t))
	b := expect.Must(gltex.Open(gltex.Options{Device: expect.Must(cudart.DevicesOf(spy))(t)[0], ForceCopy: route == gltex.Copied}))(t)
	tex := expect.Must(b.NewTexture(256, 256, gltex.RGB16F))(t)
	expect.OK(t, tex.Process(useSurface))
	return b, tex, spy
}

// leakedWithoutGL counts the objects that no call frees, since NVIDIA's driver crashes if it unregisters without the GL context.
var leakedWithoutGL = map[gltex.Route]map[string]int{gltex.Direct: {"resource": 1}, gltex.Copied: {}}

// The next context's names start from 1 again.
func TestClose_DoesNotTouchAnotherContext(t *testing.T) {
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) {
			first := gltest.Context(t)
			before := gltest.Objects()
			b, tex, spy := openOwningBridge(t, route)
			gltest.Context(t)
			openAgain, _, _ := openOwningBridge(t, route)
			objects := gltest.Objects()
			expect.Error(t, tex.Process(noOpCallback), gltex.ErrWrongContext)
			expect.Error(t, tex.Close(), gltex.ErrWrongContext)
			expect.Error(t, b.Close(), gltex.ErrWrongContext)
			expectCounts(t, "the other context's objects", gltest.Objects(), objects)
			expectCounts(t, "the driver's objects", spy.Live(), leakedWithoutGL[route])
			expect.OK(t, openAgain.Close())

			expect.OK(t, first.MakeCurrent())
			expect.OK(t, b.Close())
			left := gltest.Objects()
			if route == gltex.Direct && !testdevice.GPU { // the test driver's own staging objects
				delete(left, "buffer")
				delete(left, "framebuffer")
			}
			expectCounts(t, "the first context's objects", left, before)
		})
	}
}

func TestClose_AfterContextDestruction(t *testing.T) {
	for _, route := range gltest.Routes() {
		t.Run(route.String(), func(t *testing.T) {
			window := gltest.Context(t)
			b, tex, spy := openOwningBridge(t, route)
			gl.Finish()
			expect.OK(t, window.Close())
			err := b.Close()
			t.Log(err)
			expect.Error(t, err, gltex.ErrWrongContext)
			expect.OK(t, tex.Close())
			expect.OK(t, b.Close())
			expectCounts(t, "the driver's objects", spy.Live(), leakedWithoutGL[route])

			gltest.Context(t)
			next, _, _ := openOwningBridge(t, route)
			expect.OK(t, next.Close())
		})
	}
}

// In a process of its own, no other context keeps GL's and CUDA's drivers alive.
func TestClose_AfterLastContextDestruction(t *testing.T) {
	if !expect.InOwnProcess(t) {
		return
	}
	for _, route := range gltest.Routes() {
		for _, contextFirst := range []bool{false, true} {
			spy := testdevice.Watch(gltest.Driver(t))
			device := expect.Must(cudart.DevicesOf(spy))(t)[0]
			window := expect.Must(headless.New(headless.Options{Device: device, Software: gltest.Route() == gltex.Copied}))(t)
			cuda := expect.Must(device.Open())(t)
			b := expect.Must(gltex.Open(gltex.Options{Context: cuda, ForceCopy: route == gltex.Copied}))(t)
			held := expect.Must(b.NewTexture(4, 4, gltex.RGBA8))(t)
			expect.OK(t, expect.Must(b.NewTexture(4, 4, gltex.RGBA8))(t).Process(useSurface))
			expect.Must(b.Hold(b.Stream(), []gltex.Use{{Resource: held}, {Resource: expect.Must(b.NewBuffer(64))(t)}}))(t)
			expect.OK(t, window.Close())
			if contextFirst {
				expect.OK(t, cuda.Close())
			}
			expect.Error(t, b.Close(), gltex.ErrWrongContext)
			expect.OK(t, cuda.Close())
			if route == gltex.Copied {
				expectCounts(t, "the driver's objects", spy.Live(), map[string]int{})
			}
		}
	}
}
