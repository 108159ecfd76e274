//go:build toolkit

package stage_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

// assemblingDriver has ptxas assemble each module that it loads.
type assemblingDriver struct {
	driver.Driver
	assemble func(ptx string)
}

type assemblingContext struct {
	driver.Context
	assemble func(ptx string)
}

func (d assemblingDriver) OpenContext(ordinal int) (driver.Context, error) {
	ctx, err := d.Driver.OpenContext(ordinal)
	return assemblingContext{ctx, d.assemble}, err
}

func (c assemblingContext) LoadModule(ptx string) (driver.Module, error) {
	c.assemble(ptx)
	return c.Context.LoadModule(ptx)
}

func TestToolkitPtxas_AssemblesRandomFusedChains(t *testing.T) {
	for seed := range 48 {
		major := []int{6, 9}[seed%2]
		t.Run(fmt.Sprintf("sm_%d0/%d", major, seed), func(t *testing.T) {
			t.Parallel()
			path, modules := filepath.Join(t.TempDir(), "fused.ptx"), 0
			device := assemblingDriver{softgpu.New(softgpu.Options{Major: major}), func(ptx string) {
				modules++
				if err := os.WriteFile(path, []byte(ptx), 0o600); err != nil {
					t.Error(err)
				}
				log, err := exec.Command("ptxas", fmt.Sprintf("-arch=sm_%d0", major), "--warning-as-error", "-o", os.DevNull, path).CombinedOutput()
				if err != nil {
					t.Errorf("%v: %s", err, log)
				}
			}}
			stages, in := randomChain(t, seed)
			if stagetest.NewOn(t, testdevice.Open(t, device)).Apply(in, stages...); modules == 0 {
				t.Error("the chain loaded no kernel")
			}
		})
	}
}
