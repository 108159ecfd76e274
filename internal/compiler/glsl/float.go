package glsl

import "github.com/glcuda/glcuda/internal/compiler/ir"

var floatFormats = map[ir.Op]string{ir.OpAdd: "%s + %s", ir.OpSub: "%s - %s", ir.OpMul: "%s * %s"}

// approximateFunctions has the GLSL functions for the instructions that are only approximate in PTX too.
var approximateFunctions = map[ir.Op]string{
	ir.OpEx2: "exp2", ir.OpLg2: "log2", ir.OpSin: "sin", ir.OpCos: "cos", ir.OpRsqrt: "inversesqrt", ir.OpTanh: "computeTanh",
}

// directedRoundings has the arguments of the library's functions for the rounding modes other than to nearest.
var directedRoundings = map[string]value{"rz": intLiteral(0), "rm": intLiteral(-1), "rp": intLiteral(1)}

// translateFloat translates floating-point arithmetic, and reports whether it knows the opcode.
// Half floats are computed as floats, and rounded by write.
func (t *translator) translateFloat(typ ir.Type) bool {
	op := t.instruction.Op
	source := func(index int) value { return t.source(index, typ) }
	var result value
	switch op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpFma, ir.OpMad:
		result = t.definePrecise(t.multiplyAdd(typ))
	case ir.OpDiv:
		result = t.divide(typ, source(0), source(1))
	case ir.OpRcp:
		result = t.divide(typ, call(source(0).typ, string(source(0).typ), floatLiteral(1)), source(0))
	case ir.OpSqrt:
		function := "sqrt"
		if t.takeAnyModifier("approx", "rn") == "rn" && typ == ir.F32 {
			function = "sqrtToNearest"
		}
		result = call(source(0).typ, function, source(0))
	case ir.OpEx2, ir.OpLg2, ir.OpSin, ir.OpCos, ir.OpRsqrt, ir.OpTanh:
		t.require(t.takeModifier("approx") && (typ == ir.F32 || op == ir.OpRsqrt && typ == ir.F64))
		result = call(source(0).typ, approximateFunctions[op], source(0))
	case ir.OpMin, ir.OpMax:
		t.require(len(t.instruction.Sources) == 2)
		if typ == ir.F16x2 {
			typ, result = ir.B32, t.selectHalves(op.String())
		} else {
			result = call(source(0).typ, op.String(), source(0), source(1))
		}
	case ir.OpAbs:
		result = call(source(0).typ, "abs", source(0))
	case ir.OpNeg:
		result = expr(source(0).typ, "-%s", source(0))
	case ir.OpCopysign:
		t.require(typ == ir.F32 || typ == ir.F64)
		result = call(source(0).typ, "copySign"+librarySuffix(source(0).typ), source(0), source(1))
	default:
		return false
	}
	t.setResult(typ, t.applySaturation(result))
	return true
}

// applySaturation applies the .sat modifier to a floating-point result.
func (t *translator) applySaturation(v value) value {
	if !t.takeModifier("sat") {
		return v
	}
	return call(v.typ, "clamp", v, floatLiteral(0), floatLiteral(1))
}

// multiplyAdd returns the result of add, sub, mul, fma or mad.
func (t *translator) multiplyAdd(typ ir.Type) value {
	op, a, b := t.instruction.Op, t.source(0, typ), t.source(1, typ)
	direction, isDirected := directedRoundings[t.takeAnyModifier("rn", "rz", "rm", "rp")]
	if op != ir.OpAdd && op != ir.OpSub {
		a, b = guardZeroFactor(a, b), guardZeroFactor(b, a)
	}
	if !isDirected {
		if format, isBinary := floatFormats[op]; isBinary {
			return expr(a.typ, format, a, b)
		}
		return call(a.typ, "fma", a, b, t.source(2, typ))
	}
	t.require(typ == ir.F32)
	var c value
	switch op {
	case ir.OpAdd:
		b, c = floatLiteral(1), b
	case ir.OpSub:
		b, c = floatLiteral(1), expr(floatType, "-%s", b)
	case ir.OpMul:
		c = literal(floatType, 1<<31)
	default:
		c = t.source(2, typ)
	}
	return call(floatType, "fmaDirected", a, b, c, direction)
}

// guardZeroFactor returns factor, or for a constant zero an expression that is NaN unless other is finite.
// Mesa folds a product with zero even if it is precise.
func guardZeroFactor(factor, other value) value {
	if !factor.constant || factor.bits<<1 != 0 {
		return factor
	}
	return choose(call(boolType, "isFinite", other), factor, literal(floatType, 0x7fffffff))
}

func (t *translator) divide(typ ir.Type, a, b value) value {
	t.require(typ == ir.F32 || typ == ir.F64)
	if t.takeAnyModifier("approx", "full", "rn") == "rn" && typ == ir.F32 {
		return call(floatType, "divideToNearest", a, b)
	}
	return expr(a.typ, "%s / %s", a, b)
}

// selectHalves returns the bits of min or max of two f16x2 sources. The result is one of them, so it needs no rounding.
func (t *translator) selectHalves(function string) value {
	format := "packHalf2x16(%s(unpackHalf2x16(%s), unpackHalf2x16(%s)))"
	if t.features.HalfArithmetic != "" {
		t.usesHalfArithmetic, format = true, "packFloat2x16(%s(unpackFloat2x16(%s), unpackFloat2x16(%s)))"
	}
	return expr(uintType, format, function, t.source(0, ir.B32), t.source(1, ir.B32))
}

// packHalves rounds a vec2 to the nearest half floats, and returns their bits.
func (t *translator) packHalves(v value) value {
	if t.features.ExactFloats {
		return call(uintType, "packHalf2x16", v)
	}
	v = t.define(v)
	return expr(uintType, "%s | (%s << 16)", call(uintType, "convertToHalf", v.component(floatType, 0)), call(uintType, "convertToHalf", v.component(floatType, 1)))
}
