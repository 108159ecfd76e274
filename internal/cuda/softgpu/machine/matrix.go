package machine

import (
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// lowerMatrixMultiply lowers the tensor cores' product of 16×16 and 16×8 f16 matrices, added to a 16×8 f32 matrix.
func (c *compiler) lowerMatrixMultiply(in *ir.Instruction) {
	for _, name := range [...]string{"sync", "aligned", "m16n8k16", "row", "col"} {
		c.require(c.modifiers.Has(name))
	}
	for _, t := range [...]ir.Type{ir.F32, ir.F16, ir.F16, ir.F32} {
		c.require(c.modifiers.TakeType() == t)
	}
	hasLength := func(o ir.Operand, n int) bool { return len(o.Elements) == n }
	if !c.require(len(in.Results) == 4 && slices.EqualFunc(in.Sources, []int{4, 2, 4}, hasLength)) {
		return
	}
	sources := c.lowerSources(slices.Concat(in.Sources[0].Elements, in.Sources[1].Elements, in.Sources[2].Elements))
	c.emitWarpCollective(multiplyAdd, true, c.lowerResults(in.Results), append(sources, c.Constant(math.MaxUint32)))
}

// multiplyAdd reads each lane's fragments as the PTX specification lays them out for m16n8k16.
func multiplyAdd(b *block, base int, _, members uint32) {
	var left [16][16]float64
	var right [8][16]float64 // by column
	unpack := func(to []float64, pair uint64) {
		to[0], to[1] = float64(float16.Frombits(uint16(pair)).Float32()), float64(float16.Frombits(uint16(pair>>16)).Float32())
	}
	if members != math.MaxUint32 {
		b.raiseFault(base, driver.IllegalInstruction, "mma requires all 32 lanes, but the member mask is %#x", members)
		return
	}
	for lane := range warpSize {
		group, first := lane/4, lane%4*2
		for i := range 4 {
			unpack(left[group+i%2*8][first+i/2*8:], b.in[i][base+lane])
		}
		for i := range 2 {
			unpack(right[group][first+i*8:], b.in[4+i][base+lane])
		}
	}
	for lane := range warpSize {
		for i := range 4 {
			row, column := &left[lane/4+i/2*8], &right[lane%4*2+i%2]
			sum := float64(math.Float32frombits(uint32(b.in[6+i][base+lane])))
			for k := range row {
				sum += row[k] * column[k]
			}
			b.exchanged[i][lane] = uint64(math.Float32bits(float32(sum)))
		}
	}
}
