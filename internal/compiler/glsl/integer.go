package glsl

import "github.com/glcuda/glcuda/internal/compiler/ir"

var integerOperators = map[ir.Op]string{ir.OpAdd: "+", ir.OpSub: "-", ir.OpAnd: "&", ir.OpOr: "|", ir.OpXor: "^", ir.OpDiv: "/"}

// translateInteger translates arithmetic on integers of up to 32 bits, and reports whether it knows the opcode.
func (t *translator) translateInteger(typ ir.Type) bool {
	op := t.instruction.Op
	a := func() value { return t.source(0, typ) }
	b := func() value { return t.source(1, typ) }
	// The low bits of many results do not depend on the signedness, and unsigned operands need no conversion.
	bits := func(index int) value { return t.source(index, bitsOf(typ)) }
	var result value
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpAddc, ir.OpSubc:
		result = t.addIntegers(typ, bits(0), bits(1))
	case ir.OpMul, ir.OpMad, ir.OpMadc:
		typ, result = t.multiplyIntegers(typ)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		result = expr(uintType, "%s %s %s", bits(0), integerOperators[op], bits(1))
	case ir.OpDiv:
		result = expr(a().typ, "%s / %s", a(), b())
	case ir.OpRem: // GLSL's % is undefined for negative operands
		result = expr(a().typ, "%s - %s / %s * %s", a(), a(), b(), b())
	case ir.OpMin, ir.OpMax:
		result = call(a().typ, op.String(), a(), b())
	case ir.OpAbs:
		result = call(intType, "abs", a().as(intType))
	case ir.OpNeg:
		result = expr(uintType, "0u - %s", bits(0))
	case ir.OpNot:
		result = expr(uintType, "~%s", bits(0))
	case ir.OpCnot:
		result = call(uintType, "uint", expr(boolType, "%s == 0u", bits(0)))
	case ir.OpSad:
		result = add(expr(a().typ, "max(%s, %s) - min(%s, %s)", a(), b(), a(), b()).as(uintType), bits(2))
	case ir.OpShl:
		result = shift(bits(0), "<<", t.source(1, ir.U32))
	case ir.OpShr:
		result = shift(a(), ">>", t.source(1, ir.U32))
	default:
		if typ.Width != 32 {
			return false
		}
		if result = t.manipulateBits(typ); result.text == "" {
			return false
		}
	}
	t.setResult(typ, result)
	return true
}

// shift applies a shift operator. Unlike GLSL, PTX defines counts above 31.
func shift(v value, operator string, count value) value {
	isArithmetic := v.typ == intType
	switch {
	case count.constant && (count.bits < 32 || isArithmetic):
		return expr(v.typ, "%s %s %d", v, operator, min(count.bits, 31))
	case count.constant:
		return uintLiteral(0)
	case isArithmetic:
		return expr(intType, "%s >> min(%s, 31u)", v, count)
	}
	return expr(uintType, "%s < 32u ? %s %s (%s & 31u) : 0u", count, v, operator, count)
}

// addIntegers returns the sum or difference that the current instruction computes, of two uints or two pairs.
// It reads and writes the carry flag as the instruction specifies.
func (t *translator) addIntegers(typ ir.Type, a, b value) value {
	op := t.instruction.Op
	subtracts := op == ir.OpSub || op == ir.OpSubc
	readsCarry, writesCarry := op == ir.OpAddc || op == ir.OpSubc || op == ir.OpMadc, t.takeModifier("cc")
	switch {
	case typ == ir.S32 && !readsCarry && !writesCarry && t.takeModifier("sat"):
		function := "addSaturated"
		if subtracts {
			function = "subtractSaturated"
		}
		return call(intType, function, a.as(intType), b.as(intType))
	case !readsCarry && !writesCarry && a.typ == pairType:
		return t.addPairs(a, b, subtracts)
	case !readsCarry && !writesCarry && subtracts:
		return expr(uintType, "%s - %s", a, b)
	case !readsCarry && !writesCarry:
		return add(a, b)
	}
	t.require(typ.Width >= 32)
	function, carry := "addWithCarry", uintLiteral(0)
	if subtracts {
		function = "subtractWithBorrow"
	}
	if readsCarry {
		carry = t.carry.value()
	}
	addWords := func(a, b value) value {
		sum := t.define(call(pairType, function, a, b, carry))
		carry = sum.word(1)
		return sum.word(0)
	}
	var result value
	if a.typ == pairType {
		result = makePair(addWords(a.word(0), b.word(0)), addWords(a.word(1), b.word(1)))
	} else {
		result = addWords(a, b)
	}
	if writesCarry {
		t.emit(newAssignment(t.carry, carry))
	}
	return result
}

// multiplyIntegers returns the result of mul, mad or madc, and its type.
func (t *translator) multiplyIntegers(typ ir.Type) (ir.Type, value) {
	signed := typ.Kind == ir.Signed
	var product value
	switch part := t.takeAnyModifier("lo", "hi", "wide"); {
	case part == "" || part == "wide" && typ.Width == 64:
		t.require(false)
	case typ.Width == 64:
		product = t.multiplyPairs(t.source(0, typ), t.source(1, typ), part == "hi", signed)
	case part == "lo":
		product = expr(uintType, "%s * %s", t.source(0, bitsOf(typ)), t.source(1, bitsOf(typ)))
	default:
		a, b := t.source(0, typ), t.source(1, typ)
		low, high := expr(uintType, "%s * %s", a.as(uintType), b.as(uintType)), call(uintType, "multiplyHigh"+librarySuffix(a.typ), a, b)
		switch {
		case part == "hi" && typ.Width == 32:
			product = high
		case part == "hi":
			product = expr(uintType, "%s >> %d", low, typ.Width)
		case typ.Width == 32:
			typ.Width, product = 64, makePair(low, high)
		default:
			typ.Width, product = 2*typ.Width, low
		}
	}
	if t.instruction.Op == ir.OpMul {
		return typ, product
	}
	return typ, t.addIntegers(typ, product, t.source(2, bitsOf(typ)))
}

// manipulateBits returns the result of an opcode that exists only for 32 bits, or the zero value for any other opcode.
func (t *translator) manipulateBits(typ ir.Type) value {
	word := func(index int) value { return t.source(index, ir.U32) }
	switch t.instruction.Op {
	case ir.OpPopc:
		return call(intType, "bitCount", word(0))
	case ir.OpClz:
		return expr(intType, "31 - findMSB(%s)", word(0))
	case ir.OpBrev:
		return call(uintType, "bitfieldReverse", word(0))
	case ir.OpBfind:
		return t.adjustBitPosition(call(intType, "findMSB", t.source(0, typ)), 31)
	case ir.OpBfe:
		a := t.source(0, typ)
		return call(a.typ, "extractBits"+librarySuffix(a.typ), a, word(1), word(2))
	case ir.OpBfi:
		return call(uintType, "insertBits", word(0), word(1), word(2), word(3))
	case ir.OpPrmt:
		return call(uintType, "permuteBytes", word(0), word(1), word(2))
	case ir.OpShf:
		count, mode, direction := expr(uintType, "%s & 31u", word(2)), t.takeAnyModifier("clamp", "wrap"), t.takeAnyModifier("l", "r")
		t.require(mode != "" && direction != "")
		if mode == "clamp" {
			count = call(uintType, "min", word(2), uintLiteral(32))
		}
		if direction == "l" {
			return call(pairType, "shiftLeft64", makePair(word(0), word(1)), count).word(1)
		}
		return call(pairType, "shiftRight64", makePair(word(0), word(1)), count).word(0)
	case ir.OpLop3:
		return call(uintType, "applyTruthTable", word(0), word(1), word(2), word(3))
	case ir.OpMul24, ir.OpMad24:
		t.require(t.takeModifier("lo"))
		typ.Width = 24
		product := expr(uintType, "%s * %s", extend(word(0), typ).as(uintType), extend(word(1), typ).as(uintType))
		if t.instruction.Op == ir.OpMad24 {
			return add(product, word(2))
		}
		return product
	case ir.OpDp4a:
		sum := word(2)
		byteAt := func(operand, index int) value {
			return extend(extractPart([]value{word(operand)}, ir.B8, index), ir.Type{Kind: t.typeAt(operand).Kind, Width: 8}).as(uintType)
		}
		for i := range 4 {
			sum = add(sum, expr(uintType, "%s * %s", byteAt(0, i), byteAt(1, i)))
		}
		return sum
	}
	return value{}
}

// adjustBitPosition applies bfind's .shiftamt modifier to a bit position, which is -1 if there is no such bit.
func (t *translator) adjustBitPosition(position value, highestBit int) value {
	if !t.takeModifier("shiftamt") {
		return position
	}
	position = t.define(position)
	return expr(intType, "%s < 0 ? -1 : %d - %s", position, highestBit, position)
}
