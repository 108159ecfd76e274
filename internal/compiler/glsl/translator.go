package glsl

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/link"
)

// translator holds the state of one call of Translate.
type translator struct {
	kernel      *ir.Kernel
	linked      *link.Kernel
	resources   []link.Resource
	features    Features
	threadCount int

	registers []register // by Register.Index
	memory
	carry   *variable // the carry flag of add.cc and its relatives
	tallies *variable // the shared array of sumAcrossThreads
	// Properties of the translated code.
	usesSubgroups, usesHalfArithmetic, synchronizes, reportsStatus bool
	exchangeRows                                                   int // the size of the largest batch of emulated shuffles

	variableCount int
	out           *block           // receives the emitted statements
	available     map[string]value // the pure expressions that out has already evaluated, by text
	instruction   *ir.Instruction  // the one being translated
	modifiers     []string         // those of instruction that have not been handled yet
}

func newTranslator(kernel *ir.Kernel, linked *link.Kernel, resources []link.Resource, features Features) *translator {
	t := &translator{kernel: kernel, linked: linked, resources: resources, features: features, threadCount: linked.Threads[0] * linked.Threads[1]}
	if t.threadCount > features.MaxThreads {
		t.rejectKernel("a block has %d threads; the limit is %d", t.threadCount, features.MaxThreads)
	}
	t.carry = t.newMutable(uintType)
	t.tallies = &variable{name: "tallies", global: true}
	t.usesSubgroups = t.needsSubgroups()
	t.classifyRegisters()
	t.createRegions()
	t.analyzePointers()
	return t
}

func (t *translator) allInstructions(yield func(*ir.Instruction) bool) {
	for _, b := range t.kernel.ReversePostorder {
		for _, in := range b.Instructions {
			if !yield(in) {
				return
			}
		}
	}
}

// rejection is the panic value that ends a translation. Translate recovers it.
type rejection struct{ error }

func (t *translator) rejectKernel(format string, args ...any) {
	panic(rejection{fmt.Errorf("%s: %s: %w", t.kernel.Name, fmt.Sprintf(format, args...), ErrUnsupported)})
}

// reject ends the translation with an error about the current instruction.
func (t *translator) reject(format string, args ...any) {
	in := t.instruction
	location := in.Comment
	if location == "" {
		location = fmt.Sprintf("line %d of the built-in PTX", in.Line)
	}
	t.rejectKernel("%s: %.200s: %s", location, in.Syntax, fmt.Sprintf(format, args...))
}

// require rejects the current instruction unless it has a form that the caller translates.
func (t *translator) require(isSupported bool) {
	if !isSupported {
		t.reject("this form of the instruction has no translation")
	}
}

// takeModifier reports whether the current instruction has the modifier, and marks it as handled.
func (t *translator) takeModifier(name string) bool { return t.takeAnyModifier(name) != "" }

// takeAnyModifier marks the first unhandled modifier that is among names as handled, and returns it.
func (t *translator) takeAnyModifier(names ...string) string {
	for i, modifier := range t.modifiers {
		if slices.Contains(names, modifier) {
			t.modifiers = slices.Delete(t.modifiers, i, i+1)
			return modifier
		}
	}
	return ""
}

func (t *translator) newVariable(typ dataType) *variable {
	t.variableCount++
	return &variable{name: fmt.Sprintf("%c%d", typ[0], t.variableCount), typ: typ}
}

func (t *translator) newMutable(typ dataType) *variable {
	v := t.newVariable(typ)
	v.name, v.mutable = fmt.Sprintf("m%d", t.variableCount), true
	return v
}

func (t *translator) emit(s *statement) { t.out.append(s) }

func (t *translator) emitEffect(v value) { t.emit(&statement{kind: effectStatement, value: v}) }

// emitInto directs the statements that generate emits to b.
func (t *translator) emitInto(b *block, generate func()) {
	out, available := t.out, t.available
	t.out, t.available = b, map[string]value{}
	generate()
	t.out, t.available = out, available
}

func (t *translator) emitIf(condition value, generate func()) {
	s := newIf(condition)
	t.emitInto(s.body, generate)
	t.emit(s)
}

// define evaluates v now, and returns a stable value.
func (t *translator) define(v value) value { return t.defineVariable(v, false) }

// definePrecise is define for floating-point arithmetic, which the driver must not reassociate or simplify:
// nvcc's code relies on the rounding of each operation, and on NaN.
func (t *translator) definePrecise(v value) value { return t.defineVariable(v, true) }

func (t *translator) defineVariable(v value, precise bool) value {
	if v.stable {
		return v
	}
	if v.words != nil {
		return makePair(t.define(v.words[0]), t.define(v.words[1]))
	}
	isPure := !v.accessesMemory && !slices.ContainsFunc(v.uses, func(used *variable) bool { return used.mutable })
	if known, ok := t.available[v.text]; ok && isPure {
		return known
	}
	result := t.newVariable(v.typ)
	result.precise = precise
	t.emit(newAssignment(result, v))
	if isPure {
		t.available[v.text] = result.value()
	}
	return result.value()
}

// defineEffect evaluates v even if its result is unused.
func (t *translator) defineEffect(v value) value {
	result := t.newVariable(v.typ)
	t.emit(&statement{kind: effectStatement, target: result, value: v})
	return result.value()
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
