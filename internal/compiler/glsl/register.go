package glsl

import "github.com/glcuda/glcuda/internal/compiler/ir"

// register has the GLSL form of a PTX register. One of 64 bits has two words; one of 8 or 16 is zero-extended to a word.
type register struct {
	// variables is set if the register is assigned more than once, or conditionally.
	// Otherwise the register needs no variable of its own, and words are the stable values that it was given.
	variables []*variable
	words     []value
	// isWideWidth marks the result of glcuda_wide_width.
	isWideWidth bool
}

func countWords(typ ir.Type) int { return (int(typ.Width) + 31) / 32 }

// visitReads calls visit for each register that in reads.
func visitReads(in *ir.Instruction, visit func(*ir.Register)) {
	visitAll := func(operands ...ir.Operand) {
		for _, operand := range operands {
			for _, element := range operand.Flatten() {
				if element.Kind == ir.RegisterOperand {
					visit(element.Register)
				}
			}
		}
	}
	visitAll(in.Guard)
	visitAll(in.Sources...)
	if in.Address != nil {
		visitAll(in.Address.Base)
		visitAll(in.Address.Coordinates...)
	}
}

// classifyRegisters gives variables to the registers that lack a single unconditional definition dominating all their uses.
func (t *translator) classifyRegisters() {
	t.registers = make([]register, len(t.kernel.Registers))
	definedIn := make([]*ir.Block, len(t.registers))
	makeMutable := func(r *ir.Register) {
		state := &t.registers[r.Index]
		typ := uintType
		switch r.Type {
		case ir.Pred:
			typ = boolType
		case ir.F32:
			typ = floatType
		}
		for len(state.variables) < max(countWords(r.Type), 1) {
			v := t.newMutable(typ)
			state.variables, state.words = append(state.variables, v), append(state.words, v.value())
		}
	}
	for _, b := range t.kernel.ReversePostorder {
		checkUse := func(r *ir.Register) {
			if definition := definedIn[r.Index]; definition == nil || !definition.Dominates(b) {
				makeMutable(r)
			}
		}
		for _, in := range b.Instructions {
			visitReads(in, checkUse)
			for _, result := range in.Results {
				if result.Kind != ir.RegisterOperand {
					continue
				}
				if definedIn[result.Register.Index] != nil || in.Guard.Kind != ir.NoOperand {
					makeMutable(result.Register)
				}
				definedIn[result.Register.Index] = b
			}
		}
		if condition := b.Terminator.Condition; condition.Kind == ir.RegisterOperand {
			checkUse(condition.Register)
		}
	}
}

// readWords returns the words of a scalar operand, each with the type that it already has.
func (t *translator) readWords(o ir.Operand) []value {
	switch o.Kind {
	case ir.RegisterOperand:
		words := t.registers[o.Register.Index].words
		t.require(len(words) > 0) // else a malformed instruction named it as a result
		return words
	case ir.ImmediateOperand:
		return []value{uintLiteral(uint32(o.Bits)), uintLiteral(uint32(o.Bits >> 32))}
	case ir.VariableOperand:
		return t.regionOf[o.Variable].address(o.Offset)
	case ir.SpecialOperand:
		return []value{t.readSpecial(o.Special)}
	}
	t.require(false)
	return nil
}

// readBits returns the low word of an operand, with the type that it already has.
func (t *translator) readBits(o ir.Operand) value {
	bits := t.readWords(o)[0]
	t.require(bits.typ != boolType)
	return bits
}

// read returns an operand as the GLSL type that computes on typ: a narrow integer is extended to 32 bits,
// a 64-bit integer is a pair, and half floats are widened to float or vec2.
func (t *translator) read(o ir.Operand, typ ir.Type) value {
	if typ == ir.Pred {
		predicate := t.readWords(o)[0]
		if o.Kind == ir.ImmediateOperand {
			predicate = literal(boolType, uint32(min(o.Bits, 1)))
		}
		t.require(predicate.typ == boolType)
		if o.Negated {
			return not(predicate)
		}
		return predicate
	}
	if typ.Width == 64 {
		words := t.readWords(o)
		t.require(len(words) == 2)
		pair := makePair(words[0], words[1])
		if typ == ir.F64 {
			return call(doubleType, "packDouble2x32", pair)
		}
		return pair
	}
	switch bits := t.readBits(o); {
	case typ == ir.F32:
		return bits.as(floatType)
	case typ == ir.F16:
		return call(vec2Type, "unpackHalf2x16", bits.as(uintType)).component(floatType, 0)
	case typ == ir.F16x2:
		return call(vec2Type, "unpackHalf2x16", bits.as(uintType))
	case typ.Kind == ir.BFloat || typ.Kind == ir.None || typ.Packed:
		t.reject("type %v has no translation", typ)
		return value{}
	case typ.Kind != ir.Signed && o.Kind == ir.RegisterOperand && o.Register.Type.Width == typ.Width:
		return bits.as(uintType)
	default:
		return extend(bits, typ)
	}
}

// extend returns the low typ.Width bits of v, sign-extended to an int if typ is signed and zero-extended to a uint otherwise.
func extend(v value, typ ir.Type) value {
	unusedBits := 32 - typ.Width
	switch signed := typ.Kind == ir.Signed; {
	case signed && unusedBits == 0:
		return v.as(intType)
	case unusedBits == 0:
		return v.as(uintType)
	case signed && v.constant:
		return intLiteral(int(int32(v.bits<<unusedBits) >> unusedBits))
	case v.constant:
		return uintLiteral(v.bits << unusedBits >> unusedBits)
	case signed:
		return call(intType, "bitfieldExtract", v.as(intType), intLiteral(0), intLiteral(int(typ.Width)))
	}
	return expr(uintType, "%s & %s", v.as(uintType), uintLiteral(1<<typ.Width-1))
}

// widen extends a 32-bit value to a pair.
func (t *translator) widen(v value, signed bool) value {
	if v = t.define(v); signed {
		return makePair(v, expr(intType, "%s >> 31", v.as(intType)))
	}
	return makePair(v, uintLiteral(0))
}

// write assigns v, a result of type typ in the form that read returns, to a register, which may be wider than typ.
func (t *translator) write(o ir.Operand, typ ir.Type, v value) {
	if o.Kind == ir.SinkOperand {
		return
	}
	t.require(o.Kind == ir.RegisterOperand && (o.Register.Type == ir.Pred) == (typ == ir.Pred))
	registerType := o.Register.Type
	switch {
	case v.typ == doubleType:
		v = call(pairType, "unpackDouble2x32", t.define(v))
	case typ == ir.F16:
		v = t.packHalves(call(vec2Type, "vec2", v, floatLiteral(0)))
	case typ == ir.F16x2:
		v = t.packHalves(v)
	case typ != ir.Pred && typ.Width < 32:
		if typ.Width < registerType.Width {
			v = extend(v, typ)
		}
		if registerType.Bytes() < wordBytes {
			v = extend(v, ir.Type{Kind: ir.Unsigned, Width: registerType.Width})
		}
	}
	if registerType.Width == 64 && v.typ != pairType {
		v = t.widen(v, typ.Kind == ir.Signed)
	}
	words := []value{v}
	if v.typ == pairType {
		t.require(registerType.Width == 64)
		// Both words are evaluated before either is assigned, since the register may be a source too.
		if v = t.define(v); v.words != nil {
			words = v.words[:]
		} else {
			words = []value{v.word(0), v.word(1)}
		}
	}
	state := &t.registers[o.Register.Index]
	if state.variables == nil {
		words[0] = t.define(words[0])
		state.words = words
	}
	for i, target := range state.variables {
		t.emit(newAssignment(target, words[i].as(target.typ)))
	}
}

func (t *translator) sourceOperand(index int) ir.Operand {
	t.require(index < len(t.instruction.Sources))
	return t.instruction.Sources[index]
}

// source reads a source of the current instruction.
func (t *translator) source(index int, typ ir.Type) value { return t.read(t.sourceOperand(index), typ) }

// setResult writes the only result of the current instruction.
func (t *translator) setResult(typ ir.Type, v value) {
	t.require(len(t.instruction.Results) == 1)
	t.write(t.instruction.Results[0], typ, v)
}

// typeAt returns a type modifier of the current instruction.
func (t *translator) typeAt(index int) ir.Type {
	t.require(index < len(t.instruction.Types))
	return t.instruction.Types[index]
}
