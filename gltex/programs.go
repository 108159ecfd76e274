package gltex

import (
	_ "embed"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glshader"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

var (
	//go:embed shaders/convert.comp
	convertShader string
	//go:embed shaders/present.vert
	presentVertexShader string
	//go:embed shaders/present.frag
	presentFragmentShader string
)

// From EXT_texture_sRGB_decode.
const (
	textureSRGBDecode = 0x8A48
	skipDecode        = 0x8A4A
)

// programs holds a bridge's own GL programs, each built when it is first needed.
type programs struct {
	converter, presenter, resolver uint32
	sampler, vertexArray           uint32
	// uniforms caches the presenter's uniform locations.
	uniforms map[[2]string]int32
}

func (p *programs) build(program *uint32, sources map[uint32]string) (err error) {
	if *program != 0 {
		return nil
	}
	if p.sampler == 0 {
		p.sampler, p.uniforms = glstate.Create(gl.CreateSamplers), map[[2]string]int32{}
		gl.SamplerParameteri(p.sampler, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
		gl.SamplerParameteri(p.sampler, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
		gl.SamplerParameteri(p.sampler, textureSRGBDecode, skipDecode)
		gl.SamplerParameteri(p.sampler, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE)
		gl.SamplerParameteri(p.sampler, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE)
		p.vertexArray = glstate.Create(gl.CreateVertexArrays)
	}
	*program, err = glshader.Link(sources)
	return err
}

func (p *programs) buildConverter() error {
	return p.build(&p.converter, map[uint32]string{gl.COMPUTE_SHADER: convertShader})
}

func (p *programs) buildPresenter() error {
	return p.build(&p.presenter, map[uint32]string{gl.VERTEX_SHADER: presentVertexShader, gl.FRAGMENT_SHADER: presentFragmentShader})
}

// locateUniform returns the location of a uniform of the presenter or, with a field such as ".gain", of its member.
func (p *programs) locateUniform(name, field string) int32 {
	location, known := p.uniforms[[2]string{name, field}]
	if !known {
		location = glshader.Uniform(p.presenter, name+field)
		p.uniforms[[2]string{name, field}] = location
	}
	return location
}

// convert copies one 2D texture into another of the same size.
func (p *programs) convert(dst, src *globject.Image) {
	const group = 16 // as in the shader
	state := glstate.Save()
	defer state.Restore()
	state.Program(p.converter)
	src.Sample(state, p.sampler)
	src.Complete(state)
	dst.Complete(state)
	state.Image(dst.Name, dst.Format.Internal)
	gl.DispatchCompute(uint32(src.Width+group-1)/group, uint32(src.Height+group-1)/group, 1)
	gl.MemoryBarrier(gl.ALL_BARRIER_BITS)
}

func (p *programs) delete() {
	gl.DeleteProgram(p.converter)
	gl.DeleteProgram(p.presenter)
	gl.DeleteProgram(p.resolver)
	glstate.Delete(gl.DeleteSamplers, p.sampler)
	glstate.Delete(gl.DeleteVertexArrays, p.vertexArray)
	*p = programs{}
}
