package glsl

import (
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

// translateInstruction emits the statements for in, or rejects it.
func (t *translator) translateInstruction(in *ir.Instruction) {
	t.instruction, t.modifiers = in, slices.Clone(in.Modifiers)
	t.takeModifier("ftz") // GLSL leaves subnormals to the driver
	if in.Guard.Kind == ir.NoOperand {
		t.translateOperation()
	} else {
		t.emitIf(t.read(in.Guard, ir.Pred), t.translateOperation)
	}
	if len(t.modifiers) > 0 {
		t.reject("modifier .%s has no translation", t.modifiers[0])
	}
}

func (t *translator) translateOperation() {
	switch in := t.instruction; in.Op {
	case ir.OpIntrinsic:
		t.translateIntrinsic()
	case ir.OpTex:
		t.translateTextureRead()
	case ir.OpLd, ir.OpLdu:
		t.translateLoad()
	case ir.OpSt:
		t.translateStore()
	case ir.OpAtom, ir.OpRed:
		t.translateAtomic()
	case ir.OpBar, ir.OpBarrier:
		t.translateBarrier()
	case ir.OpMembar, ir.OpFence:
		t.translateFence()
	case ir.OpShfl:
		t.translateShuffle()
	case ir.OpVote:
		t.translateVote()
	case ir.OpMov:
		t.translateMove()
	case ir.OpCvta: // an address is the same in every state space
		t.takeModifier("to")
		t.translateMove()
	case ir.OpCvt:
		t.translateConversion()
	case ir.OpSetp, ir.OpSet:
		t.translateComparison()
	case ir.OpSelp:
		t.translateSelection()
	case ir.OpTestp:
		t.setResult(ir.Pred, t.classifyFloat())
	default:
		if !t.translateArithmetic() {
			t.reject("the instruction has no translation")
		}
	}
}

// translateArithmetic reports whether the current instruction is one that it translates.
func (t *translator) translateArithmetic() bool {
	if len(t.instruction.Types) == 0 {
		return false
	}
	switch typ := t.typeAt(0); {
	case typ == ir.Pred:
		return t.translateLogic()
	case typ.Kind == ir.Float:
		return t.translateFloat(typ)
	case typ.Width == 64:
		return t.translateInteger64(typ)
	default:
		return t.translateInteger(typ)
	}
}

func (t *translator) translateLogic() bool {
	switch op := t.instruction.Op; op {
	case ir.OpNot:
		t.setResult(ir.Pred, not(t.source(0, ir.Pred)))
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		t.setResult(ir.Pred, combine(op.String(), t.source(0, ir.Pred), t.source(1, ir.Pred)))
	default:
		return false
	}
	return true
}

// combine applies the Boolean operation "and", "or" or "xor".
func combine(operation string, a, b value) value {
	switch operation {
	case "and":
		return and(a, b)
	case "or":
		return or(a, b)
	}
	return expr(boolType, "%s != %s", a, b)
}

// bitsOf returns the untyped type that has the size of typ.
func bitsOf(typ ir.Type) ir.Type {
	if typ == ir.Pred {
		return typ
	}
	return ir.Type{Kind: ir.Bits, Width: uint(8 * typ.Bytes())}
}

// readUntyped reads an operand for copying, without converting a 32-bit value to any type.
func (t *translator) readUntyped(o ir.Operand, typ ir.Type) value {
	if typ = bitsOf(typ); typ == ir.B32 {
		return t.readBits(o)
	}
	return t.read(o, typ)
}

func (t *translator) translateMove() {
	typ, results, sources := bitsOf(t.typeAt(0)), t.instruction.Results, t.sourceOperand(0).Flatten()
	partCount := max(len(results), len(sources))
	if partCount == 1 {
		t.setResult(typ, t.readUntyped(sources[0], typ))
		return
	}
	part := ir.Type{Kind: ir.Bits, Width: typ.Width / uint(partCount)}
	t.require(min(len(results), len(sources)) == 1 && part.Width >= 8)
	if len(sources) == 1 {
		words := slices.Clone(t.readWords(sources[0]))
		t.require(len(words) >= countWords(typ))
		for i := range words {
			words[i] = t.define(words[i])
		}
		for i, result := range results {
			t.write(result, part, extractPart(words, part, i))
		}
		return
	}
	parts := make([]value, partCount)
	for i, source := range sources {
		parts[i] = t.readUntyped(source, part)
	}
	words := packParts(parts, part)
	if len(words) == 2 {
		words[0] = makePair(words[0], words[1])
	}
	t.setResult(typ, words[0])
}

// extractPart returns element index of an array of typ that is stored in words. The bits above typ.Width are undefined.
func extractPart(words []value, typ ir.Type, index int) value {
	bit := index * 8 * typ.Bytes()
	switch word := words[bit/32]; {
	case typ.Width == 64:
		return makePair(word, words[bit/32+1])
	case bit%32 == 0:
		return word
	default:
		return expr(uintType, "%s >> %d", word.as(uintType), bit%32)
	}
}

// packParts returns the words that store parts, an array of typ whose elements are zero-extended.
func packParts(parts []value, typ ir.Type) (words []value) {
	for i, part := range parts {
		switch bit := i * 8 * typ.Bytes(); {
		case typ.Width == 64:
			words = append(words, part.word(0), part.word(1))
		case bit%32 == 0:
			words = append(words, part)
		default:
			words[bit/32] = expr(uintType, "%s | (%s << %d)", words[bit/32], part, bit%32)
		}
	}
	return words
}

func (t *translator) translateSelection() {
	typ := t.typeAt(0)
	operandType := bitsOf(typ)
	if typ == ir.F32 {
		operandType = typ
	}
	t.setResult(operandType, choose(t.source(2, ir.Pred), t.source(0, operandType), t.source(1, operandType)))
}
