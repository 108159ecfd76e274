//go:build toolkit

package kernels_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/kernels"
)

// assemblingDriver is a driver that also gives each module to ptxas, which is what a real driver runs inside the host.
type assemblingDriver struct {
	driver.Driver
	t *testing.T
}

type assemblingContext struct {
	driver.Context
	t *testing.T
}

func (d assemblingDriver) OpenContext(ordinal int) (driver.Context, error) {
	ctx, err := d.Driver.OpenContext(ordinal)
	return assemblingContext{ctx, d.t}, err
}

func (c assemblingContext) LoadModule(ptx string) (driver.Module, error) {
	path := filepath.Join(c.t.TempDir(), "fused.ptx")
	expect.OK(c.t, os.WriteFile(path, []byte(ptx), 0o600))
	if log, err := exec.Command("ptxas", "-arch=sm_90", "-o", os.DevNull, path).CombinedOutput(); err != nil {
		c.t.Errorf("ptxas: %v: %s", err, log)
	}
	return c.Context.LoadModule(ptx)
}

func TestToolkitOptions_PreserveFusion(t *testing.T) {
	headers := expect.Must(exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/glcuda/glcuda/kernels/cuda").Output())(t)
	for _, options := range []string{"", "-lineinfo", "-G", "-rdc=true", "-arch=compute_90 -use_fast_math", "-std=c++20 -src-in-ptx -lineinfo"} {
		t.Run(options, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "variety.ptx")
			args := append(strings.Fields(options), "-ptx", "-I", strings.TrimSpace(string(headers)), "-o", path, "testdata/variety.cu")
			if log, err := exec.Command("nvcc", args...).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, log)
			}
			module := expect.Must(kernels.Load(string(expect.Must(os.ReadFile(path))(t))))(t)
			checkVariety(t, testdevice.Open(t, assemblingDriver{newDriver(t), t}), module)
		})
	}
}
