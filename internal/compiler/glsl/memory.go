package glsl

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/link"
)

// volatileModifiers make an access visible to other threads.
var volatileModifiers = []string{"volatile", "relaxed", "acquire", "release", "acq_rel"}

// hintModifiers do not change the result of an access.
var hintModifiers = []string{"v2", "v4", "weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "cta", "gpu", "sys"}

func countElements(in *ir.Instruction) int {
	switch {
	case slices.Contains(in.Modifiers, "v2"):
		return 2
	case slices.Contains(in.Modifiers, "v4"):
		return 4
	}
	return 1
}

func countAccessBytes(in *ir.Instruction) int { return countElements(in) * in.Types[0].Bytes() }

// wordsType returns the type that has size bytes of uints.
func wordsType(size int) dataType {
	if size == wordBytes {
		return uintType
	}
	return dataType(fmt.Sprint("uvec", size/wordBytes))
}

// emitAccess emits one load, store or atomic operation with the fences that its modifiers ask for. See emitForEachRegion.
func (t *translator) emitAccess(generate func(location) []value) []value {
	t.require(t.typeAt(0).Bytes() > 0)
	t.modifiers = slices.DeleteFunc(t.modifiers, func(m string) bool {
		return slices.Contains(hintModifiers, m) || strings.HasPrefix(m, "L1::") || strings.HasPrefix(m, "L2::")
	})
	order := t.takeAnyModifier(volatileModifiers...)
	if order == "release" || order == "acq_rel" {
		t.emitEffect(call("", "memoryBarrier"))
	}
	words := t.emitForEachRegion(func(r *region) []value { return generate(t.locate(r)) })
	if order == "acquire" || order == "acq_rel" {
		t.emitEffect(call("", "memoryBarrier"))
	}
	return words
}

// location is the position of an access: the byte offset base + displacement in a region. The offset is a multiple of size.
type location struct {
	*region
	base         value // an int
	displacement int
	size         int
}

func (t *translator) locate(r *region) location {
	address := t.instruction.Address
	l := location{r, t.readBits(address.Base).as(intType), int(address.Offset) - int(r.base), countAccessBytes(t.instruction)}
	switch {
	case r.variable == nil && r.key.Kind != link.BufferParam:
		t.reject("the address is the handle of an image")
	case r.variable != nil && r.variable.Extern:
		t.reject("variable %s is declared but not defined", r.variable.Name)
	case r.variable != nil && r.written && r.space != ir.Shared && r.space != ir.Local:
		t.reject("variable %s is in %v memory and the kernel writes it; use a buffer", r.variable.Name, r.space)
	case r.variable != nil && len(r.variable.Relocations) > 0:
		t.reject("the initializer of variable %s contains an address", r.variable.Name)
	}
	if l.base.constant {
		l.base, l.displacement = intLiteral(0), l.displacement+int(int32(l.base.bits))
		if r.variable != nil && (l.displacement < 0 || l.displacement+l.size > roundUp(r.variable.Size, wordBytes)) {
			t.reject("offset %d is outside variable %s, which has %d bytes", l.displacement, r.variable.Name, r.variable.Size)
		}
	}
	if r.space == ir.Param && r.handle == nil {
		l.displacement += t.findParam(r.key, r.variable.Size)
	}
	return l
}

// elementIndex returns the index of the array element that contains the location. It adds a constant last,
// so that accesses with a common base share their address arithmetic.
func (t *translator) elementIndex(l location, elementBytes int) value {
	count := bits.TrailingZeros(uint(elementBytes))
	if l.base.constant {
		return intLiteral(l.displacement >> count)
	}
	base := t.define(expr(intType, "%s >> %d", add(l.base, intLiteral(l.displacement&(elementBytes-1))), count))
	return add(base, intLiteral(l.displacement>>count))
}

// bitOffset returns the position in its word of an access that is narrower than a word.
func (t *translator) bitOffset(l location) value {
	if l.base.constant {
		return intLiteral(l.displacement % wordBytes * 8)
	}
	return t.define(expr(intType, "(%s & 3) * 8", add(l.base, intLiteral(l.displacement))))
}

// listElements returns the array elements that a location covers. Each is an lvalue of the region's element type.
func (t *translator) listElements(l location) (elements []value) {
	elementBytes := l.elementBytes
	if l.key.Kind == link.BufferParam && !l.written { // a read-only buffer has one view for each access size
		elementBytes = min(max(l.size, wordBytes), vectorBytes)
	}
	for offset := 0; offset < l.size; offset += elementBytes {
		element := l
		element.displacement += offset
		elements = append(elements, expr(wordsType(elementBytes), "%s[%s]", l.view(elementBytes), t.elementIndex(element, elementBytes)))
	}
	return elements
}

// readUniformWord returns the word of the uniform block that contains a location.
func (t *translator) readUniformWord(l location) value {
	vector := expr("uvec4", "arguments[%s]", t.elementIndex(l, vectorBytes))
	if l.base.constant {
		return vector.component(uintType, l.displacement%vectorBytes/wordBytes)
	}
	return expr(uintType, "%s[%s & 3]", vector, t.elementIndex(l, wordBytes))
}

// loadWords returns the words at a location, shifted so that a narrow access is in the low bits.
func (t *translator) loadWords(l location) (words []value) {
	switch {
	case l.handle != nil:
		t.require(l.size == 8)
		return l.handle.address(0)
	case l.space == ir.Param:
		for word := l; word.displacement < l.displacement+l.size; word.displacement += wordBytes {
			words = append(words, t.readUniformWord(word))
		}
	default:
		for _, element := range t.listElements(l) {
			if element = t.define(element); element.typ == uintType {
				words = append(words, element)
				continue
			}
			for i := range int(element.typ[len("uvec")] - '0') {
				words = append(words, element.component(uintType, i))
			}
		}
	}
	if l.size < wordBytes {
		words[0] = expr(uintType, "%s >> %s", words[0], t.bitOffset(l))
	}
	return words
}

func (t *translator) translateLoad() {
	in, typ := t.instruction, t.typeAt(0)
	t.require(len(in.Results) == countElements(in))
	words := t.emitAccess(t.loadWords)
	if typ.Kind != ir.Signed {
		typ = bitsOf(typ)
	}
	elements := make([]value, len(in.Results))
	for i := range elements { // all are evaluated first, since a result may be the address register
		if elements[i] = extractPart(words, typ, i); t.typeAt(0) == ir.F32 {
			elements[i] = elements[i].as(floatType)
		}
		elements[i] = t.define(elements[i])
	}
	for i, result := range in.Results {
		t.write(result, typ, elements[i])
	}
}

func (t *translator) translateStore() {
	typ, sources := t.typeAt(0), t.sourceOperand(0).Flatten()
	t.require(len(sources) == countElements(t.instruction))
	parts := make([]value, len(sources))
	for i, source := range sources {
		parts[i] = t.read(source, bitsOf(typ))
	}
	words := packParts(parts, typ)
	t.emitAccess(func(l location) []value {
		elements := t.listElements(l)
		if l.size < wordBytes {
			t.storeNarrow(l, elements[0], words[0])
			return nil
		}
		for i, group := range slices.Collect(slices.Chunk(words, len(words)/len(elements))) {
			stored := group[0]
			if len(group) > 1 {
				stored = call(elements[i].typ, string(elements[i].typ), group...)
			}
			t.emitEffect(expr("", "%s = %s", elements[i], stored))
		}
		return nil
	})
}

// storeNarrow stores 8 or 16 bits. Other threads may be storing the rest of the word, unless it is local.
func (t *translator) storeNarrow(l location, word, stored value) {
	offset := t.bitOffset(l)
	insert := func(old value) value {
		return call(uintType, "bitfieldInsert", old, stored, offset, intLiteral(8*l.size))
	}
	if l.space == ir.Local {
		t.emitEffect(expr("", "%s = %s", word, insert(word)))
	} else {
		t.updateAtomically(word, insert)
	}
}

// updateAtomically replaces word with update(word) in a compare-and-swap loop, and returns its old value.
func (t *translator) updateAtomically(word value, update func(old value) value) value {
	expected, loop := t.newMutable(uintType), newLoop()
	t.emit(newAssignment(expected, word))
	t.emitInto(loop.body, func() {
		actual := t.defineEffect(call(uintType, "atomicCompSwap", word, expected.value(), update(expected.value())))
		t.emit(newIf(expr(boolType, "%s == %s", actual, expected.value()), newBreak()))
		t.emit(newAssignment(expected, actual))
	})
	t.emit(loop)
	return expected.value()
}

var atomicFunctions = map[string]string{
	"add": "atomicAdd", "and": "atomicAnd", "or": "atomicOr", "xor": "atomicXor", "min": "atomicMin", "max": "atomicMax", "exch": "atomicExchange",
}

// translateAtomic translates atom and red on 32 bits.
func (t *translator) translateAtomic() {
	typ := t.typeAt(0)
	operation := t.takeAnyModifier("add", "and", "or", "xor", "min", "max", "exch", "cas", "inc", "dec")
	t.require(typ.Width == 32 && countElements(t.instruction) == 1 && operation != "" && (typ != ir.F32 || operation == "add"))
	operand := t.source(0, typ)
	words := t.emitAccess(func(l location) []value {
		t.require(l.space != ir.Local)
		word := t.listElements(l)[0]
		var update func(old value) value
		switch {
		case operation == "cas":
			return []value{t.defineEffect(call(uintType, "atomicCompSwap", word, operand.as(uintType), t.source(1, ir.U32)))}
		case operation == "inc":
			update = func(old value) value { return expr(uintType, "%s >= %s ? 0u : %s + 1u", old, operand, old) }
		case operation == "dec":
			update = func(old value) value {
				return expr(uintType, "%s == 0u || %s > %s ? %s : %s - 1u", old, old, operand, operand, old)
			}
		case typ == ir.F32:
			update = func(old value) value { return expr(floatType, "%s + %s", old.as(floatType), operand).as(uintType) }
		case typ == ir.S32 && (operation == "min" || operation == "max"):
			update = func(old value) value { return call(intType, operation, old.as(intType), operand).as(uintType) }
		default:
			return []value{t.defineEffect(call(uintType, atomicFunctions[operation], word, operand.as(uintType)))}
		}
		return []value{t.updateAtomically(word, update)}
	})
	if t.instruction.Op == ir.OpAtom {
		t.setResult(ir.B32, words[0])
	}
}
