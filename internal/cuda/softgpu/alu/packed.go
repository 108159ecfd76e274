package alu

import "github.com/glcuda/glcuda/internal/compiler/ir"

// extractElement returns one of the integers of type t that are packed in word.
func extractElement(t ir.Type, word uint64, index uint) int64 {
	return int64(extendBits(t, word>>(index*t.Width)))
}

// videoOp is a SIMD video instruction on count elements.
type videoOp struct {
	count   uint
	combine func(a, b int64) int64
}

var videoOps = func() map[ir.Op]videoOp {
	table := map[ir.Op]videoOp{}
	for ops, combine := range map[[2]ir.Op]func(a, b int64) int64{
		{ir.OpVadd2, ir.OpVadd4}:         func(a, b int64) int64 { return a + b },
		{ir.OpVsub2, ir.OpVsub4}:         func(a, b int64) int64 { return a - b },
		{ir.OpVavrg2, ir.OpVavrg4}:       func(a, b int64) int64 { return (a + b + int64(boolToBit(a+b >= 0))) >> 1 },
		{ir.OpVabsdiff2, ir.OpVabsdiff4}: func(a, b int64) int64 { return max(a-b, b-a) },
		{ir.OpVmin2, ir.OpVmin4}:         func(a, b int64) int64 { return min(a, b) },
		{ir.OpVmax2, ir.OpVmax4}:         func(a, b int64) int64 { return max(a, b) },
	} {
		table[ops[0]], table[ops[1]] = videoOp{2, combine}, videoOp{4, combine}
	}
	return table
}()

// lowerPackedIntegers lowers the instructions that interpret a word as two or four integers.
func (l *lowerer) lowerPackedIntegers(first ir.Type) Value {
	second := l.TakeType()
	if first.Width != 32 || second.Width != 32 {
		return l.reject()
	}
	switch l.op {
	case ir.OpDp4a:
		return l.lowerDotProduct(withWidth(first, 8), withWidth(second, 8), 0)
	case ir.OpDp2a:
		half := l.Take("lo", "hi")
		if half == "" {
			return l.reject()
		}
		return l.lowerDotProduct(withWidth(first, 16), withWidth(second, 8), 2*uint(boolToBit(half == "hi")))
	case ir.OpVset2, ir.OpVset4:
		r, count := l.takeRelation(), uint(2<<boolToBit(l.op == ir.OpVset4))
		return l.lowerVideo(count, ir.U32, first, second, func(a, b int64) int64 { return int64(evaluateRelation(r, a, b)) })
	}
	if op, found := videoOps[l.op]; found {
		return l.lowerVideo(op.count, first, second, l.TakeType(), op.combine)
	}
	return l.reject()
}

func (l *lowerer) lowerDotProduct(left, right ir.Type, skip uint) Value {
	count := 32 / left.Width
	return l.Apply(makeTernaryFunc(func(a, b, sum uint64) uint64 {
		for i := range count {
			sum += uint64(extractElement(left, a, i) * extractElement(right, b, i+skip))
		}
		return sum
	}), l.takeSources(3)...)
}

func (l *lowerer) lowerVideo(count uint, result, left, right ir.Type, f func(a, b int64) int64) Value {
	result, left, right = withWidth(result, 32/count), withWidth(left, 32/count), withWidth(right, 32/count)
	mode := l.Take("sat", "add")
	saturate, accumulate := mode == "sat", mode == "add"
	return l.Apply(makeTernaryFunc(func(a, b, sum uint64) (packed uint64) {
		for i := range count {
			n := f(extractElement(left, a, i), extractElement(right, b, i))
			if sum += uint64(n); saturate {
				n = int64(clampToRange(result, n))
			}
			packed |= uint64(n) & valueMask(result) << (i * result.Width)
		}
		if accumulate {
			return sum
		}
		return packed
	}), l.takeSources(3)...)
}
