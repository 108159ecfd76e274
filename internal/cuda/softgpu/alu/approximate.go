package alu

import (
	"math"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

var approximations = map[ir.Op]func(float64) float64{
	ir.OpEx2:   math.Exp2,
	ir.OpSin:   math.Sin,
	ir.OpCos:   math.Cos,
	ir.OpTanh:  math.Tanh,
	ir.OpRsqrt: func(x float64) float64 { return 1 / math.Sqrt(x) },
}

// lowerApproximate lowers the .approx instructions, more accurately than a GPU does.
func (l *lowerer) lowerApproximate(t ir.Type, v []Value) Value {
	switch f := approximations[l.op]; {
	case t == ir.F32 && l.op == ir.OpEx2:
		return l.Apply(makeUnaryFunc(exp2), v...)
	case t == ir.F32 && l.op == ir.OpLg2:
		return l.Apply(makeUnaryFunc(log2), v...)
	case f != nil:
		return l.applyInDouble(t, f, v[0])
	case l.op == ir.OpDiv:
		// The GPU multiplies by a reciprocal, which is zero for a huge divisor.
		v[1] = l.Apply(func(out []uint64, in [][]uint64) {
			forEach1(out, in, func(b uint64) uint64 {
				if magnitude := b & 0x7fffffff; bits32(0x1p126) < magnitude && magnitude < infinityBits(ir.F32) {
					return b&signMask(ir.F32) | infinityBits(ir.F32)
				}
				return b
			})
		}, v[1])
	}
	return l.lowerRounded(t, nearest, false, v)
}

// ex2 and lg2 dominate many image kernels and need only single precision, so they use a table and a short Taylor series.
const tableLength = 128

var powers, reciprocals, logarithms = func() (p, r, l [tableLength]float64) {
	for i := range tableLength {
		fraction := float64(i) / tableLength
		p[i], r[i], l[i] = math.Exp2(fraction), 1/(1+fraction), math.Log2(1+fraction)
	}
	return p, r, l
}()

func exp2(single uint64) uint64 {
	x := float64(f32(single))
	if !(math.Abs(x) < 1000) {
		return bits32(float32(math.Exp2(x)))
	}
	const shift = 1<<52/tableLength + 1023 // adding it leaves the exponent and the table's index in the low bits
	steps := bits64(x + shift)
	rest := (x - (f64(steps) - shift)) * math.Ln2
	return bits32(float32(f64(steps/tableLength<<52) * powers[steps%tableLength] * (1 + rest*(1+rest*(0.5+rest*(1.0/6))))))
}

func log2(single uint64) uint64 {
	x := float64(f32(single))
	if x == 0 {
		return signMask(ir.F32) | infinityBits(ir.F32)
	}
	if !(x > 0 && x <= math.MaxFloat32) {
		return bits32(float32(math.Log2(x)))
	}
	// The nearest entry, so that there is no cancellation around 1.
	steps := (bits64(x) + 1<<51/tableLength) / (1 << 52 / tableLength)
	exponent, entry := int64(steps/tableLength)-1023, steps%tableLength
	rest := f64(bits64(x)-uint64(exponent)<<52)*reciprocals[entry] - 1
	return bits32(float32(float64(exponent) + logarithms[entry] + rest*math.Log2E*(1+rest*(-0.5+rest*(1.0/3-rest*0.25)))))
}
