// Package gltest gives tests a headless GL context and a bridge to the test device.
//
// A context belongs to one goroutine, and each subtest has its own: call these functions in the subtest.
// With GLCUDA_TEST_GL=mesa and the build tag gpu, GL runs on the CPU and CUDA on the GPU, so every bridge copies.
package gltest

import (
	"os"
	"runtime"
	"sync"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

// Route is the route of [Bridge].
func Route() gltex.Route {
	if testdevice.GPU && os.Getenv("GLCUDA_TEST_GL") == "mesa" {
		return gltex.Copied
	}
	return gltex.Direct
}

// Device is the test device, with no sharing added to the software one.
func Device(tb testing.TB) cudart.Device {
	tb.Helper()
	devices, err := cudart.DevicesOf(testdevice.Driver(tb))
	if err != nil {
		tb.Fatal(err)
	}
	return devices[0]
}

// Context creates a GL context that is current until the test ends, when a pending GL error fails it.
func Context(tb testing.TB) *headless.Context {
	tb.Helper()
	return ContextWith(tb, headless.Options{})
}

// ContextWith is [Context] with a version or a default framebuffer.
func ContextWith(tb testing.TB, options headless.Options) *headless.Context {
	tb.Helper()
	options.Device, options.Software = Device(tb), Route() == gltex.Copied
	retainDriversOnce.Do(func() { retainDrivers(options) })
	context, err := headless.New(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if context.MakeCurrent() == nil {
			if code := gl.GetError(); code != gl.NO_ERROR {
				tb.Errorf("GL error %#x is pending", code)
			}
		}
		if err := context.Close(); err != nil {
			tb.Error(err)
		}
	})
	return context
}

var retainDriversOnce sync.Once

// retainDrivers keeps one context of each kind open permanently, since initializing a driver for each test is slow.
// A failure here recurs, and is reported, in the test's own contexts.
func retainDrivers(options headless.Options) {
	ready := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		_, _ = headless.New(headless.Options{Device: options.Device, Software: options.Software})
		_, _ = options.Device.Open()
		close(ready)
		select {}
	}()
	<-ready
}

// Driver is NVIDIA's driver, or a software one that shares with GL as NVIDIA's does.
func Driver(tb testing.TB) driver.Driver {
	tb.Helper()
	if testdevice.GPU {
		return testdevice.Driver(tb)
	}
	return Sharing(testdevice.Driver(tb))
}

// Bridge creates a GL context and a bridge on [Route]. The test's end closes both, and fails on a leak.
func Bridge(tb testing.TB) *gltex.Bridge {
	tb.Helper()
	bridge, _ := SpiedBridge(tb)
	return bridge
}

// SpiedBridge is [Bridge], with a spy on its driver that has counted nothing yet.
func SpiedBridge(tb testing.TB) (*gltex.Bridge, *testdevice.Spy) {
	tb.Helper()
	Context(tb)
	return Open(tb, Route())
}

// Open is [SpiedBridge] for the current GL context, on the direct or the copied route.
func Open(tb testing.TB, route gltex.Route) (*gltex.Bridge, *testdevice.Spy) {
	tb.Helper()
	d := testdevice.Driver(tb)
	if route == gltex.Direct {
		d = Driver(tb)
	}
	spy := testdevice.Watch(d)
	bridge, err := gltex.Open(gltex.Options{
		Context:    testdevice.Open(tb, spy),
		ForbidCopy: route == gltex.Direct,
		ForceCopy:  route == gltex.Copied && testdevice.GPU && Route() == gltex.Direct,
	})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		spy.Reset()
		if err := bridge.Close(); err != nil {
			tb.Error(err)
		}
	})
	if bridge.Route() != route {
		tb.Fatalf("the route on %s is %v, expected %v", bridge.Renderer(), bridge.Route(), route)
	}
	spy.Reset()
	return bridge, spy
}

// Routes lists the routes that a bridge can take in these tests.
func Routes() []gltex.Route {
	if Route() == gltex.Copied {
		return []gltex.Route{gltex.Copied}
	}
	return []gltex.Route{gltex.Direct, gltex.Copied}
}

// EachRoute runs a subtest for each of [Routes].
func EachRoute(t *testing.T, test func(*testing.T, *gltex.Bridge)) {
	t.Helper()
	for _, route := range Routes() {
		t.Run(route.String(), func(t *testing.T) {
			Context(t)
			bridge, _ := Open(t, route)
			test(t, bridge)
		})
	}
}
