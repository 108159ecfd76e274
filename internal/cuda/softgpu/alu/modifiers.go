package alu

import (
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ir"
)

// Modifiers tracks which of an instruction's modifiers have been consumed, so that an unsupported one is rejected.
type Modifiers struct {
	names []string
	taken uint64    // a bit for each of names
	types []ir.Type // not yet taken
	space ir.Space  // Generic once taken
}

// NewModifiers returns the modifiers, types and state space of an instruction, with none taken.
func NewModifiers(in *ir.Instruction) Modifiers {
	return Modifiers{names: in.Modifiers, types: in.Types, space: in.Space}
}

// TakeFunc removes and returns the first modifier that matches, or "".
func (m *Modifiers) TakeFunc(matches func(string) bool) string {
	for i, name := range m.names {
		if m.taken>>i&1 == 0 && matches(name) {
			m.taken |= 1 << i
			return name
		}
	}
	return ""
}

// Take removes and returns the first modifier that is among the choices, or "".
func (m *Modifiers) Take(choices ...string) string {
	return m.TakeFunc(func(name string) bool { return slices.Contains(choices, name) })
}

// Has takes a modifier, and reports whether it was present.
func (m *Modifiers) Has(name string) bool { return m.Take(name) != "" }

// TakeType takes the next type. It returns the zero Type if there is none, or if that is a bfloat16 type, which is not supported.
func (m *Modifiers) TakeType() (t ir.Type) {
	if len(m.types) > 0 && m.types[0].Kind != ir.BFloat {
		t, m.types = m.types[0], m.types[1:]
	}
	return t
}

// TakeSpace takes the state space. Constant memory is reported as Global, where the device keeps it.
func (m *Modifiers) TakeSpace() ir.Space {
	space := m.space
	if m.space = ir.Generic; space == ir.Const {
		return ir.Global
	}
	return space
}

// Done reports whether all modifiers were taken.
func (m *Modifiers) Done() bool {
	return len(m.names) < 64 && m.taken == 1<<len(m.names)-1 && len(m.types) == 0 && m.space == ir.Generic
}

// takeIfLast takes one of the choices if it is the last remaining modifier, and reports whether none remains.
func (m *Modifiers) takeIfLast(choices ...string) bool {
	rest := *m
	if rest.Take(choices...); rest.Done() {
		*m = rest
	}
	return m.Done()
}

// takeTableEntry takes the first modifier that is in the table, and returns its entry or else the zero value.
func takeTableEntry[T any](m *Modifiers, table map[string]T) (entry T) {
	m.TakeFunc(func(name string) (found bool) {
		entry, found = table[name]
		return found
	})
	return entry
}
