package glsl

import (
	"slices"
	"strings"
)

type statementKind uint8

const (
	assignStatement   statementKind = iota // target = value
	effectStatement                        // value, or target = value, evaluated for its side effect
	ifStatement                            // if (value) body else alternative
	loopStatement                          // for (;;) body
	breakStatement                         // leaves the innermost loop
	continueStatement                      // starts its next iteration; only moveLoopExits emits it
	barrierStatement                       // value, which all threads of the workgroup must execute together
	shuffleStatement                       // target = value of the thread at lane; placeBarriers replaces it
)

// statement is a node of the shader's syntax tree.
type statement struct {
	kind              statementKind
	target            *variable
	value, lane       value
	body, alternative *block
}

// block is a list of statements, and a scope.
type block struct {
	statements []*statement

	// Set by assignScopes.
	parent  *block
	depth   int
	hoisted []*variable
}

func (b *block) append(statements ...*statement) { b.statements = append(b.statements, statements...) }

func newAssignment(target *variable, v value) *statement {
	return &statement{kind: assignStatement, target: target, value: v}
}

func newIf(condition value, body ...*statement) *statement {
	return &statement{kind: ifStatement, value: condition, body: &block{statements: body}, alternative: &block{}}
}

func newLoop(body ...*statement) *statement {
	return &statement{kind: loopStatement, body: &block{statements: body}}
}

func newBreak() *statement { return &statement{kind: breakStatement} }

func (s *statement) listBlocks() []*block {
	switch s.kind {
	case ifStatement:
		return []*block{s.body, s.alternative}
	case loopStatement:
		return []*block{s.body}
	}
	return nil
}

// listUses returns the variables that s reads, without those of nested statements.
func (s *statement) listUses() []*variable {
	if s.kind == shuffleStatement {
		return slices.Concat(s.value.uses, s.lane.uses)
	}
	return s.value.uses
}

// contains reports whether s or a statement nested in it has the kind.
func (s *statement) contains(kind statementKind) bool {
	return s.kind == kind || slices.ContainsFunc(s.listBlocks(), func(b *block) bool {
		return slices.ContainsFunc(b.statements, func(inner *statement) bool { return inner.contains(kind) })
	})
}

func (s *statement) containsBarrier() bool { return s.contains(barrierStatement) }

// containsBreak reports whether s can leave the loop that encloses it.
func (s *statement) containsBreak() bool {
	return s.kind == breakStatement || s.kind == ifStatement && slices.ContainsFunc(s.listBlocks(), func(b *block) bool {
		return slices.ContainsFunc(b.statements, (*statement).containsBreak)
	})
}

// removeDeadCode deletes the statements that no side effect depends on, and marks the remaining variables live.
func removeDeadCode(body *block) {
	required := map[*statement]bool{}
	for count := -1; count != len(required); {
		count = len(required)
		markRequired(body, required)
	}
	sweep(body, required)
}

// markRequired makes one backward pass, and reports whether b has a required statement.
func markRequired(b *block, required map[*statement]bool) (found bool) {
	for _, s := range slices.Backward(b.statements) {
		isRequired := s.kind != ifStatement
		if s.kind == assignStatement || s.kind == shuffleStatement {
			isRequired = s.target.live
		}
		for _, inner := range s.listBlocks() {
			isRequired = markRequired(inner, required) || isRequired
		}
		if isRequired {
			found, required[s] = true, true
			for _, v := range s.listUses() {
				v.live = true
			}
		}
	}
	return found
}

func sweep(b *block, required map[*statement]bool) {
	b.statements = slices.DeleteFunc(b.statements, func(s *statement) bool { return !required[s] })
	for _, s := range b.statements {
		for _, inner := range s.listBlocks() {
			sweep(inner, required)
		}
		if s.kind == ifStatement && len(s.body.statements) == 0 {
			s.value, s.body, s.alternative = not(s.value), s.alternative, s.body
		}
	}
}

// assignScopes gives each immutable variable the innermost scope that contains its uses, which keeps it from being
// live around a loop. Mutable variables belong to the outermost scope.
func assignScopes(root *block) {
	var variables []*variable
	mention := func(v *variable, b *block) {
		if v == nil || v.global {
			return
		}
		if v.scope == nil {
			v.scope, variables = b, append(variables, v)
			if v.mutable {
				v.scope, v.hoisted = root, true
			}
		}
		for b != v.scope {
			if b.depth > v.scope.depth {
				b = b.parent
			} else {
				v.scope, v.hoisted = v.scope.parent, true
			}
		}
	}
	var visit func(*block)
	visit = func(b *block) {
		for _, s := range b.statements {
			for _, v := range s.listUses() {
				mention(v, b)
			}
			mention(s.target, b)
			for _, inner := range s.listBlocks() {
				inner.parent, inner.depth = b, b.depth+1
				visit(inner)
			}
		}
	}
	visit(root)
	for _, v := range variables {
		if v.hoisted {
			v.scope.hoisted = append(v.scope.hoisted, v)
		}
	}
}

func (v *variable) declaration() string {
	if v.precise {
		return "precise " + string(v.typ) + " " + v.name
	}
	return string(v.typ) + " " + v.name
}

// maxIndent bounds the indentation, so that the source's size is linear in the kernel's.
const maxIndent = 16

// print writes b in braces. It requires assignScopes.
func (b *block) print(out *strings.Builder) {
	indent := strings.Repeat("\t", min(b.depth+1, maxIndent))
	out.WriteString("{\n")
	for _, v := range b.hoisted {
		out.WriteString(indent + v.declaration() + ";\n")
	}
	for _, s := range b.statements {
		out.WriteString(indent)
		switch {
		case s.kind == ifStatement:
			out.WriteString("if (" + s.value.text + ") ")
			if s.body.print(out); len(s.alternative.statements) > 0 {
				out.WriteString(" else ")
				s.alternative.print(out)
			}
		case s.kind == loopStatement:
			out.WriteString("for (;;) ")
			s.body.print(out)
		case s.kind == breakStatement:
			out.WriteString("break;")
		case s.kind == continueStatement:
			out.WriteString("continue;")
		case s.target == nil:
			out.WriteString(s.value.text + ";")
		case s.target.hoisted:
			out.WriteString(s.target.name + " = " + s.value.text + ";")
		default:
			out.WriteString(s.target.declaration() + " = " + s.value.text + ";")
		}
		out.WriteByte('\n')
	}
	out.WriteString(indent[1:] + "}")
}
