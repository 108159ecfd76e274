package alu

import (
	"math"
	"sync"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

func f32(a uint64) float32    { return math.Float32frombits(uint32(a)) }
func f64(a uint64) float64    { return math.Float64frombits(a) }
func bits32(x float32) uint64 { return uint64(math.Float32bits(x)) }
func bits64(x float64) uint64 { return math.Float64bits(x) }

// HalfTable returns the float32 value of every f16 bit pattern.
var HalfTable = sync.OnceValue(func() *[1 << 16]float32 {
	table := new([1 << 16]float32)
	for i := range table {
		table[i] = float16.Frombits(uint16(i)).Float32()
	}
	return table
})

// encodeHalf rounds to the nearest half, in one step, since converting through float32 would round twice.
func encodeHalf(x float64) uint64 {
	sign, magnitude := bits64(x)>>48&0x8000, bits64(x)&^(1<<63)
	const dropped, rebias = 52 - 10, (1023 - 15) << 52
	switch {
	case magnitude < rebias+1<<52: // adding 2^28 leaves the subnormal's bits in the low mantissa bits
		return sign | bits64(f64(magnitude)+1<<28)&0x7ff
	case math.IsNaN(x):
		return 0x7fff
	}
	return sign | min((magnitude-rebias+1<<(dropped-1)-1+magnitude>>dropped&1)>>dropped, 0x7c00)
}

func halfToDouble(out []uint64, in [][]uint64) {
	table := HalfTable()
	forEach1(out, in, func(a uint64) uint64 { return bits64(float64(table[uint16(a)])) })
}

func halfToSingle(out []uint64, in [][]uint64) {
	table := HalfTable()
	forEach1(out, in, func(a uint64) uint64 { return bits32(table[uint16(a)]) })
}

func singleToDouble(out []uint64, in [][]uint64) {
	forEach1(out, in, func(a uint64) uint64 { return bits64(float64(f32(a))) })
}

func doubleToSingle(out []uint64, in [][]uint64) {
	forEach1(out, in, func(a uint64) uint64 { return bits32(float32(f64(a))) })
}

func doubleToHalf(out []uint64, in [][]uint64) {
	forEach1(out, in, func(a uint64) uint64 { return encodeHalf(f64(a)) })
}

// SingleToHalf is the Func that rounds a float to the nearest half.
func SingleToHalf(out []uint64, in [][]uint64) {
	forEach1(out, in, func(a uint64) uint64 { return encodeHalf(float64(f32(a))) })
}

// widen converts a float of any width to a double.
func (l *lowerer) widen(t ir.Type, v Value) Value {
	switch t {
	case ir.F16:
		return l.Apply(halfToDouble, v)
	case ir.F32:
		return l.Apply(singleToDouble, v)
	}
	return v
}

// narrow converts a double to a float of any width.
func (l *lowerer) narrow(t ir.Type, r rounding, v Value) Value {
	var rounded Value
	switch t {
	case ir.F16:
		rounded = l.Apply(doubleToHalf, v)
	case ir.F32:
		rounded = l.Apply(doubleToSingle, v)
	default:
		return v
	}
	if r == nearest {
		return rounded
	}
	return l.Apply(makeTernaryFunc(func(bits, widened, exact uint64) uint64 {
		return r.adjust(bits, int64(exact) < 0, f64(widened)-f64(exact))
	}), rounded, l.widen(t, rounded), v)
}

func (l *lowerer) lowerConvert(to, from ir.Type) Value {
	if to.IsInteger() && from.IsInteger() {
		v := Extend(l, from, l.takeSource(0))
		if l.Has("sat") {
			return l.saturateInteger(from, to, v)
		}
		if to.Width > from.Width && (to.Kind == ir.Signed || from.Kind == ir.Unsigned) {
			return v
		}
		return Extend(l, to, v) // the register may be wider than the type
	}
	flush, saturate := l.Has("ftz"), l.Has("sat")
	source := func(i int) Value { return l.flushSubnormals(from, flush && from == ir.F32, l.takeSource(i)) }
	switch {
	case from.Packed || from.Kind != ir.Float && !from.IsInteger():
		return l.reject()
	case to.IsInteger():
		return l.convertToInteger(to, from, source(0))
	case to.Kind != ir.Float:
		return l.reject()
	}
	r, relu, scalar := takeTableEntry(&l.Modifiers, roundings), l.Has("relu"), withWidth(to, to.Width)
	one := func(i int) Value {
		v := l.flushSubnormals(scalar, flush && to == ir.F32, l.convertToFloat(scalar, from, r, source(i)))
		return l.clampResult(scalar, saturate, relu, v)
	}
	if to.Packed {
		return Pack(l, 16, one(1), one(0))
	}
	return one(0)
}

func (l *lowerer) convertToFloat(to, from ir.Type, r rounding, v Value) Value {
	if to == ir.F32 && from.Width == 32 && from.IsInteger() && r == nearest {
		return l.Apply(wordToSingle(from), v)
	}
	if from.IsInteger() {
		return l.narrow(to, r, l.integerToDouble(to, from, r, Extend(l, from, v)))
	}
	switch round := takeTableEntry(&l.Modifiers, integerRoundings); {
	case round != nil:
		return l.narrow(to, nearest, l.Apply(round, l.widen(from, v)))
	case to == from:
		return v
	case to == ir.F32 && from == ir.F16:
		return l.Apply(halfToSingle, v)
	case to == ir.F16 && from == ir.F32 && r == nearest:
		return l.Apply(SingleToHalf, v)
	}
	return l.narrow(to, r, l.widen(from, v))
}

// applyInDouble applies a function of doubles to a float of any width.
func (l *lowerer) applyInDouble(t ir.Type, f func(float64) float64, v Value) Value {
	return l.narrow(t, nearest, l.Apply(func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return bits64(f(f64(a))) })
	}, l.widen(t, v)))
}

//go:noinline
func wordToSingle(from ir.Type) Func {
	sign := signMask(from) * boolToBit(from.Kind == ir.Signed)
	return func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return bits32(float32(int64(uint64(uint32(a)) ^ sign - sign))) })
	}
}

func smallIntegerToDouble(out []uint64, in [][]uint64) {
	forEach1(out, in, func(a uint64) uint64 { return bits64(float64(int64(a))) })
}

func (l *lowerer) integerToDouble(to, from ir.Type, r rounding, v Value) Value {
	if from.Width < 64 {
		return l.Apply(smallIntegerToDouble, v)
	}
	if to != ir.F64 {
		r = toOdd
	}
	return l.Apply(makeUnaryFunc(func(a uint64) uint64 { return bits64(r.convertInteger(a, from.Kind == ir.Signed)) }), v)
}

func (l *lowerer) convertToInteger(to, from ir.Type, v Value) Value {
	round := takeTableEntry(&l.Modifiers, integerRoundings)
	if round == nil {
		return l.reject()
	}
	low, high := getRange(to)
	floor, ceiling := float64(low), float64(high)
	nanResult := extendBits(to, signMask(to)) * boolToBit(from == ir.F64 || to.Width == 64)
	return l.Apply(func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 {
			switch x := f64(a); {
			case x >= ceiling:
				return high
			case x >= 1<<63:
				return uint64(x)
			case x > floor:
				return uint64(int64(x))
			case x <= floor:
				return uint64(low)
			}
			return nanResult
		})
	}, l.Apply(round, l.widen(from, v)))
}

func (l *lowerer) lowerConvertAndPack() Value {
	to := l.TakeType()
	if !l.Has("sat") || l.TakeType() != ir.S32 || !to.IsInteger() || to.Width > 16 {
		return l.reject()
	}
	parts := []Value{l.takeSource(1), l.takeSource(0)}
	for i, v := range parts {
		parts[i] = l.saturateInteger(ir.S32, to, Extend(l, ir.S32, v))
	}
	if to.Width == 8 && l.TakeType() == ir.B32 {
		parts = append(parts, l.takeSource(2))
	}
	return Pack(l, to.Width, parts...)
}
