package machine

import (
	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
)

// atomicOperation returns the value that an atomic stores, or a reduction's next partial result.
type atomicOperation func(old, a, b uint64) uint64

// takeAtomicOperation takes the operation of an atom, red or redux, and returns it with its number of sources.
func (c *compiler) takeAtomicOperation(t ir.Type, space ir.Space) (atomicOperation, int) {
	name := c.modifiers.Take("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas")
	unusedBits := (64 - t.Width) & 63
	orderKey := func(a uint64) uint64 { return a<<unusedBits ^ boolToBit(t.Kind == ir.Signed)<<63 }
	selectValue := func(first bool, a, b uint64) uint64 { return b ^ (a^b)&-boolToBit(first) }
	if t.Kind == ir.Float {
		c.require(name == "add" && c.modifiers.Has("noftz") == (t.Width == 16))
		return func(old, a, _ uint64) uint64 { return alu.AtomicSum(t, old, a, space == ir.Shared) }, 1
	}
	switch name {
	case "add":
		return func(old, a, _ uint64) uint64 { return old + a }, 1
	case "min", "max":
		return func(old, a, _ uint64) uint64 {
			return selectValue((orderKey(old) < orderKey(a)) == (name == "min"), old, a)
		}, 1
	case "and":
		return func(old, a, _ uint64) uint64 { return old & a }, 1
	case "or":
		return func(old, a, _ uint64) uint64 { return old | a }, 1
	case "xor":
		return func(old, a, _ uint64) uint64 { return old ^ a }, 1
	case "inc":
		return func(old, a, _ uint64) uint64 { return selectValue(orderKey(old) >= orderKey(a), 0, old+1) }, 1
	case "dec":
		return func(old, a, _ uint64) uint64 { return selectValue(old == 0 || orderKey(old) > orderKey(a), a, old-1) }, 1
	case "cas":
		return func(old, a, b uint64) uint64 { return selectValue(orderKey(old) == orderKey(a), b, old) }, 2
	}
	c.require(name == "exch")
	return func(_, a, _ uint64) uint64 { return a }, 1
}

func (c *compiler) lowerAtomic(in *ir.Instruction) {
	result, t := c.newValue(), c.modifiers.TakeType()
	if in.Op == ir.OpAtom {
		result = c.lowerSingleResult(in)
	}
	r, address := c.lowerAddress(in.Address, t)
	combine, arity := c.takeAtomicOperation(t, r.space)
	if !c.require(len(in.Sources) == arity) {
		return
	}
	sources := append([]alu.Value{address}, c.lowerSources(in.Sources)...)
	c.emit(step{kind: access, in: sources, out: []alu.Value{result}, access: func(b *block, first int) {
		if r.space != ir.Shared {
			b.atomics.Lock()
			defer b.atomics.Unlock()
		}
		var w window
		for i, base := range b.in[0] {
			address := r.address(base)
			if !w.contains(address, uint64(r.size)) {
				if w, _ = b.openWindow(r, address, uint64(r.size), first+i, true); b.err != nil {
					return
				}
			}
			p := w.getBytes(address, first+i)
			old := readElement(p, r.size)
			writeElement(p, r.size, combine(old, b.in[1][i], b.in[arity][i]))
			b.out[0][i] = old
		}
	}})
}
