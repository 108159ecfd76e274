package glsl

import (
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

var comparisonOperators = map[string]string{
	"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "lo": "<", "ls": "<=", "hi": ">", "hs": ">=",
}

// translateComparison translates setp and set.
func (t *translator) translateComparison() {
	in := t.instruction
	t.require(len(in.Types) > 0 && len(in.Results) > 0)
	typ := in.Types[len(in.Types)-1]
	relation := t.takeAnyModifier("eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan")
	t.require(relation != "" && !typ.Packed)
	holds, isFolded := t.foldWideWidth(relation)
	if !isFolded {
		holds = t.define(t.compare(relation, typ, t.source(0, typ), t.source(1, typ)))
	}
	outcomes := []value{holds, not(holds)}
	if operation := t.takeAnyModifier("and", "or", "xor"); operation != "" {
		third := t.define(t.source(2, ir.Pred))
		outcomes = []value{combine(operation, outcomes[0], third), combine(operation, outcomes[1], third)}
	}
	switch {
	case in.Op == ir.OpSetp:
		t.require(len(in.Results) <= len(outcomes))
		for i, result := range in.Results {
			t.write(result, ir.Pred, outcomes[i])
		}
	case t.typeAt(0) == ir.F32:
		t.setResult(ir.F32, call(floatType, "float", outcomes[0]))
	default:
		t.require(t.typeAt(0).IsInteger() && t.typeAt(0).Width == 32)
		t.setResult(ir.U32, choose(outcomes[0], uintLiteral(0xffffffff), uintLiteral(0)))
	}
}

// foldWideWidth evaluates load_row's test of a row's end, which is positive, against glcuda_wide_width, which is 0.
// That removes the path of wide loads, which GL lacks.
func (t *translator) foldWideWidth(relation string) (holds value, isFolded bool) {
	isWideWidth := func(index int) bool {
		o := t.sourceOperand(index)
		return o.Kind == ir.RegisterOperand && t.registers[o.Register.Index].isWideWidth
	}
	isLess := relation == "lt" || relation == "le"
	if isWideWidth(0) == isWideWidth(1) || !isLess && relation != "gt" && relation != "ge" {
		return value{}, false
	}
	if isLess == isWideWidth(0) {
		return trueValue, true
	}
	return falseValue, true
}

func (t *translator) compare(relation string, typ ir.Type, a, b value) value {
	if typ.Kind == ir.Float {
		return t.compareFloats(relation, a, b)
	}
	operator := comparisonOperators[relation]
	t.require(operator != "")
	if typ.Width < 64 || operator == "==" || operator == "!=" {
		return expr(boolType, "%s %s %s", a, operator, b)
	}
	highA, highB := a.word(1), b.word(1)
	if typ.Kind == ir.Signed {
		highA, highB = highA.as(intType), highB.as(intType)
	}
	return choose(expr(boolType, "%s == %s", highA, highB),
		expr(boolType, "%s %s %s", a.word(0), operator, b.word(0)), expr(boolType, "%s %s %s", highA, operator, highB))
}

// compareFloats tests for NaN explicitly, on the bits: a GLSL compiler may assume that there is none, and invert a comparison.
func (t *translator) compareFloats(relation string, a, b value) value {
	a, b = t.define(a), t.define(b)
	unordered := or(t.testNaN(a), t.testNaN(b))
	switch relation {
	case "nan":
		return unordered
	case "num":
		return not(unordered)
	}
	relation, holdsIfUnordered := strings.CutSuffix(relation, "u")
	ordered := expr(boolType, "%s %s %s", a, comparisonOperators[relation], b)
	if holdsIfUnordered {
		return or(ordered, unordered)
	}
	return and(ordered, not(unordered))
}

func (t *translator) testNaN(v value) value {
	switch {
	case v.constant && v.bits<<1 > 0xff000000:
		return trueValue
	case v.constant:
		return falseValue
	case t.features.ExactFloats:
		return t.define(call(boolType, "isnan", v))
	}
	return t.define(call(boolType, "isNaN"+librarySuffix(v.typ), v))
}

// classifyFloat returns the result of testp.
func (t *translator) classifyFloat() value {
	typ := t.typeAt(0)
	t.require(typ == ir.F32 || typ == ir.F64)
	v := t.define(t.source(0, typ))
	isFinite := call(boolType, "isFinite"+librarySuffix(v.typ), v)
	switch t.takeAnyModifier("finite", "infinite", "number", "notanumber") {
	case "finite":
		return isFinite
	case "infinite":
		return not(or(isFinite, t.testNaN(v)))
	case "number":
		return not(t.testNaN(v))
	}
	return t.testNaN(v)
}
