package machine

import (
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
)

// takeMemoryOrder takes the modifiers that order an access, and reports whether there were any.
func (c *compiler) takeMemoryOrder() bool {
	c.modifiers.Take("cta", "gpu", "sys")
	return c.modifiers.Take("volatile", "relaxed", "acquire", "release", "acq_rel") != ""
}

// takeCacheHints takes the modifiers of a load or store that affect only a GPU's speed.
func (c *compiler) takeCacheHints() {
	c.modifiers.Take("ca", "cg", "cs", "lu", "cv", "wb", "wt")
	c.modifiers.Has("nc")
	c.modifiers.TakeFunc(func(name string) bool { return strings.HasPrefix(name, "L1::") })
	c.modifiers.Take("L2::64B", "L2::128B", "L2::256B")
}

// checkVector returns elements if their count matches the .v2 or .v4 modifier, which it takes.
func (c *compiler) checkVector(elements []ir.Operand) []ir.Operand {
	count := 1
	if v := c.modifiers.Take("v2", "v4"); v != "" {
		count = int(v[1] - '0')
	}
	if !c.require(len(elements) == count && c.current.ResultForm != ir.PairResult) {
		return nil
	}
	return elements
}

// takeData returns the operands that a load writes, or that a store reads.
func (c *compiler) takeData(in *ir.Instruction, store bool) []ir.Operand {
	switch c.takeCacheHints(); {
	case !c.require(len(in.Sources) == int(boolToBit(store))):
		return nil
	case store:
		return c.checkVector(in.Sources[0].Flatten())
	}
	return c.checkVector(in.Results)
}

// lowerAddress takes the state space and memory order, and lowers the address's base.
func (c *compiler) lowerAddress(address *ir.Address, t ir.Type) (*memoryAccess, alu.Value) {
	r := &memoryAccess{space: c.modifiers.TakeSpace(), offset: uint64(address.Offset), size: t.Bytes()}
	r.ordered = c.takeMemoryOrder() && r.space != ir.Shared
	c.require(address.Coordinates == nil && r.size > 0)
	return r, c.lowerSource(address.Base)
}

func (c *compiler) lowerLoadOrStore(in *ir.Instruction) {
	data, t := c.takeData(in, in.Op == ir.OpSt), c.modifiers.TakeType()
	r, base := c.lowerAddress(in.Address, t)
	if in.Op == ir.OpSt {
		c.emitTransfer(r, true, base, c.lowerSources(data))
		return
	}
	if v := in.Address.Base.Variable; r.space == ir.Param && v != nil && v.Space == ir.Param {
		c.emitArgumentLoad(r, c.addresses[v]+r.offset, c.lowerResults(data))
	} else {
		c.emitTransfer(r, false, base, c.lowerResults(data))
	}
	if t.Kind == ir.Signed {
		for _, v := range c.lowerResults(data) {
			c.Move(v, alu.Extend(c, t, v))
		}
	}
}

func (c *compiler) emitTransfer(r *memoryAccess, store bool, address alu.Value, values []alu.Value) {
	if store {
		c.emit(step{kind: access, in: append([]alu.Value{address}, values...), access: func(b *block, first int) {
			r.transfer(b, first, b.in[1:], true)
		}})
		return
	}
	c.emit(step{kind: access, in: []alu.Value{address}, out: values, access: func(b *block, first int) {
		r.transfer(b, first, b.out, false)
	}})
}

// emitArgumentLoad reads a kernel's argument once for all threads.
func (c *compiler) emitArgumentLoad(r *memoryAccess, address uint64, results []alu.Value) {
	c.emit(step{kind: access, out: results, access: func(b *block, first int) {
		if w, ok := b.openWindow(r, address, uint64(r.size*len(b.out)), first, false); ok {
			for k, row := range b.out {
				fill(row, readElement(w.getBytes(address, first)[k*r.size:], r.size))
			}
		}
	}})
}

// lowerAddressSpace lowers cvta and isspacep. An address has the same value in its own state space and in the generic one.
func (c *compiler) lowerAddressSpace(in *ir.Instruction) {
	space := c.modifiers.TakeSpace()
	if !c.require(len(in.Sources) == 1 && space != ir.Generic) {
		return
	}
	result, address := c.lowerSingleResult(in), c.lowerSource(in.Sources[0])
	if in.Op == ir.OpCvta {
		c.modifiers.Has("to")
		c.Move(result, alu.Extend(c, c.modifiers.TakeType(), address))
		return
	}
	c.emit(step{kind: access, in: []alu.Value{address}, out: []alu.Value{result}, access: func(b *block, _ int) {
		for i, address := range b.in[0] {
			found := ir.Global
			if index := address >> segmentBits; index < uint64(len(b.kernel.segments)) {
				found, _ = b.openSegment(index)
			}
			b.out[0][i] = boolToBit(found == space)
		}
	}})
}

func boolToBit(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}
