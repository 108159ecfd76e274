package softgpu

import (
	"encoding/binary"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/machine"
)

// maxPTXMajorVersion is the last major version whose instruction semantics the device implements.
const maxPTXMajorVersion = 9

type module struct {
	functions map[string]driver.Function
	globals   map[string]driver.Pointer
}

func (c *context) LoadModule(text string) (driver.Module, error) {
	tree, err := ptx.Parse(text)
	return getWithLock(c, func() (driver.Module, error) {
		switch o := c.device.options; {
		case err != nil:
			return 0, newInvalidPTXError(err)
		case tree.Version/10 > maxPTXMajorVersion:
			return 0, newError(driver.UnsupportedPTXVersion, "unsupported .version %d.%d; the newest is %d.x", tree.Version/10, tree.Version%10, maxPTXMajorVersion)
		case tree.Target > o.Major*10+o.Minor:
			return 0, newError(driver.InvalidPTX, ".target sm_%d is newer than the device's sm_%d%d", tree.Target, o.Major, o.Minor)
		}
		m := &module{functions: map[string]driver.Function{}, globals: map[string]driver.Pointer{}}
		if err := c.loadModule(m, tree); err != nil {
			c.unloadModule(m)
			return 0, err
		}
		return addObject[driver.Module](c, m), nil
	})
}

func newInvalidPTXError(err error) error { return newError(driver.InvalidPTX, "%v", err) }

func (c *context) loadModule(m *module, tree *ptx.Module) error {
	resolved, err := ir.NewModule(tree)
	if err != nil {
		return newInvalidPTXError(err)
	}
	addresses := map[*ir.Variable]uint64{}
	for _, v := range resolved.Variables {
		if m.globals[v.Name], err = c.alloc(max(v.Size, 1)); err != nil {
			return err
		}
		addresses[v] = uint64(m.globals[v.Name])
	}
	for _, v := range resolved.Variables {
		initializeVariable(c.findAllocation(m.globals[v.Name]).Bytes, v, addresses)
	}
	for _, entry := range resolved.Entries {
		source, err := resolved.BuildKernel(entry)
		if err != nil {
			return newInvalidPTXError(err)
		}
		kernel, err := machine.Compile(source, addresses)
		if err != nil {
			return newInvalidPTXError(err)
		}
		m.functions[entry.Name] = addObject[driver.Function](c, kernel)
	}
	return nil
}

func initializeVariable(memory []byte, v *ir.Variable, addresses map[*ir.Variable]uint64) {
	clear(memory[copy(memory, v.Data):])
	for _, r := range v.Relocations {
		address := binary.LittleEndian.AppendUint64(nil, addresses[r.Target]+uint64(r.Addend))
		copy(memory[r.Offset:], address[:v.Type.Bytes()])
	}
}

func (c *context) unloadModule(m *module) {
	for _, f := range m.functions {
		delete(c.objects, uint64(f))
	}
	for _, p := range m.globals {
		c.free(p)
	}
}

func (c *context) UnloadModule(m driver.Module) error { return destroyObject(c, m, c.unloadModule) }

func (c *context) Function(h driver.Module, name string) (f driver.Function, err error) {
	err = withObject(c, h, func(m *module) error {
		if f = m.functions[name]; f == 0 {
			return newError(driver.NotFound, "the module has no kernel %q", name)
		}
		return nil
	})
	return f, err
}

func (c *context) Global(h driver.Module, name string) (p driver.Pointer, size int, err error) {
	err = withObject(c, h, func(m *module) error {
		if p = m.globals[name]; p == 0 {
			return newError(driver.NotFound, "the module has no variable %q", name)
		}
		size = len(c.findAllocation(p).Bytes)
		return nil
	})
	return p, size, err
}

func (c *context) checkLaunch(l driver.Launch) (*machine.Kernel, error) {
	kernel, err := findObject[*machine.Kernel](c, l.Function)
	if err != nil {
		return nil, err
	}
	return kernel, kernel.Check(l)
}

// runLaunches stores a fault for the next call to report, since on a GPU a launch returns before its kernel runs.
func (c *context) runLaunches(launches ...driver.Launch) error {
	for _, l := range launches {
		kernel, err := c.checkLaunch(l)
		if err != nil {
			return err
		}
		if fault := c.machine.Run(kernel, l); fault != nil {
			c.stickyError = fault
			break
		}
	}
	return nil
}

func (c *context) Launch(l driver.Launch, s driver.Stream) error {
	return c.runOnStream(s, func() error { return c.runLaunches(l) })
}

type graph []driver.Launch

func (c *context) setNode(node *driver.Launch, l driver.Launch) error {
	_, err := c.checkLaunch(l)
	if err == nil {
		l.Args = append(node.Args[:0], l.Args...)
		*node = l
	}
	return err
}

func (c *context) CreateGraph(launches []driver.Launch) (driver.Graph, error) {
	return getWithLock(c, func() (driver.Graph, error) {
		g := make(graph, len(launches))
		for i, l := range launches {
			if err := c.setNode(&g[i], l); err != nil {
				return 0, err
			}
		}
		return addObject[driver.Graph](c, g), nil
	})
}

func (c *context) UpdateGraph(h driver.Graph, index int, l driver.Launch) error {
	return withObject(c, h, func(g graph) error {
		if index < 0 || index >= len(g) || g[index].Function != l.Function {
			return newError(driver.InvalidValue, "graph node %d does not exist, or does not launch function %#x", index, l.Function)
		}
		return c.setNode(&g[index], l)
	})
}

func (c *context) LaunchGraph(h driver.Graph, s driver.Stream) error {
	return c.runOnStream(s, func() error {
		g, err := findObject[graph](c, h)
		if err != nil {
			return err
		}
		return c.runLaunches(g...)
	})
}

func (c *context) DestroyGraph(h driver.Graph) error { return destroyObject[graph](c, h) }
