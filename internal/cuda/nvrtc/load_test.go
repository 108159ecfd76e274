package nvrtc

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/internal/testutil/expect"
)

func TestListCandidates_NamedToolkitComesFirst(t *testing.T) {
	for _, c := range []struct{ goos, variable, inToolkit, bareName string }{
		{"linux", "CUDA_HOME", "lib64/libnvrtc.so.12", "libnvrtc.so.13"},
		{"windows", "CUDA_PATH", "bin/nvrtc64_120_0.dll", "nvrtc64_130_0.dll"},
	} {
		paths := listCandidates(c.goos, func(name string) string { return map[string]string{c.variable: "/toolkit"}[name] })
		if index := slices.Index(paths, filepath.Join("/toolkit", c.inToolkit)); index < 0 || index > slices.Index(paths, c.bareName) {
			t.Errorf("%s: %q does not list the toolkit before the search path", c.goos, paths)
		}
	}
}

func TestSelectCompiler_FitsTheDeviceAndDriver(t *testing.T) {
	cuda13 := &compiler{major: 13, capabilities: []int{75, 80, 86, 90, 120}}
	cuda12 := &compiler{major: 12, minor: 4, capabilities: []int{50, 52, 60, 61, 70, 75, 80, 86, 90}}
	both := []*compiler{cuda13, cuda12}
	for _, c := range []struct {
		installed          []*compiler
		target             Target
		expected           *compiler
		expectedCapability int
	}{
		{both, Target{}, cuda13, 75},
		{both[1:], Target{}, cuda12, 60},
		{both, Target{61, 13000}, cuda12, 61},
		{both, Target{89, 13000}, cuda13, 86},
		{both, Target{90, 12040}, cuda12, 90},
		{both[1:], Target{120, 13000}, cuda12, 90},
	} {
		actual, capability, err := selectCompiler(slices.Values(c.installed), c.target)
		if actual != c.expected || capability != c.expectedCapability || err != nil {
			t.Errorf("%+v: got %+v for compute_%d and error %v, expected %+v for compute_%d", c.target, actual, capability, err, c.expected, c.expectedCapability)
		}
	}
	_, _, err := selectCompiler(slices.Values(both), Target{61, 12020})
	expect.Error(t, err, ErrUnavailable, "NVRTC 13.0 cannot target compute capability 6.1", "NVRTC 12.4 is newer than the driver", "12.2")
	_, _, err = selectCompiler(slices.Values(both[:0]), Target{})
	expect.Error(t, err, ErrUnavailable, "CUDA_HOME")
}

func TestCompile_RejectsNULBytes(t *testing.T) {
	expect.Error(t, expect.ErrorOf(Compile(Target{}, "a.cu", "i\x00n\x00t\x00", nil)), nil, "UTF-16")
}
