package ir

import (
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// decodeInstruction classifies an instruction's modifiers and resolves its operands.
func (b *builder) decodeInstruction(s *ptx.Instruction) *Instruction {
	in := &b.instructions.allocate(1)[0]
	in.Op, in.Types = opsByName[s.Op], b.types.allocate(1)[:0]
	var literalType Type
	for _, name := range s.Modifiers {
		if t, isType := typesByName[name]; isType {
			in.Types, literalType = append(in.Types, t), t
		} else if space := spacesByName[name]; space != Generic && in.Space == Generic {
			in.Space = space
		} else {
			in.Modifiers = append(in.Modifiers, name)
		}
	}
	if in.Op == OpUnknown {
		return in
	}
	operands := s.Operands
	if in.hasResult() && len(operands) > 0 {
		in.Results = b.operands.allocate(max(len(operands[0].Elems), 1))[:0]
		b.appendResults(in, operands[0])
		operands = operands[1:]
	}
	if len(operands) > 0 && operands[0].Kind == ptx.Address {
		in.Address, operands = b.resolveAddress(operands[0], literalType), operands[1:]
		if v := in.Address.Base.Variable; in.Space == Param && v != nil && v.Space == Local {
			in.Space = Local
		}
	}
	in.Sources = b.resolveSources(operands, literalType)
	return in
}

// hasResult reports whether the first operand is a destination.
func (in *Instruction) hasResult() bool {
	switch in.Op {
	case OpSt, OpSust, OpRed, OpMembar, OpFence, OpGridDepControl:
		return false
	case OpBar, OpBarrier:
		return slices.Contains(in.Modifiers, "red")
	}
	return true
}

func (b *builder) appendResults(in *Instruction, destination ptx.Operand) {
	if destination.Kind != ptx.Vector && destination.Kind != ptx.Pair {
		in.Results = append(in.Results, b.resolveResult(destination))
		return
	}
	for _, o := range destination.Elems {
		b.appendResults(in, o)
	}
	if in.ResultForm = VectorResult; destination.Kind == ptx.Pair {
		in.ResultForm = PairResult
	}
}

func (b *builder) resolveResult(o ptx.Operand) Operand {
	if !b.checkSyntax(o.Kind == ptx.Symbol && o.Offset == 0 && !o.Negated) || o.Name == "_" {
		return Operand{Kind: SinkOperand}
	}
	return b.resolveRegister(o.Name)
}

func (b *builder) resolveAddress(o ptx.Operand, literalType Type) *Address {
	address := &Address{Base: Operand{Kind: ImmediateOperand}, Offset: o.Offset}
	if o.Name != "" {
		address.Base = b.resolveName(o.Name, 0)
	}
	if len(o.Elems) > 1 {
		b.fail("a separate sampler operand is not supported")
	} else if len(o.Elems) == 1 {
		address.Coordinates = b.resolveSource(o.Elems[0], literalType).Flatten()
	}
	return address
}

func (b *builder) resolveSources(operands []ptx.Operand, literalType Type) []Operand {
	sources := b.operands.allocate(len(operands))
	for i, o := range operands {
		sources[i] = b.resolveSource(o, literalType)
	}
	return sources
}

func (b *builder) resolveSource(o ptx.Operand, literalType Type) Operand {
	switch o.Kind {
	case ptx.Integer, ptx.Single, ptx.Double:
		return Operand{Kind: ImmediateOperand, Bits: encodeLiteral(o, literalType)}
	case ptx.Vector:
		return Operand{Kind: VectorOperand, Elements: b.resolveSources(o.Elems, literalType)}
	}
	source := Operand{Kind: ImmediateOperand}
	if b.checkSyntax(o.Kind == ptx.Symbol) {
		source = b.resolveName(o.Name, o.Offset)
		source.Negated = o.Negated
		b.checkSyntax(!o.Negated || source.Kind == RegisterOperand)
	}
	return source
}

// resolveName returns a register, a special register, or the address of a variable or function plus offset.
func (b *builder) resolveName(name string, offset int64) Operand {
	definition := b.lookUp(name)
	if definition.variable != nil {
		return Operand{Kind: VariableOperand, Variable: definition.variable, Offset: offset}
	}
	if definition.register != nil {
		b.checkSyntax(offset == 0)
		return Operand{Kind: RegisterOperand, Register: definition.register}
	}
	if address, found := b.module.addresses[name]; found {
		return Operand{Kind: ImmediateOperand, Bits: address + uint64(offset)}
	}
	special, found := specialsByName[name]
	if !found || offset != 0 {
		b.fail("%q is not declared, or is an unsupported special register", name)
	}
	return Operand{Kind: SpecialOperand, Special: special}
}
