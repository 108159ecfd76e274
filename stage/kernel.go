package stage

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"unsafe"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/textfile"
	"github.com/glcuda/glcuda/kernels"
)

// maxKernelFileBytes is the maximum size of a .ptx or .cu file.
const maxKernelFileBytes = 16 << 20

// Kernel runs a function written with glcuda.cuh. A per-pixel function fuses as the built-in ones do, and has Inputs
// from slot 0. A kernel has the current image in slot 0, then Inputs, and writes output 0.
type Kernel struct {
	Base
	Function *kernels.Function
	File     string `help:"a .ptx file, or a .cu file where NVRTC is installed"`
	Entry    string `param:"function" help:"the function's name, if the file has several"`
	// Args is a pointer to a struct of fixed-size numbers, laid out as the function's is, or a []float32.
	// Without it, a function that has GLCUDA_PARAMS gets the values of those: see [Params].
	Args any `help:"the function's argument struct, as floats"`
	// Inputs defaults to the names that the function declares with GLCUDA_INPUT.
	Inputs []string `help:"the frame's extra images that it reads, such as depth"`
	Space  Space    `help:"the color space of its input and output"`
	Width  int      `range:"0,32768" help:"of a kernel's output; 0 is the input's"`
	Height int      `range:"0,32768" help:"of a kernel's output; 0 is the input's"`
	Source bool     `help:"the kernel does not read the current image, so Inputs start at slot 0"`

	declared declaredArgs
}

// Load reads or compiles File, and sets Function. Declared parameters keep their edited values where they still apply.
func (k *Kernel) Load() error {
	if k.File == "" {
		return invalidf(`file is required, as in kernel(file="effect.ptx")`)
	}
	text, err := textfile.Read(k.File, maxKernelFileBytes)
	if err != nil {
		return err
	}
	var module *kernels.Module
	switch strings.ToLower(filepath.Ext(k.File)) {
	case ".cu":
		module, err = kernels.Compile(filepath.Base(k.File), text)
	case ".ptx":
		module, err = kernels.Load(text)
	default:
		err = invalidf("the file extension must be .ptx or .cu")
	}
	var function *kernels.Function
	if err == nil {
		function, err = module.Function(k.Entry)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", k.File, err)
	}
	k.Function = function
	return nil
}

func (k *Kernel) function() *link.Function { return k.Function.Linkable() }

// argBytes is the memory of Args.
func (k *Kernel) argBytes() ([]byte, error) {
	switch v := reflect.ValueOf(k.Args); {
	case k.Args == nil:
		return nil, nil
	case v.Type() == reflect.TypeFor[[]float32]():
		return unsafe.Slice((*byte)(v.UnsafePointer()), 4*v.Len()), nil
	case v.Kind() == reflect.Pointer && !v.IsNil() && v.Elem().Kind() == reflect.Struct && binary.Size(k.Args) >= 0:
		return unsafe.Slice((*byte)(v.UnsafePointer()), v.Elem().Type().Size()), nil
	}
	return nil, invalidf("Args is a %T, but must be a []float32, or a pointer to a struct of fixed-size numbers", k.Args)
}

func (k *Kernel) check() error {
	if k.Function == nil {
		return invalidf("Function is nil: set it, or set File and call Load")
	}
	signature, err := k.function().Signature()
	if err != nil {
		return err
	}
	if signature.PerPixel && (k.Source || k.Width != 0 || k.Height != 0) {
		return invalidf("%s is a per-pixel function, so Source, Width and Height must be zero: use a GLCUDA_KERNEL", k.Function.Name())
	}
	if err := k.checkDeclaredNames(); err != nil {
		return err
	}
	args, err := k.argBytes()
	if err != nil || k.usesDeclaredArgs() {
		return err
	}
	return k.function().CheckArgs(len(args))
}

// Declare implements [Stage].
func (k *Kernel) Declare(g *Graph) {
	if g.Redirect(k) {
		return
	}
	var argStorage declaredArgs
	args := k.packArgs(g, &argStorage)
	var storage [kernels.MaxInputs + 1]Resource
	reads := storage[:0]
	if !k.Source {
		reads = append(reads, g.Color(k.Space))
	}
	reads = g.appendInputs(reads, k.getInputs())
	if signature, _ := k.function().Signature(); signature.PerPixel {
		g.SetColor(g.mapPixels(k.Function, args, reads[0], reads[1:]))
		return
	}
	out := g.NewImage(cmp.Or(k.Width, g.size[0]), cmp.Or(k.Height, g.size[1]), cudart.Format{})
	g.addNode(framegraph.Kernel, k.Function, args, &Pass{Reads: reads, Writes: []Resource{out}})
	g.setUserResult(out, k.Source, k.Space)
}
