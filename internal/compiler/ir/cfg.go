package ir

import (
	"cmp"
	"slices"
)

// Dominates reports whether every path from the entry to other passes through b. A block dominates itself.
func (b *Block) Dominates(other *Block) bool {
	for other.Order > b.Order {
		other = other.Dominator
	}
	return other == b
}

// analyzeControlFlow simplifies the graph that the builder left, and computes the derived fields of each Block.
func (k *Kernel) analyzeControlFlow() {
	reachable := computeReversePostorder(len(k.Blocks), k.Blocks[:1], getSuccessors)
	slices.SortFunc(reachable, compareIndices)
	k.Blocks = mergeAdjacentBlocks(reachable)
	for i, b := range k.Blocks {
		b.Index = i
		for _, successor := range b.Successors {
			successor.Predecessors = append(successor.Predecessors, b)
		}
	}

	k.ReversePostorder = computeReversePostorder(len(k.Blocks), k.Blocks[:1], getSuccessors)
	dominators := computeDominators(len(k.Blocks), k.ReversePostorder, getPredecessors)
	for i, b := range k.ReversePostorder {
		if b.Order, b.Dominator = i, dominators[i]; i > 0 {
			b.Dominator.Dominated = append(b.Dominator.Dominated, b)
		}
	}

	exits := slices.DeleteFunc(slices.Clone(k.Blocks), func(b *Block) bool { return len(b.Successors) > 0 })
	backward := computeReversePostorder(len(k.Blocks), exits, getPredecessors)
	for i, postDominator := range computeDominators(len(k.Blocks), backward, getSuccessors) {
		backward[i].PostDominator = postDominator
	}
}

func getSuccessors(b *Block) []*Block   { return b.Successors }
func getPredecessors(b *Block) []*Block { return b.Predecessors }
func compareIndices(a, b *Block) int    { return cmp.Compare(a.Index, b.Index) }

// mergeAdjacentBlocks appends each block to the previous one, if a jump from there is the only edge to it.
func mergeAdjacentBlocks(blocks []*Block) []*Block {
	edgeCounts := make([]int, blocks[len(blocks)-1].Index+1)
	for _, b := range blocks {
		for _, successor := range b.Successors {
			edgeCounts[successor.Index]++
		}
	}
	merged := blocks[:1]
	for _, b := range blocks[1:] {
		last := merged[len(merged)-1]
		if last.Terminator.Kind == Jump && last.Successors[0] == b && edgeCounts[b.Index] == 1 {
			last.Instructions, last.Terminator, last.Successors = append(last.Instructions, b.Instructions...), b.Terminator, b.Successors
		} else {
			merged = append(merged, b)
		}
	}
	return merged
}

// computeReversePostorder orders the blocks that are reachable from roots along edges. All indices are below blockCount.
// It searches later blocks first, so that the result follows source order where it can.
func computeReversePostorder(blockCount int, roots []*Block, edges func(*Block) []*Block) (order []*Block) {
	visited := make([]bool, blockCount)
	var visitAll func(blocks []*Block)
	visitAll = func(blocks []*Block) {
		if !slices.IsSortedFunc(blocks, compareIndices) {
			blocks = slices.SortedFunc(slices.Values(blocks), compareIndices)
		}
		for _, b := range slices.Backward(blocks) {
			if !visited[b.Index] {
				visited[b.Index] = true
				visitAll(edges(b))
				order = append(order, b)
			}
		}
	}
	visitAll(roots)
	slices.Reverse(order)
	return order
}

// computeDominators returns the immediate dominator of each block of a reverse postorder, by the iterative algorithm of
// Cooper, Harvey and Kennedy. Blocks with no incoming edge follow a virtual root, which is returned as nil.
func computeDominators(blockCount int, order []*Block, incoming func(*Block) []*Block) []*Block {
	const root, undefined = 0, -1
	nodes := append([]*Block{nil}, order...)
	nodeOf, parents := slices.Repeat([]int{undefined}, blockCount), slices.Repeat([]int{undefined}, len(nodes))
	for i, b := range order {
		if nodeOf[b.Index] = i + 1; len(incoming(b)) == 0 {
			parents[i+1] = root
		}
	}
	intersect := func(a, b int) int {
		for a != b {
			a, b = parents[max(a, b)], min(a, b)
		}
		return a
	}
	for changed := true; changed; {
		changed = false
		for node := 1; node < len(nodes); node++ {
			parent := undefined
			// Starting from the last predecessor keeps a long chain of early exits linear.
			for _, b := range slices.Backward(incoming(nodes[node])) {
				switch from := nodeOf[b.Index]; {
				case from == undefined || parents[from] == undefined:
				case parent == undefined:
					parent = from
				default:
					parent = intersect(from, parent)
				}
			}
			if parent != undefined && parent != parents[node] {
				parents[node], changed = parent, true
			}
		}
	}
	dominators := make([]*Block, len(order))
	for i := range order {
		dominators[i] = nodes[parents[i+1]]
	}
	return dominators
}
