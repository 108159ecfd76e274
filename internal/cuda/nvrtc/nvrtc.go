// Package nvrtc compiles CUDA C++ to PTX with NVIDIA's run-time compiler, where it is installed.
package nvrtc

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// ErrUnavailable means that no usable NVRTC was found.
var ErrUnavailable = errors.New("NVRTC is unavailable")

// minCapability is the lowest compute capability that glcuda supports.
const minCapability = 60

// Target is the device that must load the PTX. The zero value stands for any device: it selects the
// first NVRTC found, and the lowest compute capability that both it and glcuda support.
type Target struct {
	// Capability is the device's compute capability, as 10·major + minor.
	Capability int
	// DriverVersion is the newest CUDA that the driver supports, as 1000·major + 10·minor. 0 means any.
	DriverVersion int
}

// Compile compiles source to PTX for a target. name identifies the source in messages, headers maps the names
// that it may include to their text, and options are NVRTC's. A compilation error contains the compiler's log.
// It is safe for concurrent use.
func Compile(target Target, name, source string, headers map[string]string, options ...string) (ptx string, err error) {
	job := job{name: name, source: source, headerNames: slices.Sorted(maps.Keys(headers))}
	for _, header := range job.headerNames {
		job.headers = append(job.headers, headers[header])
	}
	for _, text := range slices.Concat([]string{name, source}, job.headerNames, job.headers, options) {
		if strings.ContainsRune(text, 0) {
			return "", fmt.Errorf("compiling %s: the text contains a NUL byte; save it as UTF-8, not UTF-16", name)
		}
	}
	selected, capability, err := selectCompiler(installedCompilers, target)
	if err != nil {
		return "", err
	}
	job.options = append([]string{fmt.Sprintf("-arch=compute_%d", capability)}, options...)
	return selected.compile(job)
}

// job is one compilation. None of its strings contains NUL.
type job struct {
	name, source                  string
	headerNames, headers, options []string
}

// compiler is one loaded NVRTC.
type compiler struct {
	major, minor int
	capabilities []int // the targets that it supports, ascending
	compile      func(job) (ptx string, err error)
}

// selectCompiler returns the first compiler whose PTX the target can load, and the compute capability to compile for.
func selectCompiler(compilers iter.Seq[*compiler], target Target) (*compiler, int, error) {
	var rejections []string
	for c := range compilers {
		usable := slices.DeleteFunc(slices.Clone(c.capabilities), func(capability int) bool {
			return capability < minCapability || target.Capability != 0 && capability > target.Capability
		})
		switch {
		case len(usable) == 0:
			rejections = append(rejections, fmt.Sprintf("NVRTC %d.%d cannot target compute capability %d.%d",
				c.major, c.minor, target.Capability/10, target.Capability%10))
		case target.DriverVersion != 0 && 1000*c.major+10*c.minor > target.DriverVersion:
			rejections = append(rejections, fmt.Sprintf("NVRTC %d.%d is newer than the driver, which supports CUDA %d.%d",
				c.major, c.minor, target.DriverVersion/1000, target.DriverVersion%1000/10))
		case target.Capability == 0:
			return c, usable[0], nil
		default:
			return c, usable[len(usable)-1], nil
		}
	}
	if len(rejections) == 0 {
		return nil, 0, fmt.Errorf("%w: %s", ErrUnavailable, installRemedy)
	}
	return nil, 0, fmt.Errorf("%w: %s; set CUDA_HOME to an older CUDA toolkit, version 12.0 or later",
		ErrUnavailable, strings.Join(slices.Compact(rejections), "; "))
}
