package cudart

import (
	"bytes"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Launch is one run of a kernel in a [Graph], with arguments as for [Function.LaunchPacked].
type Launch struct {
	Function *Function
	Grid     Grid
	Args     []byte
}

// Graph replays a sequence of kernels for about the CPU time of one launch.
// It is for one goroutine at a time.
type Graph struct {
	object
	handle driver.Graph
	nodes  []graphNode
}

// graphNode is one launch as it was last passed to the driver.
type graphNode struct {
	function     *Function
	grid         Grid
	args         []byte
	updateFailed bool // the driver's copy is unknown
}

// NewGraph creates a graph of launches that run one after another. It does not run them.
func (c *Context) NewGraph(launches []Launch) (*Graph, error) {
	if err := c.check("create", "graph"); err != nil {
		return nil, err
	}
	if len(launches) == 0 {
		return nil, newError(ErrInvalid, "create", "graph", "the list of launches is empty")
	}
	g := &Graph{nodes: make([]graphNode, len(launches))}
	raw := make([]driver.Launch, len(launches))
	for i, l := range launches {
		err := l.Function.lease().checkIn(c, "create a graph with", "kernel")
		if err != nil {
			return nil, err
		}
		if raw[i], err = l.Function.prepare(l.Grid, len(l.Args)); err != nil {
			return nil, err
		}
		raw[i].Args = bytes.Clone(l.Args[:l.Function.params.size])
		g.nodes[i] = graphNode{function: l.Function, grid: l.Grid, args: raw[i].Args}
	}
	handle, err := c.raw.CreateGraph(raw)
	if err != nil {
		return nil, c.wrap("create", "graph", err)
	}
	g.handle = handle
	c.own(&g.object, "graph", func() error { return c.raw.DestroyGraph(handle) })
	return g, nil
}

func (g *Graph) lease() lease {
	if g == nil || g.ctx == nil {
		return lease{}
	}
	return lease{owner: &g.object}
}

// Handle is the CUgraphExec, or 0 once closed.
func (g *Graph) Handle() uintptr {
	if !g.lease().live() {
		return 0
	}
	return uintptr(g.handle)
}

// Launch queues the graph with these grids and arguments; the kernels must be
// those it was created with. Only launches that changed cost a driver call, replays
// already queued keep their values, and nothing is allocated.
func (g *Graph) Launch(s Stream, launches []Launch) error {
	if err := s.checkOperand("launch", g.lease(), "graph"); err != nil {
		return err
	}
	if len(launches) != len(g.nodes) {
		return newError(ErrInvalid, "launch", "graph", "the graph has %d launches, not %d", len(g.nodes), len(launches))
	}
	for i := range launches {
		if err := g.update(i, &launches[i]); err != nil {
			return err
		}
	}
	return g.wrap("launch", g.ctx.raw.LaunchGraph(g.handle, s.state.handle))
}

func (g *Graph) update(index int, l *Launch) error {
	node := &g.nodes[index]
	f := node.function
	if l.Function != f {
		return newError(ErrInvalid, "launch", "graph", "launch %d must stay %s; other kernels need a new graph", index, f.label)
	}
	if err := f.module.check("launch a graph with"); err != nil {
		return err
	}
	if !node.updateFailed && l.Grid == node.grid && len(l.Args) <= f.params.padded && bytes.HasPrefix(l.Args, node.args) {
		return nil
	}
	raw, err := f.prepare(l.Grid, len(l.Args))
	if err != nil {
		return err
	}
	copy(node.args, l.Args)
	node.grid, raw.Args = l.Grid, node.args
	err = g.ctx.raw.UpdateGraph(g.handle, index, raw)
	node.updateFailed = err != nil
	return g.ctx.wrap("update the graph's", f.label, err)
}

// Close waits for queued work and destroys the graph.
func (g *Graph) Close() error {
	if g == nil {
		return nil
	}
	return g.close()
}
