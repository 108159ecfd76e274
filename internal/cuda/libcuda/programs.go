//go:build cgo

package libcuda

import (
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

var compilerStart sync.Once

// startCompiler loads an empty kernel for the life of the process. That starts the driver's compiler in about 10 ms,
// where the parallel loads of a first frame would each wait several times as long.
func (c *context) startCompiler() {
	_, _ = c.LoadModule(".version 6.0\n.target sm_60\n.address_size 64\n.visible .entry empty() { ret; }\n") // an error recurs in the next load
}

// LoadModule loads PTX as a library, which compiles in parallel with other loads.
// cuModuleLoadDataEx would block every other call on the context until the compilation ends.
func (c *context) LoadModule(ptx string) (driver.Module, error) {
	library, err := value[uintptr](c.call(cuLibraryLoadData, out, text(ptx), word(0), word(0), word(0), word(0), word(0), word(0)))
	if err != nil {
		return c.loadModuleWithLog(ptx)
	}
	module, err := value[driver.Module](c.call(cuLibraryGetModule, out, word(library)))
	if err != nil {
		c.call(cuLibraryUnload, word(library))
		return c.loadModuleWithLog(ptx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.libraries == nil {
		c.libraries = map[driver.Module]uintptr{}
	}
	c.libraries[module] = library
	return module, nil
}

// loadModuleWithLog returns the compiler's log in its error. A library, which compiles lazily, would keep the log's address.
func (c *context) loadModuleWithLog(ptx string) (driver.Module, error) {
	log := make([]byte, 32<<10)
	options := [...]uint32{jitErrorLog, jitErrorLogSize}
	values := new([len(options)]uintptr)
	// Pinned memory may be passed as an integer.
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&log[0])
	pinner.Pin(values)
	values[0], values[1] = uintptr(unsafe.Pointer(&log[0])), uintptr(len(log))
	r := c.call(cuModuleLoadDataEx, out, text(ptx), word(len(options)), ref(&options), word(uintptr(unsafe.Pointer(values))))
	if r.result != 0 {
		return 0, &driver.Error{Result: r.result, Detail: strings.TrimSpace(untilNUL(log))}
	}
	return value[driver.Module](r)
}

func (c *context) UnloadModule(m driver.Module) error {
	c.mu.Lock()
	library, ok := c.libraries[m]
	delete(c.libraries, m)
	c.mu.Unlock()
	if ok {
		return c.call(cuLibraryUnload, word(library)).err()
	}
	return c.call(cuModuleUnload, word(m)).err()
}

func (c *context) Function(m driver.Module, name string) (driver.Function, error) {
	f, err := value[driver.Function](c.call(cuModuleGetFunction, out, word(m), text(name)))
	if err != nil {
		return 0, err
	}
	return f, c.allowAllSharedMemory(f)
}

// allowAllSharedMemory raises a kernel's default limit, on devices that have more.
func (c *context) allowAllSharedMemory(f driver.Function) error {
	const defaultLimit = 48 << 10
	limit, err := c.attribute(c.device, attributeSharedOptIn)
	if err != nil || limit <= defaultLimit {
		return err
	}
	static, err := value[int](c.call(cuFuncGetAttribute, out, word(functionStaticShared), word(f)))
	if err != nil {
		return err
	}
	return c.call(cuFuncSetAttribute, word(f), word(functionMaxDynamicShared), word(limit-static)).err()
}

func (c *context) Global(m driver.Module, name string) (driver.Pointer, int, error) {
	r := c.call(cuModuleGetGlobal, out, out, word(m), text(name))
	return driver.Pointer(r.out[0]), int(r.out[1]), r.err()
}

// graph is the CUgraph behind an executable graph. Updates refer to its nodes, so it has the same lifetime.
type graph struct {
	handle uintptr
	nodes  []uintptr
}

func (c *context) CreateGraph(launches []driver.Launch) (executable driver.Graph, err error) {
	var g graph
	if g.handle, err = value[uintptr](c.call(cuGraphCreate, out, word(0))); err != nil {
		return 0, err
	}
	defer func() {
		if err != nil {
			c.call(cuGraphDestroy, word(g.handle))
		}
	}()
	var last uintptr
	for _, l := range launches {
		if last, err = c.addNode(g.handle, last, l); err != nil {
			return 0, err
		}
		g.nodes = append(g.nodes, last)
	}
	if executable, err = value[driver.Graph](c.call(cuGraphInstantiateWithFlags, out, word(g.handle), word(0))); err != nil {
		return 0, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.graphs == nil {
		c.graphs = map[driver.Graph]graph{}
	}
	c.graphs[executable] = g
	return executable, nil
}

func (c *context) UpdateGraph(executable driver.Graph, index int, l driver.Launch) error {
	c.mu.Lock()
	nodes := c.graphs[executable].nodes
	c.mu.Unlock()
	if index < 0 || index >= len(nodes) {
		return &driver.Error{Result: driver.InvalidValue}
	}
	return c.setNode(executable, nodes[index], l)
}

func (c *context) LaunchGraph(executable driver.Graph, s driver.Stream) error {
	return c.call(cuGraphLaunch, word(executable), word(s)).err()
}

func (c *context) DestroyGraph(executable driver.Graph) error {
	c.mu.Lock()
	g, ok := c.graphs[executable]
	delete(c.graphs, executable)
	c.mu.Unlock()
	if !ok {
		return nil // an earlier call destroyed it
	}
	first, second := c.call(cuGraphExecDestroy, word(executable)), c.call(cuGraphDestroy, word(g.handle))
	if first.result != 0 {
		return first.err()
	}
	return second.err()
}
