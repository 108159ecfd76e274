package glsl

import "slices"

// placeBarriers emulates the shuffles, and then rewrites body so that every barrier is in uniform control flow.
// GLSL requires that, while a CUDA thread may return early and a warp may shuffle while others do not.
func (t *translator) placeBarriers(body *block) {
	t.emulateShuffles(body)
	h := hoister{t, findDivergentLoops(body)}
	body.statements = h.hoistBarriers(body.statements, trueValue, nil)
}

// hoister replaces the divergent control flow around barriers with predication.
type hoister struct {
	*translator
	divergentLoops map[*statement]bool
}

// hoistBarriers returns statements that all threads execute, and in which only those that satisfy guard have any effect.
// Inside a loop that hoistLoop rewrote, looping is the variable that a break clears; otherwise it is nil.
func (h hoister) hoistBarriers(statements []*statement, guard value, looping *variable) (hoisted []*statement) {
	isUniform := guard.constant
	for len(statements) > 0 {
		count := slices.IndexFunc(statements, (*statement).containsBarrier)
		if count < 0 {
			count = len(statements)
		}
		if count > 0 {
			hoisted = append(hoisted, applyGuard(slices.Clone(statements[:count]), guard, looping)...)
			statements = statements[count:]
			continue
		}
		s := statements[0]
		statements = statements[1:]
		switch {
		case s.kind == barrierStatement:
			hoisted = append(hoisted, s)
		case isUniform && !s.value.isDivergent() && !h.divergentLoops[s]:
			for _, inner := range s.listBlocks() {
				inner.statements = h.hoistBarriers(inner.statements, guard, nil)
			}
			hoisted = append(hoisted, s)
		case s.kind == ifStatement:
			taken := h.newVariable(boolType)
			hoisted = append(hoisted, newAssignment(taken, and(guard, s.value)))
			hoisted = append(hoisted, h.hoistBarriers(s.body.statements, and(guard, taken.value()), looping)...)
			hoisted = append(hoisted, h.hoistBarriers(s.alternative.statements, and(guard, not(taken.value())), looping)...)
		default:
			hoisted = append(hoisted, h.hoistLoop(s, guard)...)
		}
	}
	return hoisted
}

// applyGuard makes statements, which contain no barrier, conditional on guard.
func applyGuard(statements []*statement, guard value, looping *variable) []*statement {
	if guard.constant {
		return statements
	}
	if looping != nil && slices.ContainsFunc(statements, (*statement).containsBreak) {
		// A break now leaves this single-iteration loop, and skips the assignment that keeps the thread looping.
		once := newLoop(append(statements, newAssignment(looping, trueValue), newBreak())...)
		statements = []*statement{newAssignment(looping, falseValue), once}
	}
	return []*statement{newIf(guard, statements...)}
}

// hoistLoop returns a loop that all threads execute until a vote shows that each of them has left the original.
func (h hoister) hoistLoop(loop *statement, guard value) []*statement {
	looping := h.newMutable(boolType)
	body := &block{statements: h.hoistBarriers(loop.body.statements, looping.value(), looping)}
	h.emitInto(body, func() {
		count := h.sumAcrossThreads(uintLiteral(0), call(uintType, "uint", looping.value()))
		h.emit(newIf(expr(boolType, "%s == 0u", count), newBreak()))
	})
	h.tallies.live = true
	return []*statement{newAssignment(looping, guard), newLoop(body.statements...)}
}

// newBarrier returns a workgroup barrier, which also orders the accesses to shared memory.
func (t *translator) newBarrier() *statement {
	if t.features.BarrierOrdersSharedMemory {
		return &statement{kind: barrierStatement, value: expr("", "barrier()")}
	}
	return &statement{kind: barrierStatement, value: expr("", "memoryBarrierShared(); barrier()")}
}
