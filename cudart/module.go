package cudart

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/textfile"
)

// Module is loaded PTX. It is safe for concurrent use.
type Module struct {
	object
	handle  driver.Module
	kernels map[string]signature

	mu        sync.Mutex
	functions map[string]*Function
}

// LoadModule compiles PTX for the device. A failure carries the compiler's log,
// and wraps [ErrDriverTooOld] or [ErrGPUTooOld] where that is the cause.
func (c *Context) LoadModule(source string) (*Module, error) {
	if err := c.check("load", "module"); err != nil {
		return nil, err
	}
	// NVRTC's output is often saved with its terminator.
	source = strings.TrimRight(textfile.Decode(source), "\x00")
	if strings.ContainsRune(source, 0) {
		return nil, newError(ErrInvalid, "load", "module", "the source contains a NUL byte, as a cubin or UTF-16 without a byte-order mark does; expected PTX text")
	}
	tree, err := ptx.Parse(source)
	if err != nil {
		return nil, newError(ErrInvalid, "load", "module", "%v", err)
	}
	handle, err := c.raw.LoadModule(source)
	if err != nil {
		return nil, c.loadError(tree, err)
	}
	m := &Module{handle: handle, kernels: map[string]signature{}, functions: map[string]*Function{}}
	for _, f := range tree.Functions {
		if f.Entry && f.Body != nil {
			m.kernels[strings.Clone(f.Name)] = signatureOf(f)
		}
	}
	c.own(&m.object, "module", func() error { return c.raw.UnloadModule(handle) })
	return m, nil
}

// loadError distinguishes ErrGPUTooOld from ErrDriverTooOld.
func (c *Context) loadError(tree *ptx.Module, err error) error {
	info, result := c.device.info, resultOf(err)
	e := newDriverError("load", "module", err)
	var advice string
	switch {
	case result.Sticky() || result == driver.OutOfMemory:
		return c.wrap("load", "module", err)
	case tree.Target > 10*info.Major+info.Minor:
		e.class = ErrGPUTooOld
		advice = fmt.Sprintf("the PTX targets sm_%d and %s has compute capability %d.%d; compile with -arch=compute_%[3]d%[4]d or lower",
			tree.Target, info.Name, info.Major, info.Minor)
	case result == driver.UnsupportedPTXVersion:
		e.class = ErrDriverTooOld
		advice = fmt.Sprintf("the PTX is version %d.%d and the driver supports CUDA %v; update the driver, or compile with an older toolkit",
			tree.Version/10, tree.Version%10, info.Driver)
	}
	e.Detail = strings.TrimSpace(advice + "\n" + e.Detail)
	return e
}

func (m *Module) lease() lease {
	if m == nil || m.ctx == nil {
		return lease{}
	}
	return lease{owner: &m.object}
}

// Handle is the CUmodule, or 0 once closed.
func (m *Module) Handle() uintptr {
	if !m.lease().live() {
		return 0
	}
	return uintptr(m.handle)
}

// Function finds a kernel by its name in the PTX, which is mangled unless the
// kernel is extern "C".
func (m *Module) Function(name string) (*Function, error) {
	if err := m.lease().check("find a kernel in", "module"); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.functions[name]; f != nil {
		return f, nil
	}
	label := fmt.Sprintf("kernel %q", name)
	params, ok := m.kernels[name]
	if !ok {
		return nil, newError(ErrInvalid, "find", label, "the module's kernels are %q", slices.Sorted(maps.Keys(m.kernels)))
	}
	handle, err := m.ctx.raw.Function(m.handle, name)
	if err != nil {
		return nil, m.ctx.wrap("find", label, err)
	}
	f := &Function{module: m, label: label, handle: handle, params: params, args: make([]byte, params.size)}
	m.functions[name] = f
	return f, nil
}

// Global finds a __device__ or __constant__ variable. The buffer lasts as long as the module.
func (m *Module) Global(name string) (Buffer, error) {
	if err := m.lease().check("find a variable in", "module"); err != nil {
		return Buffer{}, err
	}
	pointer, size, err := m.ctx.raw.Global(m.handle, name)
	if err != nil {
		return Buffer{}, m.ctx.wrap("find", fmt.Sprintf("variable %q", name), err)
	}
	return Buffer{lease: m.lease(), pointer: pointer, size: size}, nil
}

// Close waits for queued work and unloads the module, with its functions and variables.
func (m *Module) Close() error {
	if m == nil {
		return nil
	}
	return m.close()
}
