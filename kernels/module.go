package kernels

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/cuda/nvrtc"
	"github.com/glcuda/glcuda/internal/textfile"
	"github.com/glcuda/glcuda/kernels/cuda"
)

// ErrNoCompiler is returned by [Compile] where NVRTC is not installed.
var ErrNoCompiler = nvrtc.ErrUnavailable

// Module is a PTX file of functions written with glcuda.cuh. It belongs to no device, and is safe for concurrent use.
type Module struct {
	functions []*Function
}

// Load parses PTX. A syntax error cites its line.
func Load(ptx string) (*Module, error) {
	ptx = textfile.Decode(ptx)
	functions, err := link.Parse(ptx)
	if err != nil {
		return nil, err
	}
	if len(functions) == 0 {
		return nil, invalidf("the PTX defines no GLCUDA_PIXEL or GLCUDA_KERNEL function")
	}
	module := new(Module)
	for _, f := range functions {
		module.functions = append(module.functions, &Function{linkable: f})
	}
	if err := module.readDeclarations(ptx); err != nil {
		return nil, err
	}
	return module, nil
}

// Compile compiles CUDA C++ with NVRTC. The source may include "glcuda.cuh" or "glcuda_effect.cuh". An error cites name and the line.
//
// It selects the compiler and target so that every supported GPU of this machine can load the result, as can the
// software device. With no GPU, or no NVRTC that suits them, it targets the lowest compute capability that it can.
func Compile(name, source string) (*Module, error) {
	devices, _ := cudart.Devices() // the software device and the GL backend need no driver
	module, err := compile(commonTarget(devices), name, source)
	if errors.Is(err, ErrNoCompiler) {
		return compile(nvrtc.Target{}, name, source)
	}
	return module, err
}

// CompileFor is [Compile] for one device, whose compute capability the source may use in full.
// If no installed NVRTC suits the device and its driver, the error wraps [ErrNoCompiler] and gives the reason.
func CompileFor(device cudart.Device, name, source string) (*Module, error) {
	if err := device.Check(); err != nil {
		return nil, err
	}
	return compile(deviceTarget(device.Info()), name, source)
}

func deviceTarget(info cudart.DeviceInfo) nvrtc.Target {
	target := nvrtc.Target{Capability: 10*info.Major + info.Minor}
	if !info.Software {
		target.DriverVersion = int(info.Driver)
	}
	return target
}

// commonTarget is the newest target that the software device and all supported devices accept. Without the latter it is zero.
func commonTarget(devices []cudart.Device) (common nvrtc.Target) {
	const softwareCapability = 90
	for _, device := range devices {
		if device.Check() == nil {
			target := deviceTarget(device.Info())
			target.Capability = min(target.Capability, cmp.Or(common.Capability, softwareCapability))
			common = target
		}
	}
	return common
}

func compile(target nvrtc.Target, name, source string) (*Module, error) {
	ptx, err := nvrtc.Compile(target, name, textfile.Decode(source), cuda.Headers(), "-std=c++17", "-default-device")
	if err != nil {
		return nil, err
	}
	return Load(ptx)
}

// Function finds a function by name. The empty name finds the module's only one.
func (m *Module) Function(name string) (*Function, error) {
	if m == nil || m.functions == nil {
		return nil, invalidf("no module: the Module is nil or zero, not one from Load or Compile")
	}
	names := make([]string, len(m.functions))
	for i, f := range m.functions {
		names[i] = f.Name()
	}
	switch i := slices.Index(names, name); {
	case i >= 0:
		return m.functions[i], nil
	case name != "":
		return nil, invalidf("no function %q: the module has %q", name, names)
	case len(names) != 1:
		return nil, invalidf("name one of the module's functions: %q", names)
	}
	return m.functions[0], nil
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), cudart.ErrInvalid)
}
