package ir

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// symbol is the definition of a name. At most one field is set.
type symbol struct {
	register *Register
	variable *Variable
	label    *Block
	targets  *ptx.Targets
}

type scope struct {
	parent  *scope
	symbols map[string]symbol
	ranges  map[string]*ptx.Variable // each %r<N> by its prefix; a member joins symbols at its first use
}

func (s *scope) setSymbol(name string, definition symbol) symbol {
	if s.symbols == nil {
		s.symbols = map[string]symbol{}
	}
	s.symbols[name] = definition
	return definition
}

// enterScope opens a scope, and returns the function that closes it and releases its local memory.
func (b *builder) enterScope(parent *scope) (leave func()) {
	outer, localTop := b.scope, b.localTop
	b.scope = &scope{parent: parent}
	return func() { b.scope, b.localTop = outer, localTop }
}

func (b *builder) define(name string, line int, definition symbol) {
	if _, found := b.scope.symbols[name]; found {
		b.setError(newRedefinitionError(name, line))
	}
	b.scope.setSymbol(name, definition)
}

func (b *builder) declareVariable(v *ptx.Variable) {
	isScalarRegister := v.Space == "reg" && v.Vector == 0 && v.Dims == nil
	switch {
	case isScalarRegister && v.Count == 0:
		b.define(v.Name, v.Line, symbol{register: b.newRegister(v.Name, typesByName[v.Type]).Register})
	case isScalarRegister:
		if b.scope.ranges == nil {
			b.scope.ranges = map[string]*ptx.Variable{}
		}
		b.scope.ranges[v.Name] = v
	case v.Space == "local" || v.Space == "param":
		b.define(v.Name, v.Line, symbol{variable: b.allocateLocal(v)})
	case v.Space == "shared":
		b.define(v.Name, v.Line, symbol{variable: b.allocateShared(v)})
	default:
		b.setError(&ptx.Error{Line: v.Line, Message: fmt.Sprintf(
			"unsupported declaration of %s: a function may declare scalar registers and .local, .param and .shared variables", v.Name)})
	}
}

func (b *builder) newRegister(name string, t Type) Operand {
	r := &b.registers.allocate(1)[0]
	*r = Register{Index: len(b.kernel.Registers), Name: name, Type: t}
	b.kernel.Registers = append(b.kernel.Registers, r)
	return Operand{Kind: RegisterOperand, Register: r}
}

func (b *builder) allocateLocal(declaration *ptx.Variable) *Variable {
	var offset int
	offset, b.localTop = declaration.AllocateAfter(b.localTop)
	v := newVariable(declaration, Local, offset)
	b.kernel.Local, b.kernel.LocalBytes = append(b.kernel.Local, v), max(b.kernel.LocalBytes, b.localTop)
	return v
}

// allocateShared returns the same variable for a declaration, however often its function is inlined.
func (b *builder) allocateShared(declaration *ptx.Variable) *Variable {
	v := b.sharedVariables[declaration]
	if v == nil {
		if v = newVariable(declaration, Shared, 0); !v.Extern {
			v.Offset, b.kernel.SharedBytes = declaration.AllocateAfter(b.kernel.SharedBytes)
		}
		b.sharedVariables[declaration], b.kernel.Shared = v, append(b.kernel.Shared, v)
	}
	return v
}

// lookUp searches the open scopes from the innermost, then the module's variables. It returns the zero symbol for an unknown name.
func (b *builder) lookUp(name string) symbol {
	for s := b.scope; s != nil; s = s.parent {
		if definition, found := s.symbols[name]; found {
			return definition
		}
		if s.ranges == nil {
			continue
		}
		prefix := strings.TrimRight(name, "0123456789")
		if declaration := s.ranges[prefix]; declaration != nil {
			if index, err := strconv.Atoi(name[len(prefix):]); err == nil && index < declaration.Count {
				return s.setSymbol(name, symbol{register: b.newRegister(name, typesByName[declaration.Type]).Register})
			}
		}
	}
	if declaration := b.module.shared[name]; declaration != nil {
		return symbol{variable: b.allocateShared(declaration)}
	}
	v := b.module.globals[name]
	if v != nil && !b.usedGlobals[v] {
		b.usedGlobals[v], b.kernel.Globals = true, append(b.kernel.Globals, v)
	}
	return symbol{variable: v}
}

func (b *builder) failUndeclared(name, expected string) {
	b.fail("%q is not a declared %s", name, expected)
}

func (b *builder) resolveRegister(name string) Operand {
	r := b.lookUp(name).register
	if r == nil {
		b.failUndeclared(name, "register")
	}
	return Operand{Kind: RegisterOperand, Register: r}
}

func (b *builder) resolveLabel(name string) *Block {
	label := b.lookUp(name).label
	if label == nil {
		b.failUndeclared(name, "label")
	}
	return label
}

func (b *builder) resolveTargets(name string) *ptx.Targets {
	if targets := b.lookUp(name).targets; targets != nil {
		return targets
	}
	b.failUndeclared(name, "list of targets")
	return &ptx.Targets{}
}
