package glstate

import (
	"slices"

	"github.com/go-gl/gl/v4.6-core/gl"
)

// BindingCounts is the number of binding points of each kind, from index 0, that compute dispatches change.
type BindingCounts struct {
	// TextureUnits covers each unit's 2D texture and sampler object.
	TextureUnits int
	// TextureUnits3D covers the 3D texture of the first units too. It is at most TextureUnits.
	TextureUnits3D int
	ImageUnits     int
	StorageBuffers int
	UniformBuffers int
}

// ComputeState saves and restores the state that compute dispatches change: the program, the active texture unit,
// the binding points in [BindingCounts], and the generic storage and uniform buffer bindings.
// Keep one on the heap and reuse it: only its first Save with given counts allocates.
//
// Between Save and Restore, do not pass texture 0 to glBindTextureUnit or glBindTextures: that clears every target of the unit.
type ComputeState struct {
	program, activeUnit    int32
	textures2D, textures3D []int32
	samplers               []uint32
	images                 []imageBinding
	storage, uniform       bufferBindings
	queried                int32
}

// Save records the current state. It changes nothing.
func (c *ComputeState) Save(counts BindingCounts) {
	gl.GetIntegerv(gl.CURRENT_PROGRAM, &c.program)
	gl.GetIntegerv(gl.ACTIVE_TEXTURE, &c.activeUnit)
	resize(&c.textures2D, counts.TextureUnits)
	resize(&c.textures3D, counts.TextureUnits3D)
	resize(&c.samplers, counts.TextureUnits)
	for unit := range c.textures2D {
		gl.ActiveTexture(gl.TEXTURE0 + uint32(unit))
		gl.GetIntegerv(gl.TEXTURE_BINDING_2D, &c.textures2D[unit])
		if unit < len(c.textures3D) {
			gl.GetIntegerv(gl.TEXTURE_BINDING_3D, &c.textures3D[unit])
		}
		gl.GetIntegerv(gl.SAMPLER_BINDING, &c.queried)
		c.samplers[unit] = uint32(c.queried)
	}
	gl.ActiveTexture(uint32(c.activeUnit))
	resize(&c.images, counts.ImageUnits)
	for unit := range c.images {
		c.images[unit].save(uint32(unit))
	}
	c.storage.save(counts.StorageBuffers, gl.SHADER_STORAGE_BUFFER_BINDING, gl.SHADER_STORAGE_BUFFER_START, gl.SHADER_STORAGE_BUFFER_SIZE)
	c.uniform.save(counts.UniformBuffers, gl.UNIFORM_BUFFER_BINDING, gl.UNIFORM_BUFFER_START, gl.UNIFORM_BUFFER_SIZE)
}

// Restore reinstates the state that the last Save recorded.
func (c *ComputeState) Restore() {
	useProgram(uint32(c.program))
	for unit, texture := range c.textures2D {
		gl.ActiveTexture(gl.TEXTURE0 + uint32(unit))
		gl.BindTexture(gl.TEXTURE_2D, uint32(texture))
		if unit < len(c.textures3D) {
			gl.BindTexture(gl.TEXTURE_3D, uint32(c.textures3D[unit]))
		}
		gl.BindSampler(uint32(unit), c.samplers[unit])
	}
	gl.ActiveTexture(uint32(c.activeUnit))
	for unit, binding := range c.images {
		binding.bind(uint32(unit))
	}
	c.storage.restore(gl.SHADER_STORAGE_BUFFER)
	c.uniform.restore(gl.UNIFORM_BUFFER)
}

func resize[T any](slice *[]T, length int) { *slice = slices.Grow((*slice)[:0], length)[:length] }

// UploadProgram dispatches no work with a compute program, and restores the current one.
// NVIDIA's driver uploads a program at its first dispatch, which would otherwise delay the frame that first needs it.
func UploadProgram(program uint32) {
	defer useProgram(uint32(Int(gl.CURRENT_PROGRAM)))
	gl.UseProgram(program)
	gl.DispatchCompute(0, 1, 1)
}

// useProgram binds a saved program. One that the host deleted while it was current was destroyed when it was unbound.
func useProgram(program uint32) {
	if program != 0 && !gl.IsProgram(program) {
		program = 0
	}
	gl.UseProgram(program)
}

// imageBinding is an image unit's texture, level, layered flag, layer, access and format.
type imageBinding [6]int32

func (b *imageBinding) save(unit uint32) {
	*b = imageBinding{4: gl.READ_ONLY, 5: gl.R8} // GL's initial values
	if gl.GetIntegeri_v(gl.IMAGE_BINDING_NAME, unit, &b[0]); b[0] == 0 {
		return
	}
	for i, name := range [...]uint32{
		gl.IMAGE_BINDING_LEVEL, gl.IMAGE_BINDING_LAYERED, gl.IMAGE_BINDING_LAYER, gl.IMAGE_BINDING_ACCESS, gl.IMAGE_BINDING_FORMAT,
	} {
		gl.GetIntegeri_v(name, unit, &b[1+i])
	}
}

func (b imageBinding) bind(unit uint32) {
	gl.BindImageTexture(unit, uint32(b[0]), b[1], b[2] != 0, b[3], uint32(b[4]), uint32(b[5]))
}

// bufferBindings is the generic binding and the first indexed bindings of one buffer target.
type bufferBindings struct {
	generic int32
	indexed []bufferRange
}

// bufferRange has size 0 if the whole buffer is bound.
type bufferRange struct {
	buffer       int32
	offset, size int64
}

func (b *bufferBindings) save(count int, bindingQuery, offsetQuery, sizeQuery uint32) {
	if resize(&b.indexed, count); count > 0 {
		gl.GetIntegerv(bindingQuery, &b.generic)
	}
	clear(b.indexed)
	for i := range b.indexed {
		saved := &b.indexed[i]
		if gl.GetIntegeri_v(bindingQuery, uint32(i), &saved.buffer); saved.buffer != 0 {
			gl.GetInteger64i_v(offsetQuery, uint32(i), &saved.offset)
			gl.GetInteger64i_v(sizeQuery, uint32(i), &saved.size)
		}
	}
}

func (b *bufferBindings) restore(target uint32) {
	for i, saved := range b.indexed {
		if saved.size == 0 {
			gl.BindBufferBase(target, uint32(i), uint32(saved.buffer))
		} else {
			gl.BindBufferRange(target, uint32(i), uint32(saved.buffer), int(saved.offset), int(saved.size))
		}
	}
	if len(b.indexed) > 0 {
		gl.BindBuffer(target, uint32(b.generic))
	}
}
