package machine

import (
	"bytes"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
)

// label indexes compiler.labels. The first labels are the indices of the basic blocks.
type label int

func (c *compiler) newLabel() label {
	c.labels = append(c.labels, 0)
	return label(len(c.labels) - 1)
}

// bindLabel makes l refer to the next step.
func (c *compiler) bindLabel(l label) { c.labels[l], c.temporary = len(c.steps), -1 }

// resolveLabels replaces each branch's label with the index of its step.
func (c *compiler) resolveLabels() {
	for i := range c.steps {
		if s := &c.steps[i]; s.kind == branch {
			s.target = c.labels[s.target]
		}
	}
}

func (c *compiler) emitBranch(predicate *ir.Register, negated bool, target label) {
	c.emit(step{kind: branch, target: int(target), in: []alu.Value{getRegisterValue(predicate)}, negated: negated})
}

// emitJump jumps from the end of a basic block to target, unless target follows it.
func (c *compiler) emitJump(from, target *ir.Block) {
	if target.Index != from.Index+1 {
		c.emit(step{kind: branch, target: target.Index})
	}
}

func (c *compiler) lowerTerminator(b *ir.Block) {
	c.line = b.Terminator.Line
	switch t := b.Terminator; t.Kind {
	case ir.Jump:
		c.emitJump(b, b.Successors[0])
	case ir.Branch:
		c.emitBranch(t.Condition.Register, t.Condition.Negated, label(b.Successors[0].Index))
		c.emitJump(b, b.Successors[1])
	case ir.Exit:
		c.emit(step{kind: exit})
	case ir.Trap:
		c.emit(step{kind: access, access: func(b *block, thread int) { b.raiseFault(thread, driver.LaunchFailed, "trap") }})
	case ir.InvalidTarget:
		c.emit(step{kind: access, access: func(b *block, thread int) {
			b.raiseFault(thread, driver.IllegalInstruction, "an indirect branch or call has no such target")
		}})
	}
}

// lowerExternalCall accepts only the call that a failed assert makes, whose first argument points to the condition's text.
func (c *compiler) lowerExternalCall(in *ir.Instruction) {
	if in.Callee != "__assertfail" || len(in.Sources) == 0 {
		c.fail("%q is not a function that this module defines", in.Callee)
		return
	}
	pointer := c.newValue()
	c.emitTransfer(&memoryAccess{space: ir.Local, size: 8}, false, c.lowerSource(in.Sources[0]), []alu.Value{pointer})
	c.emit(step{kind: access, in: []alu.Value{pointer}, access: func(b *block, thread int) {
		address := b.in[0][0]
		memory := b.device.Allocation(driver.Pointer(address))
		text, _, _ := bytes.Cut(memory[min(int(address%(1<<OffsetBits)), len(memory)):], []byte{0})
		b.raiseFault(thread, driver.Assert, "assertion failed: %.200s", text)
	}})
}
