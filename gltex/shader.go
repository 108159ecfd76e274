package gltex

import (
	"errors"
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// WithShaderAccess is [Bridge.Map] for compute shaders. Inside fn, [Texture.ShaderImage] gives each texture in
// the form that CUDA would see, and a buffer's Name can be bound as a storage buffer. It makes no CUDA call.
//
// Memory barriers order fn after the host's earlier shader writes, and the host's later commands after fn's.
// Barriers between its own dispatches, and the bindings that it changes, are fn's responsibility.
// Until fn returns, panics or exits, the resources count as mapped. A steady frame does not allocate.
func (b *Bridge) WithShaderAccess(uses []Use, fn func() error) (err error) {
	const op = "give shaders access to"
	m, err := b.beginScope(fn == nil)
	if err != nil {
		return wrapError(op, "resources", err)
	}
	m.forShaders = true
	hostState, barriers := glstate.Save(), uint32(globject.TextureBarriers)
	defer func() {
		if m.held && !b.marker.Current() { // fn changed the context
			m.held = false
			err = errors.Join(err, wrapError(op, m.describe(), ErrWrongContext))
		} else {
			gl.MemoryBarrier(barriers)
			m.copyShaderWrites()
			hostState.Restore()
		}
		m.release()
		b.endScope(m)
	}()
	for _, use := range uses {
		if err := m.claim(use); err != nil {
			return wrapError(op, use.Resource, err)
		}
		if _, isBuffer := use.Resource.(*Buffer); isBuffer {
			barriers = gl.ALL_BARRIER_BITS
		}
	}
	gl.MemoryBarrier(barriers)
	for _, use := range m.uses {
		if t, ok := use.Resource.(*Texture); ok {
			if err := t.shader.prepare(t, use.Access, hostState); err != nil {
				return wrapError(op, t, err)
			}
		}
	}
	m.held = true
	return fn()
}

func (m *Mapping) copyShaderWrites() {
	for _, use := range m.uses {
		if t, ok := use.Resource.(*Texture); ok && m.held && use.Access != ReadOnly {
			if t.shader.staged {
				t.shader.copyFromStaging(m.bridge, &t.image)
			}
			t.shader.copyFromProxy()
		}
	}
}

// ShaderImage is the name of a GL_TEXTURE_2D that holds level 0, inside a [Bridge.WithShaderAccess] that lists the texture.
// It is the texture itself, a view of it or a staging texture, and can differ between scopes.
//
// Sampled through a sampler object with no mipmap filter, it gives the values that CUDA would see in the channels of
// [Format.ArrayFormat]. Unsigned 8- and 16-bit integers are normalized, sRGB is not decoded,
// and the host's swizzle and base level do not apply. Unless the use is
// [ReadOnly], its internal format is exactly that of ArrayFormat, and glBindImageTexture accepts it.
func (t *Texture) ShaderImage() (name uint32, err error) {
	if err := t.checkShaderAccess(); err != nil {
		return 0, wrapError("get the shader image of", t, err)
	}
	return t.shader.name, nil
}

// ShaderImageSRGB is [Texture.ShaderImage] as SRGB8_ALPHA8, so that sampling decodes it. The texture's
// ArrayFormat must be four 8-bit normalized channels.
func (t *Texture) ShaderImageSRGB() (name uint32, err error) {
	if err = t.checkShaderAccess(); err == nil {
		name, err = t.shader.getSRGBView(t.bridge, &t.image)
	}
	return name, wrapError("get the sRGB shader image of", t, err)
}

func (t *Texture) checkShaderAccess() error {
	if t == nil || t.mapping == nil || !t.mapping.forShaders {
		return fmt.Errorf("%w by WithShaderAccess", cudart.ErrNotMapped)
	}
	return nil
}

// shaderImage holds the GL objects through which compute shaders access one image. Each is created when first needed.
type shaderImage struct {
	conversion
	// view is level 0 of the source in its canonical format. The sRGB views are of the source and of the staging texture.
	view, sourceSRGBView, stagingSRGBView uint32

	// These fields describe the current scope.
	name   uint32
	staged bool // the staging texture holds the contents
}

// prepare chooses the texture that shaders access, and copies the contents in unless access is WriteOnly.
// It records in hostState any parameter of the host's texture that it overrides.
func (s *shaderImage) prepare(t *Texture, access Access, hostState *glstate.Saved) (err error) {
	b, original := t.bridge, &t.image
	if original.Depth > 1 || original.Target == gl.TEXTURE_3D {
		return fmt.Errorf("a %v is %w by compute shaders", Target(original.Target), ErrUnsupported)
	}
	if original.NeedsProxy() && s.proxy == nil {
		if s.proxy, err = globject.NewProxy(*original); err != nil {
			return err
		}
	}
	if access != WriteOnly {
		s.copyToProxy(t)
	}
	source := s.source(original)
	s.staged = false
	switch format := source.Format; {
	case needsShaderStaging(source, access):
		if err := s.stage(b, original, access != WriteOnly); err != nil {
			return err
		}
		s.name = s.staging.Name
	// A view avoids changing the base level, which NVIDIA's GL rejects for a registered texture.
	case format.Kind == globject.SRGB || !source.Mutable && source.Levels > 1:
		if s.view == 0 {
			if format.Kind == globject.SRGB {
				format = format.Canonical()
			}
			s.view = source.CreateView(format.Internal)
		}
		s.name = s.view
	default:
		s.name = source.Name
		source.ResetSampling(hostState)
		if access != ReadOnly || format.Kind == globject.Integer {
			source.Complete(hostState)
		}
	}
	return nil
}

// needsShaderStaging reports whether neither the texture nor a view of it can serve an access.
func needsShaderStaging(im *globject.Image, access Access) bool {
	format := im.Format
	switch {
	case im.Target != gl.TEXTURE_2D, format.ShaderFormat() != format.Canonical():
		return true
	case format.Kind == globject.SRGB:
		return im.Mutable || format.Internal != gl.SRGB8_ALPHA8
	case access == ReadOnly: // the staging texture would round these formats, as it does for CUDA
		return format.Kind == globject.Signed || format.Internal == gl.RGB10_A2
	}
	// A mutable texture has no views, so an sRGB view would miss what shaders write to it.
	return format.Canonical() != format || !im.Sized() || im.Mutable && format.Internal == gl.RGBA8
}

func (s *shaderImage) stage(b *Bridge, original *globject.Image, copyIn bool) error {
	if s.staging == nil {
		shape := *original
		shape.Target, shape.Format, shape.Levels, shape.Samples = gl.TEXTURE_2D, original.Format.ShaderFormat(), 1, 1
		if err := s.createStaging(b, original, shape); err != nil {
			return err
		}
	}
	if copyIn {
		s.copyToStaging(b, original)
	}
	s.staged = true
	return nil
}

func (s *shaderImage) getSRGBView(b *Bridge, original *globject.Image) (uint32, error) {
	viewed, view := s.source(original), &s.sourceSRGBView
	format := viewed.Format.Internal
	if viewed.Format.ShaderFormat().Internal != gl.RGBA8 {
		return 0, fmt.Errorf("an sRGB view of %v is %w", Format(format), ErrUnsupported)
	}
	if !s.staged && (viewed.Mutable || format == gl.RGB8) { // only a read-only use gets here
		if err := s.stage(b, original, true); err != nil {
			return 0, err
		}
	}
	if s.staged {
		viewed, view = s.staging, &s.stagingSRGBView
	}
	if *view == 0 {
		*view = viewed.CreateView(gl.SRGB8_ALPHA8)
	}
	return *view, nil
}

func (s *shaderImage) delete() {
	for _, view := range [...]uint32{s.view, s.sourceSRGBView, s.stagingSRGBView} {
		glstate.Delete(gl.DeleteTextures, view)
	}
	s.conversion.delete()
	*s = shaderImage{}
}
