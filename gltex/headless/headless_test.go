package headless_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

func open(t *testing.T, options headless.Options) *headless.Context {
	t.Helper()
	c, err := headless.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// checkClear checks that the current context's default framebuffer can be cleared and read.
func checkClear(code byte) error {
	var got [4]byte
	gl.ClearColor(float32(code)/255, 0, 0, 1)
	gl.Clear(gl.COLOR_BUFFER_BIT)
	gl.ReadPixels(1, 1, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(&got[0]))
	if got != [4]byte{code, 0, 0, 255} {
		return fmt.Errorf("clearing to red %d gives %v", code, got)
	}
	return nil
}

var small = headless.Options{Width: 2, Height: 2}

func TestNew_MatchesTheDevice(t *testing.T) {
	device, onCPU := gltest.Device(t), gltest.Route() == gltex.Copied
	open(t, headless.Options{Device: device, Software: onCPU})
	renderer := glstate.String(gl.RENDERER)
	if onGPU := testdevice.GPU && !onCPU; device.BehindGL() != onGPU || strings.Contains(renderer, "llvmpipe") == onGPU {
		t.Errorf("%v gets %s", device.Info(), renderer)
	}
	if version := glstate.Version(); version < 45 {
		t.Errorf("the version is %d", version)
	}
}

func TestClose_PreservesOtherContexts(t *testing.T) {
	for range 2 { // the second time, the display is initialized again
		first, second := open(t, small), open(t, small)
		if err := errors.Join(first.Close(), checkClear(1), first.Close()); err != nil {
			t.Error(err)
		}
		third := open(t, small)
		if err := errors.Join(third.Close(), second.MakeCurrent(), checkClear(2), second.Close()); err != nil {
			t.Error(err)
		}
		if err := second.MakeCurrent(); !errors.Is(err, cudart.ErrClosed) || second.Handle() != 0 || glstate.Version() != 0 {
			t.Errorf("a closed context gives %v", err)
		}
	}
}

func TestContext_BelongsToItsGoroutine(t *testing.T) {
	owned := open(t, small)
	var group sync.WaitGroup
	for i := range byte(4) {
		group.Go(func() {
			if err := owned.Close(); !errors.Is(err, headless.ErrWrongThread) {
				t.Errorf("closing on another goroutine gives %v", err)
			}
			c, err := headless.New(small)
			if err == nil {
				err = errors.Join(checkClear(i), c.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if err := checkClear(9); err != nil {
		t.Error(err)
	}
}

func TestNew_RejectsInvalidOptions(t *testing.T) {
	if _, err := headless.New(headless.Options{Major: 9}); !errors.Is(err, headless.ErrUnavailable) || !strings.Contains(err.Error(), "9.0") {
		t.Errorf("version 9 gives %v", err)
	}
	if _, err := headless.New(headless.Options{Width: 4}); !errors.Is(err, cudart.ErrInvalid) {
		t.Errorf("a width alone gives %v", err)
	}
}

func Example() {
	context, err := headless.New(headless.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer context.Close()

	var major int32
	gl.GetIntegerv(gl.MAJOR_VERSION, &major)
	fmt.Println("OpenGL", major)
	// Output: OpenGL 4
}
