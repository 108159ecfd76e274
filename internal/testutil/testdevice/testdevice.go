// Package testdevice gives tests a device: the software one, or under the build
// tag gpu a GPU, whose absence fails the test.
package testdevice

import (
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Context opens a context on the test device, as [Open] does.
func Context(tb testing.TB) *cudart.Context {
	tb.Helper()
	return Open(tb, Driver(tb))
}

// Open opens a context on a driver's first device. The test's cleanup closes it,
// and fails if any of the driver's objects outlive that.
func Open(tb testing.TB, d driver.Driver) *cudart.Context {
	tb.Helper()
	leakTracker := Watch(d)
	devices, err := cudart.DevicesOf(leakTracker)
	if err != nil {
		tb.Fatal(err)
	}
	ctx, err := devices[0].Open()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if spy, ok := d.(*Spy); ok {
			spy.Reset()
		}
		if err := ctx.Close(); err != nil {
			tb.Errorf("closing the context: %v", err)
		}
		if live := leakTracker.Live(); len(live) != 0 && !leakTracker.lost.Load() {
			tb.Errorf("the closed context leaked driver objects: %v", live)
		}
	})
	return ctx
}
