package ir

import (
	"slices"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// callSite holds the result and argument lists of a call instruction.
type callSite struct{ results, arguments []ptx.Operand }

// cutList splits a leading list in parentheses, if there is one, from the other operands.
func cutList(operands []ptx.Operand) (list, rest []ptx.Operand) {
	if len(operands) > 0 && operands[0].Kind == ptx.List {
		return operands[0].Elems, operands[1:]
	}
	return nil, operands
}

// buildCall builds "call (results), callee, (arguments), targets", of which only the callee is required.
func (b *builder) buildCall(guard Operand, operands []ptx.Operand) {
	var site callSite
	if site.results, operands = cutList(operands); !b.checkSyntax(len(operands) > 0) {
		return
	}
	callee := operands[0]
	site.arguments, operands = cutList(operands[1:])
	switch f := b.module.functions[callee.Name]; {
	case len(operands) == 1:
		b.buildGuarded(guard, func() { b.buildIndirectCall(b.resolveSource(callee, U64), b.resolveTargets(operands[0].Name), site) })
	case !b.checkSyntax(len(operands) == 0 && callee.Name != ""):
	case f == nil:
		b.emitExternalCall(guard, callee.Name, site)
	case f.Entry:
		b.fail("%s is a kernel, which cannot be called", f.Name)
	default:
		b.buildGuarded(guard, func() { b.inlineCall(f, site) })
	}
}

func (b *builder) emitExternalCall(guard Operand, callee string, site callSite) {
	in := &Instruction{Op: OpCall, Guard: guard, Callee: callee, Sources: b.resolveSources(site.arguments, Type{})}
	if strings.HasPrefix(callee, IntrinsicPrefix) {
		in.Op = OpIntrinsic
	}
	for _, o := range site.results {
		if v := b.lookUp(o.Name).variable; v != nil {
			in.Results = append(in.Results, Operand{Kind: VariableOperand, Variable: v})
		} else {
			in.Results = append(in.Results, b.resolveResult(o))
		}
	}
	b.emit(in)
}

// buildIndirectCall inlines every function that pointer may refer to.
func (b *builder) buildIndirectCall(pointer Operand, targets *ptx.Targets, site callSite) {
	end := &Block{}
	for _, f := range b.module.callable {
		if b.countStatement(); b.err != nil || b.isInlining(f) || !isCallTarget(f, targets) {
			continue
		}
		b.buildGuarded(b.emitEquality(U64, pointer, b.module.addresses[f.Name]), func() {
			b.inlineCall(f, site)
			b.branchTo(Operand{}, end)
		})
	}
	b.terminate(InvalidTarget, Operand{})
	b.startBlock(end)
}

func isCallTarget(f *ptx.Function, targets *ptx.Targets) bool {
	sameSize := func(a, b *ptx.Variable) bool { return a.Size() == b.Size() }
	if p := targets.Prototype; p != nil {
		return slices.EqualFunc(p.Params, f.Params, sameSize) && slices.EqualFunc(p.Results, f.Results, sameSize)
	}
	return slices.Contains(targets.Names, f.Name)
}

func (b *builder) isInlining(f *ptx.Function) bool {
	return slices.ContainsFunc(b.callStack, func(frame callFrame) bool { return frame.function == f })
}

func (b *builder) inlineCall(f *ptx.Function, site callSite) {
	switch {
	case len(site.results) != len(f.Results) || len(site.arguments) != len(f.Params):
		b.fail("%s has %d results and %d parameters, got %d and %d", f.Name, len(f.Results), len(f.Params), len(site.results), len(site.arguments))
		return
	case b.isInlining(f) || len(b.callStack) > maxCallDepth:
		b.fail("recursion and calls more than %d deep are not supported", maxCallDepth)
		return
	}
	formals, call := &scope{}, b.syntax
	for i, formal := range f.Params {
		if register := b.bindFormal(formals, formal, site.arguments[i]); register.Kind == RegisterOperand {
			t := register.Register.Type
			b.emitMove(t, register, b.resolveSource(site.arguments[i], t))
		}
	}
	results := make([]Operand, len(f.Results))
	for i, formal := range f.Results {
		results[i] = b.bindFormal(formals, formal, site.results[i])
	}
	leaveScope := b.enterScope(formals)
	b.buildFunction(f)
	leaveScope()
	b.syntax = call
	for i, register := range results {
		if register.Kind == RegisterOperand {
			b.emitMove(register.Register.Type, b.resolveResult(site.results[i]), register)
		}
	}
}

// bindFormal defines a formal parameter or result. One in .param space aliases the caller's variable.
// One in .reg space is a new register, which is returned for the caller to copy.
func (b *builder) bindFormal(formals *scope, formal *ptx.Variable, actual ptx.Operand) (register Operand) {
	if formal.Space == "reg" {
		register = b.newRegister(formal.Name, typesByName[formal.Type])
		formals.setSymbol(formal.Name, symbol{register: register.Register})
		return register
	}
	v := b.lookUp(actual.Name).variable
	if v == nil {
		b.failUndeclared(actual.Name, "variable")
	}
	formals.setSymbol(formal.Name, symbol{variable: v})
	return Operand{}
}

func (b *builder) emitMove(t Type, result, source Operand) {
	b.countStatement()
	b.emit(&Instruction{Op: OpMov, Types: []Type{t}, Results: []Operand{result}, Sources: []Operand{source}})
}
