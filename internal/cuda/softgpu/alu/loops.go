package alu

import (
	"math"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

// The loops of float arithmetic, rounded to nearest.

var singleFuncs = map[ir.Op]Func{
	ir.OpAdd: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return bits32(f32(a) + f32(b)) })
	},
	ir.OpSub: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return bits32(f32(a) - f32(b)) })
	},
	ir.OpMul: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return bits32(f32(a) * f32(b)) })
	},
	ir.OpDiv: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return bits32(f32(a) / f32(b)) })
	},
	ir.OpSqrt: func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return bits32(float32(math.Sqrt(float64(f32(a))))) })
	},
	ir.OpFma: singleFMA,
}

// roundsTwice reports whether a rounded double could narrow to another float than its exact value would:
// when it lies halfway between two floats, or among the subnormals.
func roundsTwice(x float64) bool { return bits64(x)<<35 == 1<<63 || bits64(x)<<1-1 < (1023-126)<<53 }

// computeFMAInDouble works in doubles, and returns the index of the first sum that could round twice.
func computeFMAInDouble(out, a, b, c []uint64) int {
	a, b, c = a[:len(out)], b[:len(out)], c[:len(out)]
	for i := range out {
		sum := float64(f32(a[i]))*float64(f32(b[i])) + float64(f32(c[i]))
		if roundsTwice(sum) {
			return i
		}
		out[i] = bits32(float32(sum))
	}
	return len(out)
}

func exactFMA(x, y, z float32) float64 {
	return nearest.computeNarrowFMA(float64(x), float64(y), float64(z))
}

// narrowFlushing rounds to a float, or to zero if at full precision the result would be subnormal.
func narrowFlushing(x float64) uint64 {
	if math.Abs(x) < 0x1p-126-0x1p-151 {
		return bits64(x) >> 63 << 31
	}
	return bits32(float32(x))
}

func singleFMA(out []uint64, in [][]uint64) {
	a, b, c := in[0], in[1], in[2]
	for i := 0; i < len(out); i++ {
		if i += computeFMAInDouble(out[i:], a[i:], b[i:], c[i:]); i < len(out) {
			out[i] = bits32(float32(exactFMA(f32(a[i]), f32(b[i]), f32(c[i]))))
		}
	}
}

func flushingFMA(out []uint64, in [][]uint64) {
	forEach3(out, in, func(a, b, c uint64) uint64 {
		if sum := float64(ftz(a))*float64(ftz(b)) + float64(ftz(c)); !roundsTwice(sum) {
			return bits32(float32(sum))
		}
		return narrowFlushing(exactFMA(ftz(a), ftz(b), ftz(c)))
	})
}

// flushingMinMax is min, or with all of maxMask's bits set max. Flushing is monotonic, so it is applied to the result.
func flushingMinMax(out []uint64, in [][]uint64, maxMask int32) {
	forEach2(out, in, func(a, b uint64) uint64 {
		x, y := int32(a), int32(b)
		swap := x&y>>31 ^ maxMask // two negative floats are in the opposite order to their bits
		result := uint64(min(x^swap, y^swap) ^ swap)
		if uint32(x)<<1 > 0xff000000 {
			result = b
		}
		if uint32(y)<<1 > 0xff000000 {
			result = a
		}
		return flushSingle(result)
	})
}

var doubleFuncs = map[ir.Op]Func{
	ir.OpAdd: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return bits64(f64(a) + f64(b)) })
	},
	ir.OpSub: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return bits64(f64(a) - f64(b)) })
	},
	ir.OpMul: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return bits64(f64(a) * f64(b)) })
	},
	ir.OpDiv: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return bits64(f64(a) / f64(b)) })
	},
	ir.OpSqrt: func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return bits64(math.Sqrt(f64(a))) })
	},
	ir.OpFma: func(out []uint64, in [][]uint64) {
		forEach3(out, in, func(a, b, c uint64) uint64 { return bits64(math.FMA(f64(a), f64(b), f64(c))) })
	},
}

// flushingSingleFuncs are the most common .ftz instructions, each in one step. The others flush in separate steps.
var flushingSingleFuncs = map[ir.Op]Func{
	ir.OpAdd: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return flushSingle(bits32(ftz(a) + ftz(b))) })
	},
	ir.OpSub: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return flushSingle(bits32(ftz(a) - ftz(b))) })
	},
	ir.OpMul: func(out []uint64, in [][]uint64) {
		forEach2(out, in, func(a, b uint64) uint64 { return narrowFlushing(float64(ftz(a)) * float64(ftz(b))) })
	},
	ir.OpFma: flushingFMA,
	ir.OpMin: func(out []uint64, in [][]uint64) { flushingMinMax(out, in, 0) },
	ir.OpMax: func(out []uint64, in [][]uint64) { flushingMinMax(out, in, -1) },
	ir.OpAbs: func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return flushSingle(a &^ (1 << 31)) })
	},
	ir.OpNeg: func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return flushSingle(a ^ 1<<31) })
	},
	ir.OpEx2: func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return flushSingle(exp2(a)) })
	},
	ir.OpLg2: func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return log2(flushSingle(a)) })
	},
}
