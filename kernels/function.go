package kernels

import (
	"encoding/binary"
	"reflect"

	"github.com/glcuda/glcuda/internal/compiler/link"
)

// Limits of one function.
const (
	MaxInputs    = link.MaxInputs
	MaxOutputs   = link.MaxOutputs
	MaxArgsBytes = link.MaxArgsBytes
)

// Function is a kernel or a per-pixel function, for a stage.Kernel. It is safe for concurrent use.
type Function struct {
	linkable *link.Function
	params   []Param
	inputs   []string
}

// Name is the function's name in its source.
func (f *Function) Name() string { return f.Linkable().Name() }

// Linkable returns the linker's form of the function, or nil for a nil or zero Function. It is for this module's packages.
func (f *Function) Linkable() *link.Function {
	if f == nil {
		return nil
	}
	return f.linkable
}

// NoArgs is the argument struct of a function that has none.
type NoArgs struct{}

// Typed is a function whose arguments are an A, for a stage.Graph's Map and Launch. It is a plain value.
type Typed[A any] struct{ function *Function }

// NewTyped is the reverse of [Function.Linkable], and does not check A. It is for this module's packages: use [Module.Bind].
func NewTyped[A any](f *link.Function) Typed[A] { return Typed[A]{&Function{linkable: f}} }

// Bind finds a function as [Module.Function] does. It checks that A holds only fixed-size numbers, and has the
// size of the function's argument struct.
func (m *Module) Bind[A any](name string) (Typed[A], error) {
	f, err := m.Function(name)
	if err != nil {
		return Typed[A]{}, err
	}
	var args A
	argsType := reflect.TypeFor[A]()
	if binary.Size(args) < 0 || argsType.Kind() == reflect.Slice {
		return Typed[A]{}, invalidf("the argument type %v must hold only fixed-size numbers, such as float32 and int32", argsType)
	}
	if err := f.linkable.CheckArgs(int(argsType.Size())); err != nil {
		return Typed[A]{}, err
	}
	return Typed[A]{f}, nil
}

// Function returns the function without its type.
func (t Typed[A]) Function() *Function { return t.function }
