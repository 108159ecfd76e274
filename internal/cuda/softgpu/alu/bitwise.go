package alu

import (
	"math/bits"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

func and(out []uint64, in [][]uint64) { forEach2(out, in, func(a, b uint64) uint64 { return a & b }) }
func or(out []uint64, in [][]uint64)  { forEach2(out, in, func(a, b uint64) uint64 { return a | b }) }
func xor(out []uint64, in [][]uint64) { forEach2(out, in, func(a, b uint64) uint64 { return a ^ b }) }

// Not is the Func that inverts every bit.
func Not(out []uint64, in [][]uint64) { forEach1(out, in, func(a uint64) uint64 { return ^a }) }

var logicFuncs = map[string]Func{"and": and, "or": or, "xor": xor}

func shiftLeft(out []uint64, in [][]uint64) {
	forEach2(out, in, func(a, n uint64) uint64 { return a << uint32(n) })
}

// Pack concatenates values of the given width, with the first in the low bits.
func Pack(p Program, width uint, parts ...Value) Value {
	packed := parts[0]
	for i, part := range parts[1:] {
		filled := uint(i+1) * width & 63
		packed = p.Apply(func(out []uint64, in [][]uint64) {
			forEach2(out, in, func(low, high uint64) uint64 { return low&(1<<(filled&63)-1) | high<<(filled&63) })
		}, packed, part)
	}
	return packed
}

// Unpack returns one of the values that Pack concatenated.
func Unpack(p Program, width uint, packed Value, index int) Value {
	if index == 0 {
		return packed
	}
	shift := width * uint(index)
	return p.Apply(func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return a >> (shift & 63) })
	}, packed)
}

func (l *lowerer) lowerBitwise(t ir.Type) Value {
	switch l.op {
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return l.Apply(logicFuncs[l.op.String()], l.takeSources(2)...)
	case ir.OpNot:
		return l.Apply(Not, l.takeSource(0))
	case ir.OpShl:
		return l.Apply(shiftLeft, l.takeSources(2)...)
	case ir.OpShr:
		return l.lowerInteger(ir.Type{Kind: ir.Unsigned, Width: t.Width})
	case ir.OpPopc:
		return l.Apply(makeUnaryFunc(func(a uint64) uint64 { return uint64(bits.OnesCount64(a & valueMask(t))) }), l.takeSource(0))
	case ir.OpClz:
		return l.Apply(makeUnaryFunc(func(a uint64) uint64 { return uint64(int(t.Width) - bits.Len64(a&valueMask(t))) }), l.takeSource(0))
	case ir.OpBrev:
		return l.Apply(makeUnaryFunc(func(a uint64) uint64 { return bits.Reverse64(a) >> (64 - t.Width) }), l.takeSource(0))
	case ir.OpBfi:
		return l.Apply(makeTernaryFunc(insertField), l.takeSource(0), l.takeSource(1), Pack(l, 8, l.takeSource(2), l.takeSource(3)))
	}
	switch {
	case t != ir.B32:
	case l.op == ir.OpPrmt:
		return l.Apply(permuteBytes, l.takeSources(3)...)
	case l.op == ir.OpLop3:
		return l.Apply(applyTruthTable, l.takeSources(4)...)
	case l.op == ir.OpFns:
		return l.Apply(makeTernaryFunc(findNthBit), l.takeSources(3)...)
	case l.op == ir.OpShf:
		return l.lowerFunnelShift()
	}
	return l.reject()
}

func insertField(field, base, positionAndLength uint64) uint64 {
	position, length := uint8(positionAndLength), uint8(positionAndLength>>8)
	mask := (uint64(1)<<length - 1) << position
	return base&^mask | field<<position&mask
}

func extractField(t ir.Type) Func {
	return makeTernaryFunc(func(a, position, length uint64) uint64 {
		field := ir.Type{Kind: t.Kind, Width: min(uint(uint8(length)), 64)}
		switch {
		case field.Width == 0:
			return 0
		case t.Kind == ir.Signed:
			return extendBits(field, uint64(int64(extendBits(t, a))>>uint8(position)))
		}
		return extendBits(field, extendBits(t, a)>>uint8(position))
	})
}

func findBit(t ir.Type, asShift bool) Func {
	return makeUnaryFunc(func(a uint64) uint64 {
		if a = extendBits(t, a); t.Kind == ir.Signed && int64(a) < 0 {
			a = ^a
		}
		if asShift && a != 0 {
			return uint64(int(t.Width) - bits.Len64(a))
		}
		return uint64(bits.Len64(a) - 1)
	})
}

// findNthBit counts set bits from base, upward or for a negative n downward.
func findNthBit(mask, base, n uint64) uint64 {
	step, remaining := 1, int(int32(n))
	switch {
	case remaining == 0:
		mask, remaining = mask&(1<<uint32(base)), 1
	case remaining < 0:
		step, remaining = -1, -remaining
	}
	for index := int(uint32(base)); 0 <= index && index < 32; index += step {
		if remaining -= int(mask >> index & 1); remaining == 0 {
			return uint64(index)
		}
	}
	return ^uint64(0)
}

func permuteBytes(out []uint64, in [][]uint64) {
	forEach3(out, in, func(a, b, selectors uint64) uint64 {
		sourceBytes := uint64(uint32(a)) | b<<32
		selectBits := func(selector uint64) uint64 { // bit 3 replicates the byte's sign
			return uint64(uint8(int8(sourceBytes>>(selector&7*8)) >> (selector >> 3 & 1 * 7 & 7)))
		}
		return selectBits(selectors) | selectBits(selectors>>4)<<8 | selectBits(selectors>>8)<<16 | selectBits(selectors>>12)<<24
	})
}

func applyTruthTable(out []uint64, in [][]uint64) {
	var entries [8]uint64
	for i := range entries {
		entries[i] = -(in[3][0] >> i & 1)
	}
	selectBits := func(by, ifSet, ifClear uint64) uint64 { return ifClear ^ (ifSet^ifClear)&by }
	forEach3(out, in, func(a, b, c uint64) uint64 {
		return selectBits(a,
			selectBits(b, selectBits(c, entries[7], entries[6]), selectBits(c, entries[5], entries[4])),
			selectBits(b, selectBits(c, entries[3], entries[2]), selectBits(c, entries[1], entries[0])))
	})
}

func (l *lowerer) lowerFunnelShift() Value {
	direction, mode := l.Take("l", "r"), l.Take("clamp", "wrap")
	if direction == "" || mode == "" {
		return l.reject()
	}
	left, wrap := direction == "l", mode == "wrap"
	return l.Apply(makeTernaryFunc(func(low, high, n uint64) uint64 {
		if wrap {
			n &= 31
		}
		if n = uint64(min(uint32(n), 32)); left {
			n = 32 - n
		}
		return (uint64(uint32(low)) | high<<32) >> n
	}), l.takeSources(3)...)
}
