package glsl

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// dataType is the name of a GLSL type.
type dataType string

const (
	boolType   dataType = "bool"
	uintType   dataType = "uint"
	intType    dataType = "int"
	floatType  dataType = "float"
	doubleType dataType = "double"
	pairType   dataType = "uvec2" // a 64-bit integer, low word first
	vec2Type   dataType = "vec2"
	vec4Type   dataType = "vec4"
)

// variable is a local variable of main or, if global, a declaration outside it.
type variable struct {
	name string
	typ  dataType
	// mutable is false if the variable has one assignment, which dominates its uses.
	mutable, precise, global bool

	live      bool   // set by removeDeadCode
	divergent bool   // set by markDivergence
	scope     *block // set by assignScopes
	hoisted   bool   // declared at the start of scope, not by its assignment
}

// value is a GLSL expression.
type value struct {
	text string
	typ  dataType
	uses []*variable
	// stable marks a constant, an immutable variable or a component of one: an expression that is free to repeat.
	stable bool
	// varying marks an expression that can differ between threads even if all of uses are uniform.
	varying bool
	// accessesMemory marks an access to memory that the kernel can write.
	accessesMemory bool
	// constant marks a 32-bit or Boolean literal, which bits holds.
	constant bool
	bits     uint32
	// words, if set, are the halves of a pairType value. Using them separately lets an unused high word be removed.
	words *[2]value
}

func (v *variable) value() value {
	return value{text: v.name, typ: v.typ, uses: []*variable{v}, stable: !v.mutable}
}

// expr formats an expression. An argument that is a value is parenthesized as needed, and passes on its dependencies.
func expr(typ dataType, format string, args ...any) value {
	return compose(typ, format, args, func(v value) string {
		if isCompound(v.text) {
			return "(" + v.text + ")"
		}
		return v.text
	})
}

// call returns the call of a function or constructor.
func call(typ dataType, function string, args ...value) value {
	operands := make([]any, len(args))
	for i, arg := range args {
		operands[i] = arg
	}
	format := function + "(" + strings.TrimSuffix(strings.Repeat("%s, ", len(args)), ", ") + ")"
	return compose(typ, format, operands, func(v value) string { return v.text })
}

func compose(typ dataType, format string, args []any, formatOperand func(value) string) value {
	result := value{typ: typ}
	texts := make([]any, len(args))
	for i, arg := range args {
		texts[i] = arg
		if v, ok := arg.(value); ok {
			texts[i] = formatOperand(v)
			result.uses = append(result.uses, v.uses...)
			result.varying = result.varying || v.varying
			result.accessesMemory = result.accessesMemory || v.accessesMemory
		}
	}
	result.text = fmt.Sprintf(format, texts...)
	return result
}

// isCompound reports whether text has an operator outside all brackets. Binary operators have spaces around them.
func isCompound(text string) bool {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		case ' ', '-', '!', '~':
			if depth == 0 {
				return true
			}
		}
	}
	return false
}

// literal returns the constant of a 32-bit or Boolean type that has these bits.
func literal(typ dataType, bits uint32) value {
	v := value{typ: typ, stable: true, constant: true, bits: bits}
	number := math.Float32frombits(bits)
	switch exponent := bits >> 23 & 0xff; {
	case typ == boolType:
		v.text = strconv.FormatBool(bits != 0)
	case typ == uintType && bits < 1<<16:
		v.text = fmt.Sprintf("%du", bits)
	case typ == uintType:
		v.text = fmt.Sprintf("%#xu", bits)
	case typ == intType && bits == 1<<31:
		v.text = "int(0x80000000u)"
	case typ == intType:
		v.text = strconv.Itoa(int(int32(bits)))
	case bits != 0 && (exponent == 0 || exponent == 0xff): // -0, subnormals, infinities and NaN have no literal
		v.text = fmt.Sprintf("uintBitsToFloat(%#xu)", bits)
	default:
		if v.text = strconv.FormatFloat(float64(number), 'g', 9, 32); !strings.ContainsAny(v.text, ".e") {
			v.text += ".0"
		}
	}
	return v
}

func uintLiteral(bits uint32) value { return literal(uintType, bits) }

func intLiteral(number int) value { return literal(intType, uint32(number)) }

func floatLiteral(number float32) value { return literal(floatType, math.Float32bits(number)) }

var (
	trueValue  = literal(boolType, 1)
	falseValue = literal(boolType, 0)
)

// as reinterprets the bits of a uint, int or float as another of those types.
func (v value) as(typ dataType) value {
	switch {
	case v.typ == typ:
		return v
	case v.constant:
		return literal(typ, v.bits)
	case typ == floatType:
		return call(typ, string(v.typ)+"BitsToFloat", v)
	case v.typ == floatType && typ == intType:
		return call(typ, "floatBitsToInt", v)
	case v.typ == floatType:
		return call(typ, "floatBitsToUint", v)
	}
	return call(typ, string(typ), v)
}

// component returns one element of a vector.
func (v value) component(typ dataType, index int) value {
	element := expr(typ, "%s.%c", v, "xyzw"[index])
	element.stable = v.stable
	return element
}

func makePair(low, high value) value {
	pair := call(pairType, "uvec2", low.as(uintType), high.as(uintType))
	pair.words = &[2]value{low, high}
	return pair
}

// word returns the low (0) or high (1) word of a pair.
func (v value) word(index int) value {
	if v.words != nil {
		return v.words[index].as(uintType)
	}
	return v.component(uintType, index)
}

func not(condition value) value {
	if condition.constant {
		return literal(boolType, condition.bits^1)
	}
	return expr(boolType, "!%s", condition)
}

func and(a, b value) value {
	switch {
	case a.constant && a.bits != 0, b.constant && b.bits == 0:
		return b
	case a.constant, b.constant:
		return a
	}
	return expr(boolType, "%s && %s", a, b)
}

func or(a, b value) value {
	switch {
	case a.constant && a.bits == 0, b.constant && b.bits != 0:
		return b
	case a.constant, b.constant:
		return a
	}
	return expr(boolType, "%s || %s", a, b)
}

// choose returns "condition ? a : b".
func choose(condition, a, b value) value {
	switch {
	case condition.constant && condition.bits != 0:
		return a
	case condition.constant:
		return b
	case a.typ == pairType:
		return makePair(choose(condition, a.word(0), b.word(0)), choose(condition, a.word(1), b.word(1)))
	}
	return expr(a.typ, "%s ? %s : %s", condition, a, b)
}

// add returns the sum of two integers of one type, and folds constants.
func add(a, b value) value {
	switch {
	case a.constant && b.constant:
		return literal(a.typ, a.bits+b.bits)
	case a.constant && a.bits == 0:
		return b
	case b.constant && b.bits == 0:
		return a
	}
	return expr(a.typ, "%s + %s", a, b)
}
