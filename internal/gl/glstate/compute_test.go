package glstate_test

import (
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glshader"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func queryComputeBindings() (values []int) {
	for _, name := range []uint32{gl.CURRENT_PROGRAM, gl.ACTIVE_TEXTURE, gl.SHADER_STORAGE_BUFFER_BINDING, gl.UNIFORM_BUFFER_BINDING} {
		values = append(values, glstate.Int(name))
	}
	defer gl.ActiveTexture(uint32(values[1]))
	for index := range uint32(2) {
		gl.ActiveTexture(gl.TEXTURE0 + index)
		values = append(values, glstate.Int(gl.TEXTURE_BINDING_2D), glstate.Int(gl.TEXTURE_BINDING_3D), glstate.Int(gl.SAMPLER_BINDING))
		for _, name := range []uint32{
			gl.IMAGE_BINDING_NAME, gl.IMAGE_BINDING_LEVEL, gl.IMAGE_BINDING_ACCESS, gl.IMAGE_BINDING_FORMAT,
			gl.SHADER_STORAGE_BUFFER_BINDING, gl.SHADER_STORAGE_BUFFER_START, gl.SHADER_STORAGE_BUFFER_SIZE,
			gl.UNIFORM_BUFFER_BINDING, gl.UNIFORM_BUFFER_START, gl.UNIFORM_BUFFER_SIZE,
		} {
			var value int64
			gl.GetInteger64i_v(name, index, &value)
			values = append(values, int(value))
		}
	}
	return values
}

// bindNewObjects replaces every binding that ComputeState saves.
func bindNewObjects(t *testing.T, variant int) {
	gl.UseProgram(expect.Must(glshader.Link(map[uint32]string{gl.COMPUTE_SHADER: "layout(local_size_x = 1) in; void main() {}"}))(t))
	for index := range uint32(2) {
		var flat, volume uint32
		gl.CreateTextures(gl.TEXTURE_2D, 1, &flat)
		gl.CreateTextures(gl.TEXTURE_3D, 1, &volume)
		gl.TextureStorage2D(flat, 2, gl.RGBA8, 2, 2)
		gl.BindTextureUnit(index, flat)
		gl.BindTextureUnit(index, volume)
		gl.BindSampler(index, glstate.Create(gl.CreateSamplers))
		gl.BindImageTexture(index, flat, int32(variant), false, 0, gl.READ_WRITE, []uint32{gl.R32F, gl.RGBA8}[variant])
		for _, target := range []uint32{gl.SHADER_STORAGE_BUFFER, gl.UNIFORM_BUFFER} {
			buffer := glstate.Create(gl.CreateBuffers)
			gl.NamedBufferStorage(buffer, 1024, nil, 0)
			if int(index) == variant {
				gl.BindBufferRange(target, index, buffer, 256, 64)
			} else {
				gl.BindBufferBase(target, index, buffer)
			}
			gl.BindBuffer(target, glstate.Create(gl.CreateBuffers))
		}
	}
	gl.ActiveTexture(gl.TEXTURE3 + uint32(variant))
}

func TestComputeState_RestoresBindingsWithoutAllocating(t *testing.T) {
	gltest.Context(t)
	state := new(glstate.ComputeState)
	counts := glstate.BindingCounts{TextureUnits: 2, TextureUnits3D: 2, ImageUnits: 2, StorageBuffers: 2, UniformBuffers: 2}
	for range 2 { // from the initial state, then from a host's
		expected := queryComputeBindings()
		state.Save(counts)
		expect.Equal(t, queryComputeBindings(), expected)
		bindNewObjects(t, 0)
		state.Restore()
		expect.Equal(t, queryComputeBindings(), expected)
		bindNewObjects(t, 1)
	}
	if count := testing.AllocsPerRun(5, func() { state.Save(counts); state.Restore() }); count != 0 {
		t.Errorf("Save and Restore allocate %v times, expected 0", count)
	}
}

func TestUploadProgram_RunsNothingAndKeepsBindings(t *testing.T) {
	gltest.Context(t)
	bindNewObjects(t, 0)
	const source = "layout(local_size_x = 1) in; layout(binding = 0) buffer B { uint value; }; void main() { value = 7u; }"
	program, value := expect.Must(glshader.Link(map[uint32]string{gl.COMPUTE_SHADER: source}))(t), new(uint32)
	buffer := glstate.Create(gl.CreateBuffers)
	gl.NamedBufferStorage(buffer, 4, gl.Ptr(value), 0)
	gl.BindBufferBase(gl.SHADER_STORAGE_BUFFER, 0, buffer)
	expected := queryComputeBindings()

	glstate.UploadProgram(program)
	gl.MemoryBarrier(gl.BUFFER_UPDATE_BARRIER_BIT)
	gl.GetNamedBufferSubData(buffer, 0, 4, gl.Ptr(value))
	expect.Equal(t, []uint32{*value}, []uint32{0})
	expect.Equal(t, queryComputeBindings(), expected)
}
