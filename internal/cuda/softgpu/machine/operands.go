package machine

import (
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
)

// assignAddresses returns each shared and local variable a segment, and checks the kernel's memory against the limits.
func (c *compiler) assignAddresses(source *ir.Kernel, globalAddresses map[*ir.Variable]uint64) {
	if source.ParamBytes > maxArguments {
		c.failAt(source.Line, "%s has more than %d bytes of parameters", c.name, maxArguments)
	}
	c.segments = make([]segment, firstFreeSegment)
	c.segments[argumentSegment] = segment{space: ir.Param, size: source.ParamBytes}
	for _, v := range source.Params {
		c.addresses[v] = argumentSegment<<segmentBits + uint64(v.Offset)
	}
	for _, v := range source.Globals {
		c.addresses[v] = globalAddresses[v]
	}
	limits, indices := [...]int{ir.Shared: maxSharedBytes, ir.Local: maxLocalBytes}, map[segment]int{}
	for _, v := range slices.Concat(source.Shared, source.Local) {
		s := segment{v.Space, v.Offset, v.Size}
		index, found := indices[s]
		switch {
		case v.Extern && v.Space == ir.Shared:
			index = dynamicSharedSegment
		case v.Offset+v.Size > limits[v.Space]:
			c.failAt(v.Line, "%s needs more than %d bytes of %v memory", c.name, limits[v.Space], v.Space)
		case !found && len(c.segments) == maxSegments:
			c.failAt(v.Line, "%s has more than %d variables in memory", c.name, maxSegments)
		case !found:
			index = len(c.segments)
			indices[s], c.segments = index, append(c.segments, s)
		}
		c.addresses[v] = uint64(index) << segmentBits
	}
}

func getRegisterValue(r *ir.Register) alu.Value { return firstRegister + alu.Value(r.Index) }

func (c *compiler) lowerSource(o ir.Operand) alu.Value {
	switch o.Kind {
	case ir.RegisterOperand:
		if o.Negated {
			return c.Apply(alu.Not, getRegisterValue(o.Register))
		}
		return getRegisterValue(o.Register)
	case ir.VariableOperand:
		return c.Constant(c.addresses[o.Variable] + uint64(o.Offset))
	case ir.SpecialOperand:
		if _, used := c.specials[o.Special]; !used {
			c.specials[o.Special] = c.newValue()
			c.presets = append(c.presets, preset{row: c.specials[o.Special], special: specials[o.Special]})
		}
		return c.specials[o.Special]
	default:
		c.require(o.Kind == ir.ImmediateOperand)
		return c.Constant(o.Bits)
	}
}

func (c *compiler) lowerResult(o ir.Operand) alu.Value {
	if o.Kind == ir.SinkOperand {
		return c.newValue()
	}
	return getRegisterValue(o.Register)
}

// lowerSingleResult lowers the destination of an instruction that must have exactly one.
func (c *compiler) lowerSingleResult(in *ir.Instruction) alu.Value {
	if !c.require(len(in.Results) == 1 && in.ResultForm == ir.ScalarResult) {
		return c.newValue()
	}
	return c.lowerResult(in.Results[0])
}

func (c *compiler) lowerSources(operands []ir.Operand) []alu.Value {
	return mapOperands(operands, c.lowerSource)
}

func (c *compiler) lowerResults(operands []ir.Operand) []alu.Value {
	return mapOperands(operands, c.lowerResult)
}

func mapOperands(operands []ir.Operand, lower func(ir.Operand) alu.Value) []alu.Value {
	values := make([]alu.Value, len(operands))
	for i, o := range operands {
		values[i] = lower(o)
	}
	return values
}
