package alu

import "github.com/glcuda/glcuda/internal/compiler/ir"

// mapHalves applies f to the first n sources, or for a packed type to their low and then their high halves.
func (l *lowerer) mapHalves(t ir.Type, n int, f func(ir.Type, []Value) Value) Value {
	if !t.Packed {
		return f(t, l.takeSources(n))
	}
	before := l.Modifiers
	low := f(withWidth(t, 16), l.takeSources(n))
	l.Modifiers = before
	high := l.takeSources(n)
	for i, v := range high {
		high[i] = Unpack(l, 16, v, 1)
	}
	return Pack(l, 16, low, f(withWidth(t, 16), high))
}

// flushSubnormals replaces subnormals with zeros of the same sign, if enabled.
func (l *lowerer) flushSubnormals(t ir.Type, enabled bool, v Value) Value {
	if !enabled {
		return v
	}
	exponent, sign := infinityBits(t), signMask(t)
	return l.Apply(func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return flushSubnormal(a, exponent, sign) })
	}, v)
}

// clampResult applies .sat (0 to 1, and NaN to 0) or .relu (at least 0, and NaN stays), if enabled.
func (l *lowerer) clampResult(t ir.Type, saturate, relu bool, v Value) Value {
	mask, infinity, one := valueMask(t), infinityBits(t), oneBits(t)
	switch {
	case saturate:
		return l.Apply(func(out []uint64, in [][]uint64) {
			forEach1(out, in, func(a uint64) uint64 { return min(a&mask, one) & -boolToBit(a&mask <= infinity) })
		}, v)
	case relu:
		return l.Apply(makeUnaryFunc(func(a uint64) uint64 { return a & -boolToBit(a&signMask(t) == 0 || a&(mask>>1) > infinity) }), v)
	}
	return v
}

func (l *lowerer) lowerFloat(t ir.Type) Value {
	arity := 1
	switch l.op {
	case ir.OpTestp:
		return l.lowerTestp(t)
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpDiv, ir.OpMin, ir.OpMax, ir.OpCopysign:
		arity = 2
	case ir.OpFma, ir.OpMad:
		arity = 3
	}
	flush, saturate, relu := l.Has("ftz"), l.Has("sat"), l.Has("relu")
	if f := flushingSingleFuncs[l.op]; f != nil && t == ir.F32 && flush && l.takeIfLast("rn", "approx") {
		return l.clampResult(t, saturate, relu, l.Apply(f, l.takeSources(arity)...))
	}
	return l.mapHalves(t, arity, func(t ir.Type, v []Value) Value {
		for i := range v {
			v[i] = l.flushSubnormals(t, flush, v[i])
		}
		return l.clampResult(t, saturate, relu, l.flushSubnormals(t, flush, l.lowerScalarFloat(t, flush, v)))
	})
}

func (l *lowerer) lowerScalarFloat(t ir.Type, flush bool, v []Value) Value {
	switch l.op {
	case ir.OpAbs:
		return l.applyWithConstant(and, v[0], signMask(t)-1)
	case ir.OpNeg:
		return l.applyWithConstant(xor, v[0], signMask(t))
	case ir.OpCopysign:
		return l.Apply(or, l.applyWithConstant(and, v[0], signMask(t)), l.applyWithConstant(and, v[1], signMask(t)-1))
	case ir.OpMin, ir.OpMax:
		return l.Apply(makeMinMax(t, l.op == ir.OpMax, l.Has("NaN")), v...)
	}
	if l.Has("approx") {
		return l.lowerApproximate(t, v)
	}
	if l.op == ir.OpDiv {
		l.Has("full")
	}
	return l.lowerRounded(t, takeTableEntry(&l.Modifiers, roundings), flush, v)
}

// makeMinMax is min or max. It compares the bits, which puts -0 below +0.
//
//go:noinline
func makeMinMax(t ir.Type, larger, keepNaN bool) Func {
	unusedBits, maxMask := 64-t.Width, -boolToBit(larger)
	infinity := infinityBits(t) << (unusedBits + 1)
	return func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 {
			x, y := a<<(unusedBits&63), b<<(unusedBits&63)
			if max(x<<1, y<<1) > infinity {
				if (x<<1 > infinity) == keepNaN {
					return a
				}
				return b
			}
			// Two negative floats are in the opposite order to their bits.
			return b ^ (a^b)&(-boolToBit(int64(x) < int64(y))^uint64(int64(x&y)>>63)^maxMask)
		})
	}
}

func (l *lowerer) lowerTestp(t ir.Type) Value {
	infinity := infinityBits(t)
	smallest := infinity & -infinity
	// PTX counts zero as normal.
	test := takeTableEntry(&l.Modifiers, map[string]func(magnitude uint64) bool{
		"finite":     func(m uint64) bool { return m < infinity },
		"infinite":   func(m uint64) bool { return m == infinity },
		"number":     func(m uint64) bool { return m <= infinity },
		"notanumber": func(m uint64) bool { return m > infinity },
		"normal":     func(m uint64) bool { return m == 0 || smallest <= m && m < infinity },
		"subnormal":  func(m uint64) bool { return 0 < m && m < smallest },
	})
	if test == nil {
		return l.reject()
	}
	return l.Apply(makeUnaryFunc(func(a uint64) uint64 { return boolToBit(test(a & (signMask(t) - 1))) }), l.takeSource(0))
}

// lowerRounded lowers the operations whose result IEEE 754 fixes.
func (l *lowerer) lowerRounded(t ir.Type, r rounding, flush bool, v []Value) Value {
	op := l.op
	switch op {
	case ir.OpMad:
		op = ir.OpFma
	case ir.OpRcp:
		op, v = ir.OpDiv, []Value{l.Constant(oneBits(t)), v[0]}
	}
	switch {
	case singleFuncs[op] == nil:
		return l.reject()
	case t == ir.F32 && r == nearest && !flush:
		return l.Apply(singleFuncs[op], v...)
	}
	for i := range v {
		v[i] = l.widen(t, v[i])
	}
	// A double has so many more bits than a half or a float that only their sums can round twice.
	var result Value
	switch sum := op == ir.OpAdd || op == ir.OpSub || op == ir.OpFma; {
	case t == ir.F32 && sum || t == ir.F64 && r != nearest:
		result = l.lowerDirectedRounding(t, r, op, v)
	default:
		result = l.Apply(doubleFuncs[op], v...)
	}
	if !flush {
		return l.narrow(t, r, result)
	}
	// A GPU flushes a result that is subnormal after rounding to full precision. Rounding twice the result detects that case.
	smallest := infinityBits(t) & -infinityBits(t)
	return l.Apply(makeBinaryFunc(func(a, twice uint64) uint64 {
		return a & (signMask(t) | -boolToBit(twice&infinityBits(t) > smallest))
	}), l.narrow(t, r, result), l.narrow(t, r, l.Apply(doubleFuncs[ir.OpAdd], result, result)))
}

func (l *lowerer) lowerDirectedRounding(t ir.Type, r rounding, op ir.Op, v []Value) Value {
	switch op {
	case ir.OpDiv:
		return l.Apply(makeBinaryFunc(func(a, b uint64) uint64 { return bits64(r.divideDoubles(f64(a), f64(b))) }), v...)
	case ir.OpSqrt:
		return l.applyInDouble(ir.F64, r.sqrtDouble, v[0])
	case ir.OpAdd:
		v = []Value{v[1], l.Constant(bits64(1)), v[0]}
	case ir.OpSub:
		v = []Value{v[1], l.Constant(bits64(-1)), v[0]}
	case ir.OpMul: // adds the zero that preserves the sign of the product
		v = append(v, l.Constant(boolToBit(r != down)<<63))
	}
	fma := r.computeNarrowFMA
	if t == ir.F64 {
		fma = r.computeDoubleFMA
	}
	return l.Apply(makeTernaryFunc(func(a, b, c uint64) uint64 { return bits64(fma(f64(a), f64(b), f64(c))) }), v...)
}

// AtomicSum adds two floats as atom.add does, which flushes f32 subnormals except in shared memory.
func AtomicSum(t ir.Type, a, b uint64, shared bool) uint64 {
	switch t {
	case ir.F16x2:
		return AtomicSum(ir.F16, a, b, shared) | AtomicSum(ir.F16, a>>16, b>>16, shared)<<16
	case ir.F16:
		return encodeHalf(float64(HalfTable()[uint16(a)]) + float64(HalfTable()[uint16(b)]))
	case ir.F32:
		if shared {
			return bits32(f32(a) + f32(b))
		}
		return flushSingle(bits32(ftz(a) + ftz(b)))
	}
	return bits64(f64(a) + f64(b))
}

func flushSubnormal(a, exponent, sign uint64) uint64 {
	if a&exponent == 0 {
		return a & sign
	}
	return a
}

func flushSingle(a uint64) uint64 { return flushSubnormal(a, 0x7f800000, 1<<31) }

func ftz(a uint64) float32 { return f32(flushSingle(a)) }
