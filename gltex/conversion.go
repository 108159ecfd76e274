package gltex

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// conversion copies an image through up to two textures, either of which may be absent:
//
//	image → proxy (by a blit or a weightedResolve) → staging texture (in another format or target)
type conversion struct {
	proxy   *globject.Proxy
	staging *globject.Image
	// The framebuffers blit the staging texture to a source that the shader cannot write.
	stagingFramebuffer, sourceFramebuffer uint32
	// transferBuffer holds texels between the two textures where no other copy applies.
	transferBuffer uint32
}

// source is the last image that has the original's format.
func (c *conversion) source(original *globject.Image) *globject.Image {
	if c.proxy != nil {
		return &c.proxy.Texture
	}
	return original
}

// canCopyBits reports whether glCopyImageSubData can copy between an image and a 2D texture of a format.
func canCopyBits(im *globject.Image, format *globject.Format) bool {
	sameLayout := im.Format == format || im.Format.Internal == gl.SRGB8_ALPHA8 || im.Format.Kind == globject.Integer
	return sameLayout && im.Sized() && im.Target != gl.TEXTURE_1D
}

// canShaderRead selects the conversion shader for plain 2D textures, since a driver may run a pixel transfer on the CPU.
// The shader would decode sRGB.
func (c *conversion) canShaderRead(source *globject.Image) bool {
	return source.Target == gl.TEXTURE_2D && c.staging.Levels == 1 && c.staging.Format.Storable && source.Format.Kind != globject.SRGB
}

func (c *conversion) canShaderWrite(source *globject.Image) bool {
	return c.canShaderRead(source) && source.Format.Storable && source.Sized()
}

// createStaging creates the staging texture, and what its copies need. On failure it leaves no staging texture.
func (c *conversion) createStaging(b *Bridge, original *globject.Image, shape globject.Image) error {
	staging, err := globject.Create(shape)
	if err != nil {
		return err
	}
	c.staging = &staging
	source := c.source(original)
	if canCopyBits(source, staging.Format) {
		return nil
	}
	if c.canShaderRead(source) {
		err = b.programs.buildConverter()
	}
	if err == nil && (!c.canShaderRead(source) || !c.canShaderWrite(source) && !source.Format.IsDepth() && !c.prepareBlit(source)) {
		c.transferBuffer, err = globject.CreateBuffer(staging.Bytes(0), 0)
	}
	if err != nil {
		staging.Delete()
		c.staging = nil
	}
	return err
}

// prepareBlit reports whether a blit can write the source, which GL need not support for three channels. A blit may clamp signed formats.
func (c *conversion) prepareBlit(source *globject.Image) bool {
	if kind := source.Format.Kind; kind != globject.Float && kind != globject.Normalized {
		return false
	}
	var err error
	if c.sourceFramebuffer, err = globject.NewFramebuffer(source); err == nil {
		c.stagingFramebuffer, err = globject.NewFramebuffer(c.staging)
	}
	return err == nil
}

func (c *conversion) delete() {
	glstate.Delete(gl.DeleteFramebuffers, c.stagingFramebuffer)
	glstate.Delete(gl.DeleteFramebuffers, c.sourceFramebuffer)
	c.proxy.Delete()
	if c.staging != nil {
		c.staging.Delete()
	}
	glstate.Delete(gl.DeleteBuffers, c.transferBuffer)
	*c = conversion{}
}

func (c *conversion) isEmpty() bool { return c.proxy == nil && c.staging == nil }

// copyToProxy copies the texture into the proxy, if there is one.
func (c *conversion) copyToProxy(t *Texture) {
	if t.weighted.requested {
		t.weighted.resolve(t.bridge, &t.image, c.proxy)
	} else if c.proxy != nil {
		c.proxy.CopyFromOriginal()
	}
}

// copyFromProxy is the reverse of copyToProxy.
func (c *conversion) copyFromProxy() {
	if c.proxy != nil {
		c.proxy.CopyToOriginal()
	}
}

// copyToStaging copies the source into the staging texture, if there is one.
func (c *conversion) copyToStaging(b *Bridge, original *globject.Image) {
	switch source := c.source(original); {
	case c.staging == nil:
	case canCopyBits(source, c.staging.Format):
		c.staging.CopyFrom(source)
	case c.canShaderRead(source):
		b.programs.convert(c.staging, source)
	default:
		c.transfer(c.staging, source)
	}
}

// copyFromStaging is the reverse of copyToStaging.
func (c *conversion) copyFromStaging(b *Bridge, original *globject.Image) {
	switch source := c.source(original); {
	case c.staging == nil:
	case canCopyBits(source, c.staging.Format):
		source.CopyFrom(c.staging)
	case c.canShaderWrite(source):
		b.programs.convert(source, c.staging)
	case c.stagingFramebuffer != 0:
		state := glstate.Save()
		defer state.Restore()
		source.Complete(state)
		gl.MemoryBarrier(gl.FRAMEBUFFER_BARRIER_BIT)
		glstate.Blit(c.stagingFramebuffer, c.sourceFramebuffer, source.Width, source.Height, gl.COLOR_BUFFER_BIT, false)
	default:
		c.transfer(source, c.staging)
	}
}

func (c *conversion) transfer(dst, src *globject.Image) {
	for level := range c.staging.Levels {
		src.Read(level, c.transferBuffer)
		dst.Write(level, c.transferBuffer)
	}
}
