package glsl

import "github.com/glcuda/glcuda/internal/compiler/ir"

var integerRoundings = map[string]string{"rni": "roundEven", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}

// translateConversion translates cvt.
func (t *translator) translateConversion() {
	to, from := t.typeAt(0), t.typeAt(1)
	t.require(len(t.instruction.Types) == 2 && to.Kind != ir.BFloat && !from.Packed)
	if to.Packed {
		t.require(to == ir.F16x2 && from == ir.F32 && t.takeModifier("rn"))
		t.setResult(to, call(vec2Type, "vec2", t.source(1, from), t.source(0, from)))
		return
	}
	v := t.source(0, from)
	switch {
	case from.Kind == ir.Float && to.Kind == ir.Float:
		v = t.applySaturation(t.convertFloat(t.roundToInteger(v), to))
	case from.Kind == ir.Float:
		t.takeModifier("sat") // the conversion always saturates
		v = convertFloatToInteger(t.roundToInteger(v), to)
	case to.Kind == ir.Float:
		v = t.applySaturation(t.convertIntegerToFloat(v, from, to))
	default:
		v = t.convertInteger(v, from, to)
	}
	t.setResult(to, v)
}

func (t *translator) roundToInteger(v value) value {
	if function := integerRoundings[t.takeAnyModifier("rni", "rzi", "rmi", "rpi")]; function != "" {
		return call(v.typ, function, v)
	}
	return v
}

// convertFloat converts a float or double to the GLSL type that computes on to.
func (t *translator) convertFloat(v value, to ir.Type) value {
	direction, isDirected := directedRoundings[t.takeAnyModifier("rn", "rz", "rm", "rp")]
	switch {
	case to == ir.F64:
		t.require(!isDirected)
		return call(doubleType, "double", v)
	case isDirected:
		t.require(to == ir.F32)
		return call(floatType, "narrowDirected", call(doubleType, "double", v), direction)
	case v.typ == floatType:
		return v
	case v.typ == doubleType: // a driver could otherwise cancel this against a later widening
		return t.definePrecise(call(floatType, "float", v))
	}
	return call(floatType, "float", v)
}

func (t *translator) convertIntegerToFloat(v value, from, to ir.Type) value {
	switch {
	case from == ir.S64:
		v = call(doubleType, "convertSigned64ToDouble", v)
	case from.Width == 64:
		v = call(doubleType, "convert64ToDouble", v)
	}
	return t.convertFloat(v, to)
}

// convertFloatToInteger converts a whole number. As in PTX, it saturates, and NaN becomes 0.
func convertFloatToInteger(v value, to ir.Type) value {
	switch suffix := librarySuffix(v.typ); {
	case to == ir.S64:
		return call(pairType, "convertToSigned64", call(doubleType, "double", v))
	case to.Width == 64:
		return call(pairType, "convertTo64", call(doubleType, "double", v))
	case to.Kind == ir.Signed:
		return clampToType(call(intType, "convertToInt"+suffix, v), to)
	default:
		return clampToType(call(uintType, "convertToUint"+suffix, v), to)
	}
}

func (t *translator) convertInteger(v value, from, to ir.Type) value {
	if t.takeModifier("sat") {
		t.require(from.Width < 64 && to.Width < 64)
		return clampToType(v, to)
	}
	switch {
	case from.Width == 64 && to.Width < 64:
		return v.word(0)
	case from.Width < 64 && to.Width == 64:
		return t.widen(v, from.Kind == ir.Signed)
	}
	return v
}

// clampToType clamps an int or uint to the range of an integer type of up to 32 bits.
func clampToType(v value, to ir.Type) value {
	lowest, highest := int64(0), int64(1)<<to.Width-1
	if to.Kind == ir.Signed {
		lowest, highest = -1<<(to.Width-1), highest>>1
	}
	switch {
	case to.Width == 32 && (v.typ == intType) == (to.Kind == ir.Signed):
		return v
	case v.typ == uintType:
		return call(uintType, "min", v, uintLiteral(uint32(highest)))
	}
	return call(intType, "clamp", v, intLiteral(int(lowest)), intLiteral(int(min(highest, 1<<31-1))))
}
