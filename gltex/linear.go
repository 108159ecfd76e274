package gltex

import (
	_ "embed"
	"fmt"

	"github.com/glcuda/glcuda/cudart"
)

// Linear is a texture's texels in linear device memory, the bottom row first. It is a plain value.
type Linear struct {
	Memory cudart.Buffer
	// Pitch is the number of bytes from one row to the next. 0 means packed.
	Pitch int
}

// ProcessLinear is [Texture.Process] for libraries that take a pointer and a pitch, such as NPP. It copies level 0
// to linear memory and back, as far as access needs. The memory is valid only in fn, and if fn fails it is not copied back.
// Inside a scope that maps the texture it uses that map and its stream, and otherwise it maps the texture itself.
func (t *Texture) ProcessLinear(access Access, fn func(Linear, cudart.Stream) error) error {
	if fn == nil {
		return wrapError("process", t, invalidf("the callback is nil"))
	}
	// A failure of fn must leave the texture unchanged, which a WriteOnly map does not guarantee.
	mapped := access
	if access == WriteOnly {
		mapped = ReadWrite
	}
	return t.whileMapped(mapped, func(array cudart.Array, stream cudart.Stream) (err error) {
		const alignment = 256
		pitch := (t.image.RowBytes() + alignment - 1) / alignment * alignment
		if t.linear.Size() == 0 {
			if t.linear, err = t.bridge.context.Alloc(pitch * t.image.Height); err != nil {
				return wrapError("process", t, err)
			}
		}
		view := Linear{t.linear.Borrow(), pitch}
		defer t.linear.Revoke()
		if access != WriteOnly {
			size := cudart.Dim{X: t.image.Width, Y: t.image.Height}
			if err := cudart.Copy(stream, view.Memory.Place().Strided(pitch, 0), array.Place(), size); err != nil {
				return wrapError("process", t, err)
			}
		}
		if err := fn(view, stream); err != nil || access == ReadOnly {
			return err
		}
		return wrapError("process", t, t.fill(stream, array, view))
	})
}

// CopyFrom queues a copy of linear device memory, such as a decoder's or a network's output, into level 0. The memory must
// not change until the copy completes. It maps as [Texture.ProcessLinear] does.
func (t *Texture) CopyFrom(src Linear) error {
	err := t.checkSingleLayer()
	if err == nil {
		err = src.Memory.Check()
	}
	if err == nil && src.Memory.Context() != t.bridge.context {
		err = invalidf("Linear.Memory belongs to another context")
	}
	if err == nil {
		src.Pitch, err = checkRows(src.Memory.Size(), src.Pitch, t.image.RowBytes(), t.image.Height)
	}
	if err != nil {
		return wrapError("copy into", t, err)
	}
	access := WriteOnly
	if t.image.Levels > 1 {
		access = ReadWrite
	}
	return t.whileMapped(access, func(array cudart.Array, stream cudart.Stream) error {
		return wrapError("copy into", t, t.fill(stream, array, src))
	})
}

func (t *Texture) checkSingleLayer() error {
	err := t.state().check()
	if err == nil {
		err = t.bridge.checkCUDA()
	}
	if err == nil && t.mapping != nil && t.mapping.forShaders {
		err = ErrMapped
	}
	if err == nil && t.mapping == nil {
		err = t.refresh()
	}
	if err == nil && (t.image.Depth > 1 || Target(t.image.Target) == Target3D) {
		err = fmt.Errorf("a linear view of slices or layers is %w; use cudart.Copy", ErrUnsupported)
	}
	return err
}

// whileMapped runs fn in the current map of the texture, or else in a new one.
func (t *Texture) whileMapped(access Access, fn func(cudart.Array, cudart.Stream) error) error {
	if err := t.checkSingleLayer(); err != nil {
		return wrapError("map", t, err)
	}
	run := func(stream cudart.Stream) error {
		array, err := t.Array()
		if err != nil {
			return err
		}
		return fn(array, stream)
	}
	if t.mapping == nil {
		return t.bridge.Map([]Use{{t, access}}, run)
	}
	if access != ReadOnly && t.mapping.useOf(t).Access == ReadOnly {
		return wrapError("map", t, fmt.Errorf("%w in the enclosing scope", ErrReadOnly))
	}
	return t.bridge.MapOn(t.mapping.stream, nil, run)
}

// fill writes whole 16-byte chunks with a kernel, since the driver's copy into an array is several times slower.
func (t *Texture) fill(stream cudart.Stream, array cudart.Array, src Linear) error {
	const chunk = 16
	chunks := t.image.RowBytes() / chunk
	surfaces := t.options.Flags&cudart.RegisterSurface != 0 || t.options.Flags == 0 && t.options.Registered == 0
	if !surfaces || src.Memory.Pointer()%chunk != 0 || src.Pitch%chunk != 0 {
		chunks = 0
	}
	if chunks > 0 {
		if err := t.bridge.fillKernel.launch(stream, array, src, chunks); err != nil {
			return err
		}
	}
	done := chunks * chunk / t.image.Format.TexelBytes()
	if done == t.image.Width {
		return nil
	}
	return cudart.Copy(stream, array.Place().At(done, 0, 0), src.Memory.Place().Strided(src.Pitch, 0).At(done, 0, 0),
		cudart.Dim{X: t.image.Width - done, Y: t.image.Height})
}

//go:embed fill.ptx
var fillPTX string

// fillKernel is the kernel of fill.ptx, loaded when it is first needed.
type fillKernel struct {
	module   *cudart.Module
	function *cudart.Function
}

func (f *fillKernel) launch(stream cudart.Stream, array cudart.Array, src Linear, chunks int) (err error) {
	if f.module == nil {
		if f.module, err = stream.Context().LoadModule(fillPTX); err != nil {
			return err
		}
	}
	if f.function == nil {
		if f.function, err = f.module.Function("fill"); err != nil {
			return err
		}
	}
	surface, err := array.Surface()
	if err != nil {
		return err
	}
	return f.function.Launch(stream, cudart.Cover(chunks, array.Height()),
		surface, src.Memory, uint64(src.Pitch), uint32(chunks), uint32(array.Height()))
}
