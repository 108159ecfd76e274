package cuda

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// program is a linked pass. Its job sets linked, module and function.
type program struct {
	*backend.Job
	pass     *link.Pass
	overlaps bool
	linked   *link.Linked
	module   *cudart.Module
	function *cudart.Function
	batch    batchProgram
}

// Device implements backend.Backend.
func (b *Backend) Device() any { return b.context }

// CompilesInBackground implements backend.Backend.
func (*Backend) CompilesInBackground() bool { return true }

// Compile implements backend.Backend.
func (b *Backend) Compile(pass *link.Pass, overlap bool) backend.Program {
	// A user's kernel may share memory between the frames of a batch.
	p := &program{pass: pass, overlaps: overlap && b.capability >= link.OverlapCapability && pass.Kernel.IsBuiltin()}
	b.startLoading(p, func() (*link.Linked, error) {
		return link.LinkCUDA(*pass, link.CUDAOptions{Capability: b.capability, Overlaps: p.overlaps})
	})
	return p
}

func (b *Backend) startLoading(p *program, linkPass func() (*link.Linked, error)) {
	p.Job = backend.StartJob(func() (err error) {
		if p.linked, err = linkPass(); err != nil {
			return err
		}
		if p.module, err = b.context.LoadModule(p.linked.PTX); err != nil {
			return addSourceLine(err, p.linked.PTX)
		}
		p.function, err = p.module.Function(p.linked.Name)
		return err
	})
}

// DeleteProgram implements backend.Backend.
func (b *Backend) DeleteProgram(compiled backend.Program) (err error) {
	p := compiled.(*program)
	_ = p.Wait() // whoever needed the program has reported its error
	if p.batch.program != nil {
		err = b.DeleteProgram(p.batch.program)
	}
	return errors.Join(err, p.module.Close())
}

var lineNumber = regexp.MustCompile(`line (\d+)`)

// addSourceLine names the line of the user's PTX, if the linked line that the driver rejected came from one.
func addSourceLine(err error, linkedPTX string) error {
	match := lineNumber.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	number, _ := strconv.Atoi(match[1])
	if lines := strings.Split(linkedPTX, "\n"); number >= 1 && number <= len(lines) {
		if _, origin, found := strings.Cut(lines[number-1], "// "); found {
			return fmt.Errorf("%s, once linked: %w", origin, err)
		}
	}
	return err
}

func (p *program) Source() (ptx, glsl string) { return p.linked.PTX, "" }

// pack converts a launch to the driver's form. It reuses packed.Args, and its handles if the memory is unchanged.
func (p *program) pack(packed *cudart.Launch, launch *backend.Launch) error {
	layout := &p.linked.Layout
	x, y := launch.BlockCount(layout)
	packed.Function = p.function
	packed.Grid = cudart.Grid{Blocks: cudart.Dim{X: x, Y: y}, Threads: cudart.Dim{X: layout.Threads[0], Y: layout.Threads[1]}}
	packed.Args = slices.Grow(packed.Args[:0], layout.ArgsBytes)[:layout.ArgsBytes]
	launch.PackValues(packed.Args, layout)
	if launch.MemoryUnchanged {
		return nil
	}
	for _, param := range layout.Params {
		var handle uint64
		var err error
		switch param.Kind {
		case link.BufferParam:
			buffer := launch.Memory[param.Index].Buffer
			handle, err = buffer.Pointer(), buffer.Check()
		case link.TextureParam, link.SamplerParam, link.SurfaceParam, link.WideWidthParam:
			handle, err = p.getImageHandle(param.ParamKey, &launch.Memory[param.Index])
		default:
			continue
		}
		if err != nil {
			return err
		}
		var bytes [8]byte
		binary.LittleEndian.PutUint64(bytes[:], handle)
		copy(packed.Args[param.Offset:][:param.Bytes], bytes[:])
	}
	return nil
}

func (p *program) getImageHandle(key link.ParamKey, memory *backend.Memory) (uint64, error) {
	array := memory.Array
	if key.Kind == link.TextureParam || key.Kind == link.SamplerParam {
		desc := cudart.TextureDesc{SRGB: p.pass.Resources[key.Index].SRGB, ReadAsInteger: memory.Format.IsInteger()}
		if key.Kind == link.SamplerParam {
			desc.Filter = cudart.FilterLinear
		}
		texture, err := array.Texture(desc)
		return texture.Handle(), err
	}
	// An input with no surface is read through its texture only.
	if !slices.ContainsFunc(p.pass.Outputs, func(port link.Port) bool { return port.Resource == key.Index }) && !array.HasSurface() {
		return 0, nil
	}
	if key.Kind == link.WideWidthParam {
		return uint64(memory.Width), nil
	}
	surface, err := array.Surface()
	return surface.Handle(), err
}
