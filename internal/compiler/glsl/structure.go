package glsl

import (
	"maps"
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

// structurer turns a reducible control-flow graph into ifs and loops.
//
// A block with one predecessor is nested in that predecessor's branch. Any other block is a follower: it is emitted after
// the code of its immediate dominator, or after the outermost loop that lies between them. A jump to a follower sets the
// follower's flag and falls through, and the follower tests its flag only if control can also be heading elsewhere.
// Each loop's exits therefore come after the loop, where the threads have reconverged.
type structurer struct {
	*translator
	nodes []node // by Block.Index
	loop  *openLoop
}

// node has the structurer's data for one basic block.
type node struct {
	loopBody blockSet // nil unless the block is a loop header
	// followers come after the block's own code, and loopFollowers after its loop. Both are in reverse postorder.
	followers, loopFollowers []*ir.Block
	nested                   bool
	flag                     *variable
}

type blockSet map[*ir.Block]bool

// openLoop is a loop whose body is being emitted.
type openLoop struct{ body, exits blockSet }

func (t *translator) structureKernel() *block {
	s := structurer{translator: t, nodes: make([]node, len(t.kernel.Blocks))}
	s.findLoops()
	s.findFollowers()
	body := &block{}
	t.emitInto(body, func() { s.emitTree(t.kernel.Blocks[0]) })
	return body
}

func (s *structurer) findLoops() {
	for _, header := range s.kernel.ReversePostorder {
		n := &s.nodes[header.Index]
		n.flag = s.newMutable(boolType)
		for _, latch := range header.Predecessors {
			if latch.Order < header.Order {
				continue
			}
			if !header.Dominates(latch) {
				s.rejectKernel("the branch at line %d enters a loop that has more than one entry", latch.Terminator.Line)
			}
			if n.loopBody == nil {
				n.loopBody = blockSet{header: true}
			}
			for stack := []*ir.Block{latch}; len(stack) > 0; {
				b := stack[len(stack)-1]
				if stack = stack[:len(stack)-1]; !n.loopBody[b] {
					n.loopBody[b] = true
					stack = append(stack, b.Predecessors...)
				}
			}
		}
	}
}

func (s *structurer) findFollowers() {
	for _, b := range s.kernel.ReversePostorder[1:] {
		var exitedLoop *node
		for header := b.Dominator; header != nil; header = header.Dominator {
			if n := &s.nodes[header.Index]; n.loopBody[b.Dominator] && !n.loopBody[b] {
				exitedLoop = n
			}
		}
		forwardEdges := 0
		for _, predecessor := range b.Predecessors {
			if predecessor.Order < b.Order {
				forwardEdges++
			}
		}
		switch owner := &s.nodes[b.Dominator.Index]; {
		case exitedLoop != nil:
			exitedLoop.loopFollowers = append(exitedLoop.loopFollowers, b)
		case forwardEdges > 1:
			owner.followers = append(owner.followers, b)
		default:
			s.nodes[b.Index].nested = true
		}
	}
}

// emitTree emits b and the blocks that it dominates. It returns the blocks that control can be heading to afterwards.
func (s *structurer) emitTree(b *ir.Block) blockSet {
	n := &s.nodes[b.Index]
	if n.loopBody == nil {
		return s.emitBlock(b)
	}
	s.clearFlags(n.loopFollowers...)
	outer, inner, loop := s.loop, &openLoop{n.loopBody, blockSet{}}, newLoop()
	s.loop = inner
	s.emitInto(loop.body, func() {
		s.clearFlags(b)
		s.emitBlock(b)
	})
	s.loop = outer
	s.emit(loop)

	pending := blockSet{}
	for _, exit := range slices.SortedFunc(maps.Keys(inner.exits), func(a, b *ir.Block) int { return a.Order - b.Order }) {
		if outer != nil && !outer.body[exit] {
			s.emit(newIf(s.nodes[exit.Index].flag.value(), newBreak()))
			outer.exits[exit] = true
		} else {
			pending[exit] = true
		}
	}
	return s.emitFollowers(n.loopFollowers, pending)
}

func (s *structurer) emitBlock(b *ir.Block) blockSet {
	followers := s.nodes[b.Index].followers
	s.clearFlags(followers...)
	for _, instruction := range b.Instructions {
		s.translateInstruction(instruction)
	}
	pending := blockSet{}
	switch b.Terminator.Kind {
	case ir.Jump:
		pending = s.emitJump(b, b.Successors[0])
	case ir.Branch:
		condition := s.read(b.Terminator.Condition, ir.Pred)
		if condition.constant {
			pending = s.emitJump(b, b.Successors[1-condition.bits])
			break
		}
		branch := newIf(condition)
		for i, arm := range branch.listBlocks() {
			s.emitInto(arm, func() { maps.Copy(pending, s.emitJump(b, b.Successors[i])) })
		}
		s.emit(branch)
	case ir.Trap:
		s.rejectKernel("trap at line %d: a shader cannot abort its dispatch", b.Terminator.Line)
	case ir.Exit, ir.InvalidTarget:
		// The thread falls through to the end of main, so that it still reaches every barrier. nil stands for that end.
		pending[nil] = true
	}
	return s.emitFollowers(followers, pending)
}

func (s *structurer) emitJump(from, to *ir.Block) blockSet {
	n := &s.nodes[to.Index]
	if n.nested && from.Order < to.Order {
		return s.emitTree(to)
	}
	s.emit(newAssignment(n.flag, trueValue))
	if s.loop != nil && !s.loop.body[to] {
		s.emit(newBreak())
		s.loop.exits[to] = true
		return blockSet{}
	}
	return blockSet{to: true}
}

func (s *structurer) emitFollowers(followers []*ir.Block, pending blockSet) blockSet {
	for _, follower := range followers {
		if !pending[follower] { // only a constant branch leads there
			continue
		}
		if delete(pending, follower); len(pending) == 0 {
			pending = s.emitTree(follower)
			continue
		}
		s.emitIf(s.nodes[follower.Index].flag.value(), func() { maps.Copy(pending, s.emitTree(follower)) })
	}
	return pending
}

func (s *structurer) clearFlags(blocks ...*ir.Block) {
	for _, b := range blocks {
		s.emit(newAssignment(s.nodes[b.Index].flag, falseValue))
	}
}
