package main

import (
	"embed"
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/gl/glshader"
)

//go:embed shaders
var shaderFiles embed.FS

// shader is a GL compute program that reads textures and writes one image.
type shader struct {
	program uint32
	tile    size // the pixels that one work group writes
}

// uniforms are floats and arrays of floats, by name.
type uniforms map[string][]float32

// shader builds shaders/name.comp, after the given definitions. Each thread writes perThread pixels.
func (r *rig) shader(name, definitions string, perThread size) *shader {
	key := name + definitions
	if s := r.shaders[key]; s != nil {
		return s
	}
	source := definitions + string(must(shaderFiles.ReadFile("shaders/common.glsl"))) + string(must(shaderFiles.ReadFile("shaders/"+name+".comp")))
	program, err := glshader.Link(map[uint32]string{gl.COMPUTE_SHADER: source})
	if err != nil {
		check(fmt.Errorf("%s: %w", name, err))
	}
	var threads [3]int32
	gl.GetProgramiv(program, gl.COMPUTE_WORK_GROUP_SIZE, &threads[0])
	r.shaders[key] = &shader{program, size{int(threads[0]) * perThread.width, int(threads[1]) * perThread.height}}
	return r.shaders[key]
}

// draw covers target with a shader that reads sources.
type draw func(target *gltex.Texture, sources ...*gltex.Texture)

func (s *shader) bind(values uniforms) draw {
	var setters []func()
	for name, v := range values {
		location := glshader.Uniform(s.program, name)
		if location < 0 {
			check(fmt.Errorf("a shader has no uniform %s", name))
		}
		setters = append(setters, func() { gl.Uniform1fv(location, int32(len(v)), &v[0]) })
	}
	return func(target *gltex.Texture, sources ...*gltex.Texture) {
		gl.UseProgram(s.program)
		for _, set := range setters {
			set()
		}
		for unit, source := range sources {
			gl.BindTextureUnit(uint32(unit), source.Name())
		}
		gl.BindImageTexture(0, target.Name(), 0, false, 0, gl.WRITE_ONLY, uint32(target.Format()))
		gl.DispatchCompute(uint32(ceilDiv(target.Width(), s.tile.width)), uint32(ceilDiv(target.Height(), s.tile.height)), 1)
		gl.MemoryBarrier(gl.TEXTURE_FETCH_BARRIER_BIT | gl.SHADER_IMAGE_ACCESS_BARRIER_BIT | gl.TEXTURE_UPDATE_BARRIER_BIT | gl.PIXEL_BUFFER_BARRIER_BIT)
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
