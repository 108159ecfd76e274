package alu

import (
	"math"
	"math/big"
)

type rounding uint8

const (
	nearest rounding = iota
	towardZero
	down
	up
	// toOdd marks an inexact result in its last bit, so that a second rounding to a narrower type is correct.
	toOdd
)

var roundings = map[string]rounding{"rn": nearest, "rz": towardZero, "rm": down, "rp": up}

// integerRoundings round doubles to integral values.
var integerRoundings = map[string]Func{
	"rni": func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return bits64(math.RoundToEven(f64(a))) })
	},
	"rzi": func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return bits64(math.Trunc(f64(a))) })
	},
	"rmi": func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return bits64(math.Floor(f64(a))) })
	},
	"rpi": func(out []uint64, in [][]uint64) {
		forEach1(out, in, func(a uint64) uint64 { return bits64(math.Ceil(f64(a))) })
	},
}

// adjust converts the bits of a float that was rounded to nearest to those for rounding r.
// residual is the rounded value minus the exact one, and only its sign matters.
func (r rounding) adjust(bits uint64, negative bool, residual float64) uint64 {
	if r == nearest || residual == 0 || math.IsNaN(residual) {
		return bits
	}
	tooLarge := (residual > 0) != negative
	away := r == up && !negative || r == down && negative
	if r == toOdd {
		away = tooLarge == (bits&1 == 1)
	}
	return bits + boolToBit(away && !tooLarge) - boolToBit(!away && tooLarge)
}

func (r rounding) adjustDouble(x, residual float64) float64 {
	return f64(r.adjust(bits64(x), math.Signbit(x), residual))
}

// getSignedZeroSum returns a zero sum with the sign that rounding r requires.
func (r rounding) getSignedZeroSum(x, y, z float64) float64 {
	if r == down {
		return -math.FMA(-x, y, -z)
	}
	return math.FMA(x, y, z)
}

// computeNarrowFMA is x·y + z for floats and halves, whose product a double holds exactly.
// The result is ready to be narrowed with this rounding.
func (r rounding) computeNarrowFMA(x, y, z float64) float64 {
	product := x * y
	sum := product + z
	if sum == 0 {
		return r.getSignedZeroSum(x, y, z)
	}
	added := sum - product
	return toOdd.adjustDouble(sum, (sum-added-product)+(added-z))
}

// computeDoubleFMA is x·y + z with a directed rounding.
func (r rounding) computeDoubleFMA(x, y, z float64) float64 {
	sum := math.FMA(x, y, z)
	residual := computeResidualSign(sum, x, y, z)
	if sum == 0 && residual == 0 {
		return r.getSignedZeroSum(x, y, z)
	}
	return r.adjustDouble(sum, residual)
}

// divideDoubles is x / y with a directed rounding.
func (r rounding) divideDoubles(x, y float64) float64 {
	q := x / y
	if math.IsInf(q, 0) && y != 0 && !math.IsInf(x, 0) {
		return r.adjustDouble(q, q)
	}
	return r.adjustDouble(q, -computeResidualSign(x, q, y, 0)*math.Copysign(1, y))
}

// sqrtDouble is √x with a directed rounding.
func (r rounding) sqrtDouble(x float64) float64 {
	root := math.Sqrt(x)
	return r.adjustDouble(root, -computeResidualSign(x, root, root, 0))
}

// computeResidualSign is the sign of w − (x·y + z), or 0 if any of x, y and z is not finite.
func computeResidualSign(w, x, y, z float64) float64 {
	if math.IsNaN(x*0+y*0+z*0) || math.IsNaN(w) {
		return 0
	}
	const span = 4400 // bits from the largest product of two doubles to the smallest
	exact := new(big.Float).SetPrec(span).Mul(big.NewFloat(x), big.NewFloat(y))
	return float64(big.NewFloat(w).Cmp(exact.Add(exact, big.NewFloat(z))))
}

// convertInteger converts an integer of any 64-bit magnitude.
func (r rounding) convertInteger(n uint64, signed bool) float64 {
	high := float64(n>>32) * (1 << 32)
	if signed {
		high = float64(int64(n)>>32) * (1 << 32)
	}
	low := float64(uint32(n))
	sum := high + low
	return r.adjustDouble(sum, sum-high-low)
}
