package libcuda

import (
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/dynlib"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

// newStubContext replaces each driver function with a libc function that returns 0.
func newStubContext(t *testing.T) *context {
	t.Helper()
	libc, err := dynlib.Open("libc.so.6")
	if err != nil {
		t.Fatal(err)
	}
	l := &library{caller{functions: make([]uintptr, len(symbolNames))}}
	for s := range l.functions {
		l.functions[s] = libc.Symbol("sched_yield")
	}
	return &context{caller: l.withContext(1), library: l, handle: 1}
}

func TestFrameCalls_DoNotAllocate(t *testing.T) {
	var c driver.Context = newStubContext(t)
	launch := driver.Launch{Function: 1, Args: make([]byte, 24)}
	graph, err := c.CreateGraph([]driver.Launch{launch, launch})
	if err != nil {
		t.Fatal(err)
	}
	resources := []driver.Resource{1, 2}
	upload := driver.Copy{
		Src: driver.CopyEnd{Kind: driver.Pageable, Host: make([]byte, 16)}, Dst: driver.CopyEnd{Kind: driver.ArrayMemory, Array: 1},
		WidthBytes: 16, Height: 1, Depth: 1,
	}
	for name, call := range map[string]func() error{
		"Push":          c.Push,
		"Pop":           c.Pop,
		"Launch":        func() error { return c.Launch(launch, 1) },
		"UpdateGraph":   func() error { return c.UpdateGraph(graph, 1, launch) },
		"LaunchGraph":   func() error { return c.LaunchGraph(graph, 1) },
		"SetMapFlags":   func() error { return c.SetMapFlags(1, driver.MapReadOnly) },
		"Map":           func() error { return c.Map(resources, 1) },
		"Unmap":         func() error { return c.Unmap(resources, 1) },
		"MappedArray":   func() error { return expect.ErrorOf(c.MappedArray(1, 0, 0)) },
		"MappedPointer": func() error { _, _, err := c.MappedPointer(1); return err },
		"RecordEvent":   func() error { return c.RecordEvent(1, 1) },
		"WaitEvent":     func() error { return c.WaitEvent(1, 1) },
		"EventDone":     func() error { return expect.ErrorOf(c.EventDone(1)) },
		"Elapsed":       func() error { return expect.ErrorOf(c.ElapsedMilliseconds(1, 2)) },
		"Fill":          func() error { return c.Fill(1, 0, 16, 1) },
		"Copy":          func() error { return c.Copy(upload, 1) },
	} {
		allocations := testing.AllocsPerRun(10, func() {
			if err := call(); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
		if allocations != 0 {
			t.Errorf("%s allocates %v times", name, allocations)
		}
	}
}

// Under GOEXPERIMENT=cgocheck2 and -race, this checks the calls that pass Go's memory.
func TestCalls_PassGoMemorySafely(t *testing.T) {
	c := newStubContext(t)
	for name, err := range map[string]error{
		"LoadModule":    expect.ErrorOf(c.LoadModule(".version 8.0")),
		"Function":      expect.ErrorOf(c.Function(1, "kernel")),
		"CreateArray":   expect.ErrorOf(c.CreateArray(driver.ArrayDesc{Width: 1})),
		"DescribeArray": expect.ErrorOf(c.DescribeArray(1)),
		"CreateTexture": expect.ErrorOf(c.CreateTexture(driver.ResourceDesc{}, driver.TextureDesc{}, driver.ViewDesc{Element: driver.Uint8, Channels: 1})),
		"CreateSurface": expect.ErrorOf(c.CreateSurface(1)),
		"GLDevices":     expect.ErrorOf(c.library.GLDevices()),
	} {
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLoad_FailsWithOneLine(t *testing.T) {
	for name, expected := range map[string]string{"libcuda-absent.so.1": "no NVIDIA driver", "libc.so.6": "too old"} {
		_, err := load(name)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "\n") {
			t.Errorf("load(%q) = %v, expected one line with %q", name, err, expected)
		}
	}
}
