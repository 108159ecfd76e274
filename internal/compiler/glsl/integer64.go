package glsl

import "github.com/glcuda/glcuda/internal/compiler/ir"

// translateInteger64 translates arithmetic on pairs, and reports whether it knows the opcode.
// The operations that compute addresses keep the low word independent of the high words, which are then dead code.
func (t *translator) translateInteger64(typ ir.Type) bool {
	op, signed := t.instruction.Op, typ.Kind == ir.Signed
	a := func() value { return t.source(0, typ) }
	b := func() value { return t.source(1, typ) }
	count := func(index int) value { return t.source(index, ir.U32) }
	selectFunction := func(unsignedName, signedName string) string {
		if signed {
			return signedName
		}
		return unsignedName
	}
	var result value
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpAddc, ir.OpSubc:
		result = t.addIntegers(typ, a(), b())
	case ir.OpMul, ir.OpMad, ir.OpMadc:
		_, result = t.multiplyIntegers(typ)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		apply := func(i int) value { return expr(uintType, "%s %s %s", a().word(i), integerOperators[op], b().word(i)) }
		result = makePair(apply(0), apply(1))
	case ir.OpNot:
		result = makePair(expr(uintType, "~%s", a().word(0)), expr(uintType, "~%s", a().word(1)))
	case ir.OpNeg:
		result = t.addPairs(makePair(uintLiteral(0), uintLiteral(0)), a(), true)
	case ir.OpAbs:
		result = call(pairType, "absolute64", a())
	case ir.OpMin:
		result = choose(t.define(t.compare("lt", typ, a(), b())), a(), b())
	case ir.OpMax:
		result = choose(t.define(t.compare("gt", typ, a(), b())), a(), b())
	case ir.OpShl:
		result = makePair(shift(a().word(0), "<<", count(1)), call(pairType, "shiftLeft64", a(), count(1)).word(1))
	case ir.OpShr:
		result = call(pairType, selectFunction("shiftRight64", "shiftRightSigned64"), a(), count(1))
	case ir.OpDiv:
		result = call(pairType, selectFunction("divide64", "divideSigned64"), a(), b())
	case ir.OpRem:
		quotient := t.define(call(pairType, selectFunction("divide64", "divideSigned64"), a(), b()))
		result = t.addPairs(a(), t.multiplyPairs(quotient, b(), false, signed), true)
	case ir.OpBrev:
		result = makePair(call(uintType, "bitfieldReverse", a().word(1)), call(uintType, "bitfieldReverse", a().word(0)))
	case ir.OpBfe:
		result = call(pairType, selectFunction("extractBits64", "extractBitsSigned64"), a(), count(1), count(2))
	case ir.OpBfi:
		result = call(pairType, "insertBits64", a(), b(), count(2), count(3))
	case ir.OpPopc:
		typ, result = ir.U32, expr(intType, "bitCount(%s) + bitCount(%s)", a().word(0), a().word(1))
	case ir.OpClz:
		typ, result = ir.U32, expr(intType, "63 - %s", call(intType, "findHighestBit64", a()))
	case ir.OpBfind:
		typ, result = ir.U32, t.adjustBitPosition(call(intType, selectFunction("findHighestBit64", "findHighestBitSigned64"), a()), 63)
	default:
		return false
	}
	t.setResult(typ, result)
	return true
}

func (t *translator) addPairs(a, b value, subtracts bool) value {
	a, b = t.define(a), t.define(b)
	if subtracts {
		return makePair(expr(uintType, "%s - %s", a.word(0), b.word(0)),
			expr(uintType, "%s - %s - uint(%s < %s)", a.word(1), b.word(1), a.word(0), b.word(0)))
	}
	low := t.define(add(a.word(0), b.word(0)))
	return makePair(low, expr(uintType, "%s + uint(%s < %s)", add(a.word(1), b.word(1)), low, a.word(0)))
}

// multiplyPairs returns the low or high 64 bits of a product.
func (t *translator) multiplyPairs(a, b value, high, signed bool) value {
	switch {
	case high && signed:
		return t.define(call(pairType, "multiplyHighSigned64", a, b))
	case high:
		return t.define(call(pairType, "multiplyHigh64", a, b))
	}
	return makePair(expr(uintType, "%s * %s", a.word(0), b.word(0)),
		expr(uintType, "%s + %s * %s + %s * %s", call(uintType, "multiplyHigh", a.word(0), b.word(0)), a.word(0), b.word(1), a.word(1), b.word(0)))
}
