package framegraph

import (
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/link"
)

// Plan is how to run every frame that has these resources and nodes. It is immutable.
type Plan struct {
	Resources []Resource
	Nodes     []Node
	Passes    []Pass
	Slots     []Slot
	// SlotOf indexes Slots for each resource. It is -1 for a resource that fusion or culling eliminated.
	SlotOf []int
}

// Pass is one launch, copy or callback. The embedded link.Pass has a Kernel only if Kind is Kernel.
type Pass struct {
	link.Pass
	Kind Kind
	// Node indexes Plan.Nodes. It is -1 for a copy, and for a kernel that only carries per-pixel functions.
	Node int
	// IDs has the resource behind each of link.Pass.Resources.
	IDs []ID
	// The Pixel nodes behind the steps of each port.
	inputNodes, outputNodes [][]int
}

// Members lists the pass's nodes in execution order.
func (pass *Pass) Members() []int {
	nodes := slices.Concat(pass.inputNodes...)
	if pass.Node >= 0 {
		nodes = append(nodes, pass.Node)
	}
	return append(nodes, slices.Concat(pass.outputNodes...)...)
}

// ValueNodes lists the node behind each argument struct, in the order of link.ValueParam. The first is pass.Node.
func (pass *Pass) ValueNodes() []int {
	return slices.Concat([]int{pass.Node}, slices.Concat(pass.inputNodes...), slices.Concat(pass.outputNodes...))
}

// SlotAt is the slot behind one of a pass's ports.
func (p *Plan) SlotAt(pass *Pass, port link.Port) int { return p.SlotOf[pass.IDs[port.Resource]] }

// Has reports whether any pass is of this kind.
func (p *Plan) Has(kind Kind) bool {
	for i := range p.Passes {
		if p.Passes[i].Kind == kind {
			return true
		}
	}
	return false
}

// Error is a node that cannot be planned.
type Error struct {
	Stage int
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// Mode is how far a plan specializes its passes.
type Mode uint8

const (
	// Fused plans the fewest passes.
	Fused Mode = iota
	// Generic gives each node a pass whose program does not depend on the other nodes,
	// so that a small set of programs serves any combination of stages.
	Generic
)

// NewPlan validates a recording, culls the nodes that nothing reads, turns the rest into passes and assigns memory.
func NewPlan(recording *Recording, mode Mode) (*Plan, error) {
	plan := &Plan{Resources: slices.Clone(recording.Resources), Nodes: slices.Clone(recording.Nodes)}
	if err := plan.validate(); err != nil {
		return nil, err
	}
	plan.fuse(plan.findLiveNodes(), recording.Caps.Limits, mode)
	plan.assignSlots(recording.Extents)
	return plan, nil
}

// signatureOf cannot fail: the graph checked each function at its declaration.
func signatureOf(node *Node) link.Signature {
	signature, _ := node.Function.Signature()
	return signature
}
