package gl

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/glsl"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

const (
	// dispatchBarriers orders a dispatch after the previous one.
	dispatchBarriers = gl.TEXTURE_FETCH_BARRIER_BIT | gl.SHADER_IMAGE_ACCESS_BARRIER_BIT | gl.SHADER_STORAGE_BARRIER_BIT
	// maxGroupCount is the number of work groups along one axis that every driver allows.
	maxGroupCount = 65535
	// statusBytes is the size of the buffer for glsl.Status.
	statusBytes = 4
	// maxLabelBytes is below the length of a debug message that any driver allows.
	maxLabelBytes = 127
)

// executable keeps the arguments of all of a plan's passes in one uniform buffer.
type executable struct {
	backend  *Backend
	programs []backend.Program
	offsets  []int // of each pass's arguments, and then the buffer's size
	buffer   uint32
	// args is this frame's arguments, and uploaded the buffer's contents.
	args, uploaded []byte
}

// NewExecutable implements backend.Backend.
func (b *Backend) NewExecutable(programs []backend.Program) backend.Executable {
	e := &executable{backend: b, programs: programs, offsets: make([]int, len(programs)+1)}
	for i, p := range programs {
		if e.offsets[i+1] = e.offsets[i]; p != nil {
			e.offsets[i+1] += (p.(*program).ArgsBytes/b.uniformAlignment + 1) * b.uniformAlignment
			b.reserveBindings(p.(*program).Bindings)
		}
	}
	e.args, e.uploaded = make([]byte, e.offsets[len(programs)]), make([]byte, e.offsets[len(programs)])
	return e
}

func (e *executable) Dispatch(first int, launches []backend.Launch) error {
	if err := e.uploadArgs(first, launches); err != nil {
		return err
	}
	for i := range launches {
		index, launch := first+i, &launches[i]
		p := e.programs[index].(*program)
		x, y := launch.BlockCount(&p.Layout)
		if max(x, y) > maxGroupCount {
			return fmt.Errorf("Pass.Width and Pass.Height (%d×%d) need more than %d blocks along an axis: %w", launch.Width, launch.Height, maxGroupCount, cudart.ErrInvalid)
		}
		// The access scope orders images between frames, but not state buffers.
		if index > 0 || e.backend.bindings.StorageBuffers > 0 {
			gl.MemoryBarrier(dispatchBarriers)
		}
		e.backend.bind(p, launch)
		gl.BindBufferRange(gl.UNIFORM_BUFFER, 0, e.buffer, e.offsets[index], e.offsets[index+1]-e.offsets[index])
		gl.PushDebugGroup(gl.DEBUG_SOURCE_THIRD_PARTY, 0, int32(min(len(launch.Name), maxLabelBytes)), unsafe.StringData(launch.Name))
		gl.DispatchCompute(uint32(x), uint32(y), 1)
		gl.PopDebugGroup()
		if e.backend.takeLoopStatus(p) {
			return fmt.Errorf("a thread of %s ran more than %d loop iterations, the limit of this GL driver: use BackendCUDA, or less work for each pixel: %w",
				launch.Name, glsl.MaxLoopIterations, glsl.ErrUnsupported)
		}
	}
	return nil
}

// uploadArgs updates the uniform buffer with one call, and with none if no value changed.
func (e *executable) uploadArgs(first int, launches []backend.Launch) (err error) {
	if e.buffer == 0 {
		if e.buffer, err = globject.CreateBuffer(len(e.args), gl.DYNAMIC_STORAGE_BIT); err != nil {
			return wrapOutOfMemory(err)
		}
		gl.NamedBufferSubData(e.buffer, 0, len(e.uploaded), unsafe.Pointer(&e.uploaded[0]))
	}
	for i := range launches {
		launches[i].PackValues(e.args[e.offsets[first+i]:], &e.programs[first+i].(*program).Layout)
	}
	start, end := e.offsets[first], e.offsets[first+len(launches)]
	if !bytes.Equal(e.args[start:end], e.uploaded[start:end]) {
		copy(e.uploaded[start:end], e.args[start:end])
		gl.NamedBufferSubData(e.buffer, start, end-start, unsafe.Pointer(&e.uploaded[start]))
	}
	return nil
}

// reserveBindings makes the access scope save the binding points that a shader uses.
func (b *Backend) reserveBindings(bindings []glsl.Binding) {
	for _, binding := range bindings {
		count := &b.bindings.TextureUnits
		switch binding.Kind {
		case glsl.Image:
			count = &b.bindings.ImageUnits
		case glsl.Buffer, glsl.Status:
			count = &b.bindings.StorageBuffers
		}
		*count = max(*count, binding.Unit+1)
	}
}

// bind makes a program current, with a launch's memory.
func (b *Backend) bind(p *program, launch *backend.Launch) {
	gl.UseProgram(p.name)
	for _, binding := range p.Bindings {
		memory, unit := &launch.Memory[binding.Resource], uint32(binding.Unit)
		switch binding.Kind {
		case glsl.Image:
			gl.BindImageTexture(unit, memory.Name, 0, false, 0, gl.WRITE_ONLY, formats[memory.Format].Internal)
		case glsl.Buffer:
			gl.BindBufferBase(gl.SHADER_STORAGE_BUFFER, unit, memory.Name)
		case glsl.Status:
			if b.statusBuffer == 0 {
				b.statusBuffer, b.status = glstate.Create(gl.CreateBuffers), new(uint32)
				gl.NamedBufferStorage(b.statusBuffer, statusBytes, unsafe.Pointer(b.status), 0)
			}
			gl.BindBufferBase(gl.SHADER_STORAGE_BUFFER, unit, b.statusBuffer)
		default:
			texture, sampler := memory.Name, b.nearestSampler
			if p.pass.Resources[binding.Resource].SRGB {
				texture = memory.SRGBName
			}
			if binding.Kind == glsl.Sampler {
				sampler = b.linearSampler
			}
			gl.BindTextureUnit(unit, texture)
			gl.BindSampler(unit, sampler)
		}
	}
}

// takeLoopStatus reports whether the driver cut a loop of the last dispatch short, and clears that status.
// Only llvmpipe's shaders have one, and it finishes each dispatch before returning anyway.
func (b *Backend) takeLoopStatus(p *program) (isTruncated bool) {
	if !slices.ContainsFunc(p.Bindings, func(binding glsl.Binding) bool { return binding.Kind == glsl.Status }) {
		return false
	}
	gl.MemoryBarrier(gl.BUFFER_UPDATE_BARRIER_BIT)
	if gl.GetNamedBufferSubData(b.statusBuffer, 0, statusBytes, unsafe.Pointer(b.status)); *b.status == 0 {
		return false
	}
	gl.ClearNamedBufferData(b.statusBuffer, gl.R32UI, gl.RED_INTEGER, gl.UNSIGNED_INT, nil)
	return true
}

func (e *executable) Close() error {
	e.backend.deleteObjects(gl.DeleteBuffers, e.buffer)
	return nil
}
