//go:build nvrtc

package nvrtc

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
)

// These tests need NVRTC 13 in CUDA_HOME and NVRTC 12 in CUDA_PATH, as scripts/with-nvrtc.sh provides.

const doubleAtomicSource = "__global__ void add(double *p) { atomicAdd(p, 1.0); }"

func TestCompile_SelectsAmongInstalledVersions(t *testing.T) {
	for target, expected := range map[Target][]string{
		{}:                                     {".version 9.", ".target sm_75"},
		{Capability: 61}:                       {".version 8.", ".target sm_61"},
		{Capability: 86, DriverVersion: 12090}: {".version 8.", ".target sm_86"},
	} {
		expect.Text(t, expect.Must(Compile(target, "add.cu", doubleAtomicSource, nil))(t), expected...)
	}
}

// The directory has no file with the builtins library's soname, so NVRTC finds it only if it is already loaded.
func TestCompile_PreloadsTheBuiltinsLibrary(t *testing.T) {
	if !expect.InOwnProcess(t) {
		return
	}
	installed, toolkit := filepath.Join(os.Getenv("CUDA_PATH"), "lib"), t.TempDir()
	expect.OK(t, os.Mkdir(filepath.Join(toolkit, "lib"), 0o755))
	builtins := expect.Must(filepath.Glob(filepath.Join(installed, "libnvrtc-builtins.so.12.*.*")))(t)
	for _, path := range append(builtins, filepath.Join(installed, "libnvrtc.so.12")) {
		expect.OK(t, os.Symlink(path, filepath.Join(toolkit, "lib", filepath.Base(path))))
	}
	t.Setenv("CUDA_HOME", toolkit)
	expect.Text(t, expect.Must(Compile(Target{}, "add.cu", doubleAtomicSource, nil))(t), ".target sm_60")
}
