package glsl

import "slices"

// moveLoopExits makes each divergent loop in b exit only at the start of an iteration. See Features.CorruptsLoopResults.
// exited is the flag of the enclosing loop, or nil if that loop keeps its exits.
func (t *translator) moveLoopExits(b *block, divergentLoops map[*statement]bool, exited *variable) {
	var statements []*statement
	for _, s := range b.statements {
		switch {
		case s.kind == breakStatement && exited != nil:
			statements = append(statements, newAssignment(exited, trueValue))
			s = &statement{kind: continueStatement}
		case s.kind == ifStatement:
			t.moveLoopExits(s.body, divergentLoops, exited)
			t.moveLoopExits(s.alternative, divergentLoops, exited)
		case s.kind == loopStatement && divergentLoops[s] && !s.containsBarrier():
			flag := t.newMutable(boolType)
			t.moveLoopExits(s.body, divergentLoops, flag)
			statements = append(statements, newAssignment(flag, falseValue))
			s.body.statements = slices.Insert(s.body.statements, 0, newIf(flag.value(), newBreak()))
		case s.kind == loopStatement:
			t.moveLoopExits(s.body, divergentLoops, nil)
		}
		statements = append(statements, s)
	}
	b.statements = statements
}

// detectTruncatedLoops appends a loop of six iterations to a body that has loops. If the driver's limit has been reached,
// that loop is cut short too, and the shader reports it. See Features.LimitsLoops.
func (t *translator) detectTruncatedLoops(body *block) {
	if !slices.ContainsFunc(body.statements, func(s *statement) bool { return s.contains(loopStatement) }) {
		return
	}
	t.reportsStatus = true
	count := t.newMutable(uintType)
	// The compiler cannot know that the grid's depth is 1, nor derive the second condition from the first.
	isLast := expr(boolType, "%s > gl_NumWorkGroups.z + 4u", count.value())
	isTruncated := expr(boolType, "%s != gl_NumWorkGroups.z + 5u", count.value())
	body.append(newAssignment(count, uintLiteral(0)),
		newLoop(newAssignment(count, add(count.value(), uintLiteral(1))), newIf(isLast, newBreak())),
		newIf(isTruncated, &statement{kind: effectStatement, value: expr("", "status = 1u")}))
}
