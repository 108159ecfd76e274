package ir

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// Module is the resolved top-level scope of a PTX module.
type Module struct {
	// Variables are those in the Global and Const state spaces that the module defines, in order.
	Variables []*Variable
	// Entries are the kernels that the module defines, in order.
	Entries []*ptx.Function

	globals   map[string]*Variable
	shared    map[string]*ptx.Variable // each kernel lays out the ones that it uses
	functions map[string]*ptx.Function
	callable  []*ptx.Function   // the defined .func functions
	addresses map[string]uint64 // of each callable function: its index plus 1
}

// NewModule resolves a module's top-level names and initializers. It fails with a *ptx.Error.
func NewModule(tree *ptx.Module) (*Module, error) {
	m := &Module{
		globals: map[string]*Variable{}, shared: map[string]*ptx.Variable{},
		functions: map[string]*ptx.Function{}, addresses: map[string]uint64{},
	}
	for _, f := range tree.Functions {
		if f.Body == nil {
			continue
		}
		if m.functions[f.Name] != nil {
			return nil, newRedefinitionError(f.Name, f.Line)
		}
		if m.functions[f.Name] = f; f.Entry {
			m.Entries = append(m.Entries, f)
		} else {
			m.callable = append(m.callable, f)
			m.addresses[f.Name] = uint64(len(m.callable))
		}
	}
	declared := map[string]bool{}
	for _, v := range tree.Variables {
		if declared[v.Name] || m.functions[v.Name] != nil {
			return nil, newRedefinitionError(v.Name, v.Line)
		}
		declared[v.Name] = true
		switch space := spacesByName[v.Space]; {
		case space == Shared:
			m.shared[v.Name] = v
		case (space == Global || space == Const) && v.Linkage != "extern":
			m.globals[v.Name] = newVariable(v, space, 0)
			m.Variables = append(m.Variables, m.globals[v.Name])
		}
	}
	for _, v := range tree.Variables {
		if err := m.encodeInitializer(v); err != nil {
			return nil, err
		}
	}
	return m, nil
}

func newRedefinitionError(name string, line int) *ptx.Error {
	return &ptx.Error{Line: line, Message: name + " is defined twice"}
}

func newVariable(v *ptx.Variable, space Space, offset int) *Variable {
	return &Variable{
		Name: v.Name, Space: space, Type: typesByName[v.Type], Line: v.Line,
		Offset: offset, Size: v.Size(), Alignment: v.Alignment(), Extern: v.Linkage == "extern",
	}
}

// encodeInitializer sets the Data and Relocations of a member of m.Variables, and ignores any other declaration.
func (m *Module) encodeInitializer(declaration *ptx.Variable) error {
	v, elementBytes := m.globals[declaration.Name], ptx.TypeSize(declaration.Type)
	if v == nil {
		return nil
	}
	for _, o := range declaration.Init {
		bits := encodeLiteral(o, v.Type)
		if target := m.globals[o.Name]; target != nil {
			v.Relocations = append(v.Relocations, Relocation{Offset: len(v.Data), Target: target, Addend: o.Offset})
		} else if address, found := m.addresses[o.Name]; found {
			bits = address + uint64(o.Offset)
		} else if o.Name != "" {
			return &ptx.Error{Line: v.Line, Message: fmt.Sprintf("the initializer of %s refers to %q, which is not defined", v.Name, o.Name)}
		}
		var element [16]byte
		binary.LittleEndian.PutUint64(element[:], bits)
		v.Data = append(v.Data, element[:elementBytes]...)
	}
	return nil
}

// encodeLiteral returns the bits of a literal, converting a float to the precision of t.
func encodeLiteral(o ptx.Operand, t Type) uint64 {
	switch {
	case o.Kind == ptx.Double && t == F32:
		return uint64(math.Float32bits(float32(math.Float64frombits(o.Bits))))
	case o.Kind == ptx.Single && t == F64:
		return math.Float64bits(float64(math.Float32frombits(uint32(o.Bits))))
	}
	return o.Bits
}
