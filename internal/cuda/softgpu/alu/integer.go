package alu

import (
	"math/bits"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

// These produce the same low bits for every width and signedness.

func add(out []uint64, in [][]uint64) { forEach2(out, in, func(a, b uint64) uint64 { return a + b }) }
func sub(out []uint64, in [][]uint64) { forEach2(out, in, func(a, b uint64) uint64 { return a - b }) }
func mul(out []uint64, in [][]uint64) { forEach2(out, in, func(a, b uint64) uint64 { return a * b }) }
func mad(out []uint64, in [][]uint64) {
	forEach3(out, in, func(a, b, c uint64) uint64 { return a*b + c })
}

// Extend widens an integer to 64 bits.
func Extend(p Program, t ir.Type, v Value) Value {
	if t.Width == 64 {
		return v
	}
	mask, sign := valueMask(t), signMask(t)*boolToBit(t.Kind == ir.Signed)
	return p.Apply(func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return a&mask ^ sign - sign })
	}, v)
}

type integer interface {
	int16 | uint16 | int32 | uint32 | int64 | uint64
}

// typedFuncs are the loops that depend on an integer's width and sign.
type typedFuncs struct {
	binary  map[ir.Op]Func
	wide    Func
	compare func(relation) Func
}

var funcsByType = map[ir.Type]typedFuncs{
	ir.S16: makeTypedFuncs[int16](), ir.S32: makeTypedFuncs[int32](), ir.S64: makeTypedFuncs[int64](),
	ir.U16: makeTypedFuncs[uint16](), ir.U32: makeTypedFuncs[uint32](), ir.U64: makeTypedFuncs[uint64](),
}

//go:noinline
func makeTypedFuncs[T integer]() typedFuncs {
	divide := func(f func(a, b T) T) Func {
		return makeBinaryFunc(func(a, b uint64) uint64 {
			if T(b) == 0 {
				return ^uint64(0) // PTX leaves the result unspecified, and does not trap
			}
			return uint64(f(T(a), T(b)))
		})
	}
	return typedFuncs{
		binary: map[ir.Op]Func{
			ir.OpMin: func(out []uint64, in [][]uint64) {
				forEach2(out, in, func(a, b uint64) uint64 { return uint64(min(T(a), T(b))) })
			},
			ir.OpMax: func(out []uint64, in [][]uint64) {
				forEach2(out, in, func(a, b uint64) uint64 { return uint64(max(T(a), T(b))) })
			},
			ir.OpShr: func(out []uint64, in [][]uint64) {
				forEach2(out, in, func(a, n uint64) uint64 { return uint64(T(a) >> uint32(n)) })
			},
			ir.OpDiv: divide(func(a, b T) T { return a / b }),
			ir.OpRem: divide(func(a, b T) T { return a % b }),
		},
		wide: func(out []uint64, in [][]uint64) {
			forEach2(out, in, func(a, b uint64) uint64 { return uint64(T(a)) * uint64(T(b)) })
		},
		compare: compareIntegers[T],
	}
}

func (l *lowerer) lowerInteger(t ir.Type) Value {
	if t.Packed {
		return l.mapHalves(t, 2, func(t ir.Type, v []Value) Value {
			switch l.op {
			case ir.OpAdd:
				return l.Apply(add, v...)
			case ir.OpMin, ir.OpMax:
				return l.Apply(funcsByType[t].binary[l.op], v...)
			}
			return l.reject()
		})
	}
	funcs, found := funcsByType[t]
	if !found {
		return l.reject()
	}
	switch l.op {
	case ir.OpMin, ir.OpMax, ir.OpShr, ir.OpDiv, ir.OpRem:
		return l.Apply(funcs.binary[l.op], l.takeSources(2)...)
	case ir.OpAdd, ir.OpAddc, ir.OpSub, ir.OpSubc:
		return l.lowerSum(t, l.takeSource(0), l.takeSource(1))
	case ir.OpMul, ir.OpMul24:
		return l.lowerProduct(t)
	case ir.OpMad, ir.OpMadc, ir.OpMad24:
		if l.op == ir.OpMad && len(l.names) == 1 && l.Has("lo") {
			return l.Apply(mad, l.takeSources(3)...)
		}
		return l.lowerSum(t, l.lowerProduct(t), l.takeSource(2))
	case ir.OpNeg:
		return l.Apply(sub, l.Constant(0), l.takeSource(0))
	case ir.OpAbs:
		return l.Apply(funcs.binary[ir.OpMax], l.takeSource(0), l.Apply(sub, l.Constant(0), l.takeSource(0)))
	case ir.OpSad:
		high, low := l.Apply(funcs.binary[ir.OpMax], l.takeSources(2)...), l.Apply(funcs.binary[ir.OpMin], l.takeSources(2)...)
		return l.Apply(add, l.Apply(sub, high, low), l.takeSource(2))
	case ir.OpBfe:
		return l.Apply(extractField(t), l.takeSources(3)...)
	case ir.OpBfind:
		return l.Apply(findBit(t, l.Has("shiftamt")), l.takeSource(0))
	}
	return l.lowerPackedIntegers(t)
}

func (l *lowerer) lowerSum(t ir.Type, a, b Value) Value {
	subtract := l.op == ir.OpSub || l.op == ir.OpSubc
	f := add
	if subtract {
		f = sub
	}
	if t == ir.S32 && l.Has("sat") {
		return l.saturateInteger(t, ir.S32, l.Apply(f, Extend(l, t, a), Extend(l, t, b)))
	}
	result, carry := l.Apply(f, a, b), l.Constant(0)
	if l.op == ir.OpAddc || l.op == ir.OpSubc || l.op == ir.OpMadc {
		carry = l.Carry()
		result = l.Apply(f, result, carry)
	}
	if l.Has("cc") {
		l.Move(l.Carry(), l.Apply(makeCarryOut(t, subtract), a, b, carry))
	}
	return result
}

func makeCarryOut(t ir.Type, subtract bool) Func {
	return makeTernaryFunc(func(a, b, carry uint64) uint64 {
		if subtract {
			_, borrow := bits.Sub64(a&valueMask(t), b&valueMask(t), carry&1)
			return borrow
		}
		_, carry = bits.Add64(a|^valueMask(t), b&valueMask(t), carry&1)
		return carry
	})
}

func (l *lowerer) lowerProduct(t ir.Type) Value {
	a, b, part := l.takeSource(0), l.takeSource(1), l.Take("lo", "hi", "wide")
	shift := t.Width
	if l.op == ir.OpMul24 || l.op == ir.OpMad24 {
		narrow := ir.Type{Kind: t.Kind, Width: 24}
		a, b, shift = Extend(l, narrow, a), Extend(l, narrow, b), 16
	}
	switch {
	case part == "lo":
		return l.Apply(mul, a, b)
	case part == "wide" && t.Width < 64:
		return l.Apply(funcsByType[t].wide, a, b)
	case part != "hi":
		return l.reject()
	case t.Width < 64:
		return Unpack(l, shift, l.Apply(funcsByType[t].wide, a, b), 1)
	}
	return l.Apply(makeBinaryFunc(func(a, b uint64) uint64 {
		high, _ := bits.Mul64(a, b)
		if t.Kind == ir.Signed {
			high -= a>>63*b + b>>63*a
		}
		return high
	}), a, b)
}

// saturateInteger clamps a value, already extended from its type, to the range of another.
func (l *lowerer) saturateInteger(from, to ir.Type, v Value) Value {
	if from.Kind == ir.Signed {
		return l.Apply(makeUnaryFunc(func(a uint64) uint64 { return clampToRange(to, int64(a)) }), v)
	}
	_, high := getRange(to)
	return l.applyWithConstant(funcsByType[ir.U64].binary[ir.OpMin], v, high)
}
