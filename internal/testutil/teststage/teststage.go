// Package teststage has stages as a user would write them, whose results are easy to predict.
package teststage

import (
	_ "embed"
	"sync"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
)

//go:generate go run ../../cmd/kernelgen

// PTX is stages.cu, compiled.
//
//go:embed stages.ptx
var PTX string

var module = sync.OnceValue(func() *kernels.Module { return must(kernels.Load(PTX)) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Function is one of stages.cu.
func Function(name string) *kernels.Function { return must(module().Function(name)) }

func bind[A any](name string) kernels.Typed[A] { return must(module().Bind[A](name)) }

// The functions of stages.cu, for stages that declare their own work.
var (
	AffineFunction  = bind[[2]float32]("affine")
	MaskedFunction  = bind[kernels.NoArgs]("masked")
	CountedFunction = bind[kernels.NoArgs]("counted")
	ShiftKernel     = bind[int32]("shift")
	SumKernel       = bind[int32]("sum")
	CountKernel     = bind[float32]("count")
)

func kernel(name string, args any) *stage.Kernel {
	return &stage.Kernel{Function: Function(name), Args: args}
}

// Affine is a per-pixel stage: red, green and blue times gain, plus offset. Its Args are a []float32.
func Affine(gain, offset float32) *stage.Kernel { return kernel("affine", []float32{gain, offset}) }

// Masked is a per-pixel stage that multiplies by an extra input.
func Masked(input string) *stage.Kernel {
	k := kernel("masked", nil)
	k.Inputs = []string{input}
	return k
}

// Shift is a kernel that gives each pixel the one so many to its right.
func Shift(by int32) *stage.Kernel { return kernel("shift", &struct{ By int32 }{by}) }

// Pattern is a source of x, y, the time and the seed.
func Pattern() *stage.Kernel {
	k := kernel("pattern", nil)
	k.Source = true
	return k
}

// Peek is a per-pixel stage that multiplies by the float at an address.
func Peek(address uint64) *stage.Kernel { return kernel("peek", &struct{ Address uint64 }{address}) }

// Custom is a stage whose Declare is a field.
type Custom struct {
	stage.Base
	Work func(*stage.Graph)
}

// Declare implements [stage.Stage].
func (c *Custom) Declare(g *stage.Graph) { c.Work(g) }

// Sum gives the sum of all frames in its history.
type Sum struct{ stage.Base }

// Declare implements [stage.Stage].
func (*Sum) Declare(g *stage.Graph) {
	color := g.Color(stage.Linear)
	previous, next, valid := g.History("sum", color.Width, color.Height, cudart.RGBA32F)
	var add int32
	if valid {
		add = 1
	}
	g.Launch(SumKernel, add, stage.Pass{Reads: []stage.Resource{color, previous}, Writes: []stage.Resource{next}})
	g.SetColor(next)
}

// Counter replaces red with the number of frames that its state has seen.
type Counter struct{ stage.Base }

// Declare implements [stage.Stage].
func (*Counter) Declare(g *stage.Graph) {
	count := g.State("count", 4)
	g.Launch(CountKernel, 1, stage.Pass{Reads: []stage.Resource{count}, Width: 1, Height: 1})
	g.SetColor(g.Map(CountedFunction, kernels.NoArgs{}, g.Color(stage.Linear), count))
}

// Adder launches an ordinary kernel from a callback.
type Adder struct {
	kernel *cudart.Function
	// Amount is added to red, green and blue, after Steps of wasted work.
	Amount float32
	Steps  uint32
}

// NewAdder loads its kernel into a context.
func NewAdder(tb testing.TB, ctx *cudart.Context, amount float32) *Adder {
	tb.Helper()
	return &Adder{kernel: expect.Must(expect.Must(ctx.LoadModule(addPTX))(tb).Function("add"))(tb), Amount: amount}
}

//go:embed add.ptx
var addPTX string

// InPlace suits [stage.Func].
func (a *Adder) InPlace(array cudart.Array, stream cudart.Stream) error {
	return a.Add(stream, array, array)
}

// Add fills one RGBA32F array from another.
func (a *Adder) Add(stream cudart.Stream, from, to cudart.Array) error {
	source, err := from.Surface()
	if err != nil {
		return err
	}
	target, err := to.Surface()
	if err != nil {
		return err
	}
	return a.kernel.Launch(stream, cudart.Cover(to.Width(), to.Height()), source, target, int32(to.Width()), int32(to.Height()), a.Amount, a.Steps)
}
