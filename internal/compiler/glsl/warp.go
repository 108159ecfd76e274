package glsl

import (
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

const (
	warpSize = 32
	// maxShuffleBatch is the most shuffles that share a pair of barriers. More would cost occupancy.
	maxShuffleBatch = 16
)

// needsSubgroups reports whether the kernel has warp instructions that the driver's subgroups can execute.
func (t *translator) needsSubgroups() bool {
	if !t.features.SubgroupShuffle || t.threadCount%warpSize != 0 {
		return false
	}
	for in := range t.allInstructions {
		if in.Op == ir.OpShfl || in.Op == ir.OpBar && slices.Contains(in.Modifiers, "warp") {
			return true
		}
	}
	return false
}

// threadIndex returns the thread's linear index in its block. With subgroups it derives from them,
// since GL does not specify which invocations share a subgroup.
func (t *translator) threadIndex() value {
	if t.usesSubgroups {
		return expr(uintType, "gl_SubgroupID * 32u + %s", t.laneIndex())
	}
	return value{text: "gl_LocalInvocationIndex", typ: uintType, varying: true, stable: true}
}

func (t *translator) laneIndex() value {
	if t.usesSubgroups {
		return value{text: "gl_SubgroupInvocationID", typ: uintType, varying: true, stable: true}
	}
	return expr(uintType, "%s & 31u", t.threadIndex())
}

func (t *translator) readSpecial(special ir.Special) value {
	width, height := uint32(t.linked.Threads[0]), uint32(t.linked.Threads[1])
	vectorComponent := func(name string, first ir.Special, varying bool) value {
		return value{text: name, stable: true, varying: varying}.component(uintType, int(special-first))
	}
	switch special {
	case ir.TidX, ir.TidY:
		if !t.usesSubgroups {
			return vectorComponent("gl_LocalInvocationID", ir.TidX, true)
		}
		return expr(uintType, "%s %c %s", t.threadIndex(), "%/"[special-ir.TidX], uintLiteral(width))
	case ir.CtaidX, ir.CtaidY:
		return vectorComponent("gl_WorkGroupID", ir.CtaidX, false)
	case ir.NctaidX, ir.NctaidY:
		return vectorComponent("gl_NumWorkGroups", ir.NctaidX, false)
	case ir.TidZ, ir.CtaidZ, ir.DynamicSharedSize:
		return uintLiteral(0)
	case ir.NtidZ, ir.NctaidZ:
		return uintLiteral(1)
	case ir.NtidX:
		return uintLiteral(width)
	case ir.NtidY:
		return uintLiteral(height)
	case ir.WarpSize:
		return uintLiteral(warpSize)
	case ir.LaneID:
		return t.laneIndex()
	case ir.WarpID:
		return expr(uintType, "%s >> 5", t.threadIndex())
	}
	return expr(uintType, laneMaskFormats[special], t.laneIndex())
}

var laneMaskFormats = map[ir.Special]string{
	ir.LaneMaskEq: "1u << %s", ir.LaneMaskLt: "(1u << %s) - 1u", ir.LaneMaskLe: "(2u << %s) - 1u",
	ir.LaneMaskGe: "~0u << %s", ir.LaneMaskGt: "~1u << %s",
}

func (t *translator) translateBarrier() {
	t.takeModifier("cta")
	t.takeModifier("aligned")
	if t.writesBuffers() {
		t.emitEffect(call("", "groupMemoryBarrier"))
	}
	t.synchronizes = true
	// A further source would be the number of threads that take part.
	if t.takeModifier("red") {
		t.require(len(t.instruction.Sources) == 2)
		t.reduceAcrossBlock(t.source(1, ir.Pred))
		return
	}
	t.require(t.takeModifier("sync") && len(t.instruction.Sources) == 1)
	if t.takeModifier("warp") && t.usesSubgroups {
		t.emitEffect(call("", "subgroupMemoryBarrierShared"))
		t.emitEffect(call("", "subgroupBarrier"))
	} else {
		t.emit(t.newBarrier())
	}
}

// sumAcrossThreads returns the sum of contribution over the executing threads that pass the same tally index.
// It includes barriers.
func (t *translator) sumAcrossThreads(index, contribution value) value {
	tally := expr(uintType, "%s[%s]", t.tallies.value(), index)
	tally.accessesMemory = true
	t.emit(t.newBarrier()) // the previous sum has been read
	t.emitEffect(expr("", "%s = 0u", tally))
	t.emit(t.newBarrier())
	t.emitEffect(call("", "atomicAdd", tally, contribution))
	t.emit(t.newBarrier())
	return t.define(tally)
}

// reduceAcrossBlock translates bar.red.
func (t *translator) reduceAcrossBlock(predicate value) {
	count := func(condition value) value {
		return t.sumAcrossThreads(uintLiteral(0), call(uintType, "uint", condition))
	}
	switch t.takeAnyModifier("popc", "and", "or") {
	case "and":
		t.setResult(ir.Pred, expr(boolType, "%s == 0u", count(not(predicate))))
	case "or":
		t.setResult(ir.Pred, expr(boolType, "%s != 0u", count(predicate)))
	default:
		t.setResult(ir.U32, count(predicate))
	}
}

func (t *translator) translateVote() {
	t.require(t.takeModifier("sync"))
	predicate, members := t.source(0, ir.Pred), t.source(1, ir.U32)
	ballot := func(condition value) value {
		bit := expr(uintType, "uint(%s) << %s", condition, t.laneIndex())
		return expr(uintType, "%s & %s", t.sumAcrossThreads(t.readSpecial(ir.WarpID), bit), members)
	}
	isEmpty := func(mask value) value { return expr(boolType, "%s == 0u", mask) }
	switch t.takeAnyModifier("ballot", "all", "any", "uni") {
	case "all":
		t.setResult(ir.Pred, isEmpty(ballot(not(predicate))))
	case "any":
		t.setResult(ir.Pred, not(isEmpty(ballot(predicate))))
	case "uni":
		t.setResult(ir.Pred, or(isEmpty(ballot(predicate)), isEmpty(ballot(not(predicate)))))
	default:
		t.setResult(ir.B32, ballot(predicate))
	}
}

func (t *translator) translateFence() {
	t.takeAnyModifier("sc", "acq_rel")
	if t.takeAnyModifier("cta", "gl", "gpu", "sys") == "cta" {
		t.emitEffect(call("", "groupMemoryBarrier"))
	} else {
		t.emitEffect(call("", "memoryBarrier"))
	}
	t.synchronizes = true
}

var shuffleLaneFunctions = map[string]string{"up": "findLaneUp", "down": "findLaneDown", "bfly": "findLaneXor", "idx": "findLaneAt"}

// translateShuffle ignores the member mask: the result is undefined in PTX too if the source lane does not take part.
func (t *translator) translateShuffle() {
	t.takeModifier("sync")
	mode := t.takeAnyModifier("up", "down", "bfly", "idx")
	t.require(mode != "" && len(t.instruction.Results) > 0)
	// The function returns the source lane, plus 32 if that is the thread's own because the requested one is out of range.
	found := t.define(call(uintType, shuffleLaneFunctions[mode], t.laneIndex(), t.source(1, ir.U32), t.source(2, ir.U32)))
	lane := t.define(expr(uintType, "%s & 31u", found))
	source := t.readBits(t.sourceOperand(0))
	var result value
	if t.usesSubgroups {
		result = call(source.typ, "subgroupShuffle", source, lane)
		result.accessesMemory = true // keeps it from being reused, or treated as uniform
	} else {
		shuffled := t.newVariable(uintType)
		t.emit(&statement{kind: shuffleStatement, target: shuffled, value: source.as(uintType), lane: lane})
		result = shuffled.value()
	}
	t.write(t.instruction.Results[0], ir.B32, result)
	if len(t.instruction.Results) > 1 {
		t.write(t.instruction.Results[1], ir.Pred, expr(boolType, "%s < 32u", found))
	}
}

// emulateShuffles replaces each shuffleStatement with an exchange through shared memory.
func (t *translator) emulateShuffles(b *block) {
	for _, s := range b.statements {
		for _, inner := range s.listBlocks() {
			t.emulateShuffles(inner)
		}
	}
	var emulated []*statement
	for remaining := b.statements; len(remaining) > 0; {
		first := slices.IndexFunc(remaining, func(s *statement) bool { return s.kind == shuffleStatement })
		if first < 0 {
			emulated = append(emulated, remaining...)
			break
		}
		batch, rest := t.emulateShuffleBatch(remaining[first:])
		emulated, remaining = append(append(emulated, remaining[:first]...), batch...), rest
	}
	b.statements = emulated
}

// emulateShuffleBatch emulates statements[0], a shuffle, together with the later shuffles that do not depend on it.
// The statements that must wait for the batch's results are returned in rest.
func (t *translator) emulateShuffleBatch(statements []*statement) (batch, rest []*statement) {
	freeBytes := t.features.SharedBytes - t.countSharedBytes() - wordBytes*t.countWarps() // less the tallies
	capacity := min(max(freeBytes/(wordBytes*t.exchangeStride()), 1), maxShuffleBatch)
	var loads []*statement
	// The variables that the delayed statements write and read.
	written, read := map[*variable]bool{}, map[*variable]bool{}
	delay := func(s *statement, uses []*variable) {
		written[s.target] = true
		for _, v := range uses {
			read[v] = true
		}
	}
	for len(statements) > 0 && len(loads) < capacity {
		s := statements[0]
		if s.kind != shuffleStatement && (s.kind != assignStatement || s.value.accessesMemory) {
			break
		}
		statements = statements[1:]
		switch uses := s.listUses(); {
		case written[s.target] || read[s.target] || slices.ContainsFunc(uses, func(v *variable) bool { return written[v] }):
			delay(s, uses)
			rest = append(rest, s)
		case s.kind == shuffleStatement:
			index, row := t.threadIndex(), uintLiteral(uint32(len(loads)*t.exchangeStride()))
			batch = append(batch, &statement{kind: effectStatement, value: expr("", "exchange[%s] = %s", add(index, row), s.value)})
			load := expr(uintType, "exchange[%s]", add(expr(uintType, "(%s & ~31u) + %s", index, s.lane), row))
			load.accessesMemory = true
			loads = append(loads, newAssignment(s.target, load))
			delay(s, s.lane.uses)
		default:
			batch = append(batch, s)
		}
	}
	t.exchangeRows = max(t.exchangeRows, len(loads))
	return slices.Concat(batch, []*statement{t.newBarrier()}, loads, []*statement{t.newBarrier()}), append(rest, statements...)
}

// exchangeStride is the number of words in the exchange array for one shuffle: the threads of whole warps.
func (t *translator) exchangeStride() int { return t.countWarps() * warpSize }

func (t *translator) countWarps() int { return roundUp(t.threadCount, warpSize) / warpSize }
