package framegraph

import "slices"

// findLiveNodes lists, in order, the nodes that have a side effect or whose results such a node depends on.
func (p *Plan) findLiveNodes() (live []int) {
	needed := make([]bool, len(p.Resources))
	for id, r := range p.Resources {
		needed[id] = r.Role == Output || r.Role == Next
	}
	for i := range slices.Backward(p.Nodes) {
		node := &p.Nodes[i]
		if !hasSideEffects(node) && !slices.ContainsFunc(node.WriteIDs(), func(id ID) bool { return needed[id] }) {
			continue
		}
		live = append(live, i)
		for _, id := range node.ReadIDs() {
			needed[id] = true
		}
	}
	slices.Reverse(live)
	return live
}

func hasSideEffects(node *Node) bool {
	if node.Batched {
		return true
	}
	if node.Kind == Kernel {
		signature, _ := node.Function.Signature() // declaring the node has returned any error
		return signature.WritesMemory || len(node.WriteIDs()) == 0
	}
	return node.Kind == Call || node.Kind == GLPass || node.Kind == Download || node.Kind == ReadBack
}
