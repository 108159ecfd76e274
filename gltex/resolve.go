package gltex

import (
	_ "embed"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

//go:embed shaders/resolve.comp
var resolveShader string

// weightedResolve resolves multisampled HDR color with luminance weights. A plain mean of a bright sample and dark ones
// is still bright after tone mapping, so the edge would stay aliased.
type weightedResolve struct {
	// requested is set for a scope that uses the texture as ReadColor.
	requested bool
	// samples is a copy of a renderbuffer, which shaders cannot read.
	samples globject.Image
	// scratch receives the result in a format that shaders cannot store.
	scratch            globject.Image
	scratchFramebuffer uint32
}

// requestWeightedResolve selects the weighted resolve for the current scope if the texture holds multisampled HDR color, and creates what that needs.
func (t *Texture) requestWeightedResolve() (err error) {
	r, format := &t.weighted, t.Format().ArrayFormat()
	if t.image.Samples < 2 || !format.IsFloat() || format.Channels < 4 || t.Color().Encoding != pixel.Linear {
		return nil
	}
	if p := &t.bridge.programs; p.resolver == 0 {
		err = p.build(&p.resolver, map[uint32]string{gl.COMPUTE_SHADER: resolveShader})
	}
	shape := t.image
	if err == nil && shape.Target == gl.RENDERBUFFER && r.samples.Name == 0 {
		shape.Target = gl.TEXTURE_2D_MULTISAMPLE
		r.samples, err = globject.Create(shape)
	}
	if err == nil && !shape.Format.Storable && r.scratch.Name == 0 {
		shape.Target, shape.Samples, shape.Format = gl.TEXTURE_2D, 1, shape.Format.Canonical()
		if r.scratch, err = globject.Create(shape); err == nil {
			r.scratchFramebuffer, err = globject.NewFramebuffer(&r.scratch)
		}
	}
	if err != nil {
		r.delete()
	}
	r.requested = err == nil
	return err
}

// resolve fills the original's proxy.
func (r *weightedResolve) resolve(b *Bridge, original *globject.Image, proxy *globject.Proxy) {
	const group = 16 // as in the shader
	source, target := original, &proxy.Texture
	if r.samples.Name != 0 {
		source = &r.samples
		gl.CopyImageSubData(original.Name, original.Target, 0, 0, 0, 0, source.Name, source.Target, 0, 0, 0, 0, int32(source.Width), int32(source.Height), 1)
	}
	if r.scratch.Name != 0 {
		target = &r.scratch
	}
	state := glstate.Save()
	defer state.Restore()
	state.Program(b.programs.resolver)
	gl.Uniform1i(gl.GetUniformLocation(b.programs.resolver, gl.Str("count\x00")), int32(source.Samples))
	state.MultisampleTexture(source.Name)
	state.ResetSwizzle(source.Name)
	state.Image(target.Name, target.Format.Internal)
	gl.DispatchCompute(uint32(source.Width+group-1)/group, uint32(source.Height+group-1)/group, 1)
	gl.MemoryBarrier(gl.ALL_BARRIER_BITS)
	if r.scratch.Name != 0 {
		proxy.CopyFromFramebuffer(r.scratchFramebuffer)
	}
}

func (r *weightedResolve) delete() {
	glstate.Delete(gl.DeleteFramebuffers, r.scratchFramebuffer)
	glstate.Delete(gl.DeleteTextures, r.samples.Name)
	glstate.Delete(gl.DeleteTextures, r.scratch.Name)
	*r = weightedResolve{}
}
