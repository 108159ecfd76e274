package globject

import (
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Proxy is a plain 2D texture that mirrors a renderbuffer or a multisample texture, which only a blit can read.
type Proxy struct {
	Texture Image

	original                              Image
	originalFramebuffer, proxyFramebuffer uint32
}

// NeedsProxy reports whether Read, Write and shaders cannot access the image.
func (im *Image) NeedsProxy() bool {
	return im.Target == gl.RENDERBUFFER || im.Target == gl.TEXTURE_2D_MULTISAMPLE
}

// NewProxy creates a proxy of the same format.
func NewProxy(original Image) (*Proxy, error) {
	shape := original
	shape.Target, shape.Samples = gl.TEXTURE_2D, 1
	texture, err := Create(shape)
	if err != nil {
		return nil, err
	}
	p := &Proxy{Texture: texture, original: original}
	if p.originalFramebuffer, err = NewFramebuffer(&original); err == nil {
		p.proxyFramebuffer, err = NewFramebuffer(&texture)
	}
	if err != nil {
		p.Delete()
		return nil, err
	}
	return p, nil
}

// NewFramebuffer creates a framebuffer that holds one image.
func NewFramebuffer(im *Image) (uint32, error) {
	framebuffer := glstate.Create(gl.CreateFramebuffers)
	point, _ := im.Format.Attachment()
	im.Attach(framebuffer, point)
	if im.Format.IsDepth() {
		gl.NamedFramebufferDrawBuffer(framebuffer, gl.NONE)
		gl.NamedFramebufferReadBuffer(framebuffer, gl.NONE)
	}
	if gl.CheckNamedFramebufferStatus(framebuffer, gl.FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE {
		glstate.Delete(gl.DeleteFramebuffers, framebuffer)
		return 0, fmt.Errorf("rendering to %s is %w by this GL", im.Format.Name, ErrUnsupported)
	}
	return framebuffer, nil
}

// CopyFromOriginal copies the original into the proxy, resolving its samples.
func (p *Proxy) CopyFromOriginal() { p.blit(p.originalFramebuffer, p.proxyFramebuffer) }

// CopyFromFramebuffer copies a framebuffer of the same size into the proxy.
func (p *Proxy) CopyFromFramebuffer(framebuffer uint32) { p.blit(framebuffer, p.proxyFramebuffer) }

// CopyToOriginal copies the proxy into the original.
func (p *Proxy) CopyToOriginal() { p.blit(p.proxyFramebuffer, p.originalFramebuffer) }

func (p *Proxy) blit(from, to uint32) {
	_, mask := p.original.Format.Attachment()
	glstate.Blit(from, to, p.original.Width, p.original.Height, mask, p.original.Samples > 1)
}

// Delete deletes the proxy, if there is one.
func (p *Proxy) Delete() {
	if p != nil {
		glstate.Delete(gl.DeleteFramebuffers, p.originalFramebuffer)
		glstate.Delete(gl.DeleteFramebuffers, p.proxyFramebuffer)
		p.Texture.Delete()
	}
}
