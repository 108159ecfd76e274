package gltex

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// RenderTargetOptions is the shape of a [RenderTarget]. It is a plain value.
type RenderTargetOptions struct {
	Width, Height int
	// Color is RGBA16F by default, and Depth is Depth32F.
	Color, Depth Format
	// Extra lists further color attachments, such as motion, for a shader's outputs from 1.
	Extra []Format
	// Samples above 1 makes every attachment multisampled, and so read-only to CUDA.
	Samples int
}

// RenderTarget is a framebuffer whose attachments CUDA can map. It owns them, and belongs to its bridge's thread.
type RenderTarget struct {
	bridge      *Bridge
	framebuffer uint32
	textures    []*Texture // depth, then the color attachments
}

// NewRenderTarget creates a framebuffer with color and depth.
func (b *Bridge) NewRenderTarget(options RenderTargetOptions) (*RenderTarget, error) {
	r := &RenderTarget{bridge: b}
	if err := r.create(options); err != nil {
		return nil, wrapError("create", "a render target", errors.Join(err, r.Close()))
	}
	return r, nil
}

func (r *RenderTarget) create(options RenderTargetOptions) error {
	if err := r.bridge.check(); err != nil {
		return err
	}
	formats := append([]Format{cmp.Or(options.Depth, Depth32F), cmp.Or(options.Color, RGBA16F)}, options.Extra...)
	if options.Width < 1 || options.Height < 1 {
		return invalidf("Width (%d) and Height (%d) must be positive", options.Width, options.Height)
	}
	if limit := glstate.Int(gl.MAX_DRAW_BUFFERS) - 1; len(options.Extra) > limit {
		return invalidf("Extra has %d formats; the limit is %d", len(options.Extra), limit)
	}
	r.framebuffer = glstate.Create(gl.CreateFramebuffers)
	r.bridge.targets = append(r.bridge.targets, r)
	var colors []uint32
	for i, format := range formats {
		desc := TextureDesc{Format: format, Width: options.Width, Height: options.Height, Samples: options.Samples}
		if options.Samples > 1 {
			desc.Target = TargetMultisample
		}
		t, err := r.bridge.NewTextureWith(desc)
		if err != nil {
			return err
		}
		t.attached, r.textures = true, append(r.textures, t)
		if t.format().IsDepth() != (i == 0) {
			return invalidf("format %v is in the wrong field: Depth takes a depth format, and Color and Extra take color formats", format)
		}
		if point := r.attach(i, &t.image); i > 0 {
			colors = append(colors, point)
		}
	}
	gl.NamedFramebufferDrawBuffers(r.framebuffer, int32(len(colors)), &colors[0])
	if gl.CheckNamedFramebufferStatus(r.framebuffer, gl.FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE {
		return fmt.Errorf("rendering to %v is %w by this GL", formats, ErrUnsupported)
	}
	return nil
}

func (r *RenderTarget) attach(index int, image *globject.Image) (point uint32) {
	switch {
	case index > 0:
		point = gl.COLOR_ATTACHMENT0 + uint32(index-1)
	case image.Format.Kind == globject.DepthStencil:
		point = gl.DEPTH_STENCIL_ATTACHMENT
	default:
		point = gl.DEPTH_ATTACHMENT
	}
	image.Attach(r.framebuffer, point)
	return point
}

// Framebuffer is the GL name of the framebuffer, or 0 once closed. Resizing keeps it.
func (r *RenderTarget) Framebuffer() uint32 { return orZero(r).framebuffer }

// Depth is the depth attachment.
func (r *RenderTarget) Depth() *Texture { return r.texture(0) }

// Color is the first color attachment.
func (r *RenderTarget) Color() *Texture { return r.texture(1) }

// Extra is the attachment for an index of [RenderTargetOptions.Extra], or nil if there is none.
func (r *RenderTarget) Extra(index int) *Texture {
	if index < 0 {
		return nil
	}
	return r.texture(2 + index)
}

func (r *RenderTarget) texture(index int) *Texture {
	if r == nil || index < 0 || index >= len(r.textures) {
		return nil
	}
	return r.textures[index]
}

func (r *RenderTarget) check() error {
	if r.Framebuffer() == 0 {
		return cudart.ErrClosed
	}
	for _, t := range r.textures {
		if err := t.checkIdle(); err != nil {
			return err
		}
	}
	return nil
}

// Bind binds the framebuffer for drawing and reading, and sets the viewport to its size.
func (r *RenderTarget) Bind() error {
	if err := r.check(); err != nil {
		return wrapError("bind", "the render target", err)
	}
	gl.BindFramebuffer(gl.FRAMEBUFFER, r.framebuffer)
	gl.Viewport(0, 0, int32(r.Color().Width()), int32(r.Color().Height()))
	return nil
}

// Resize is [Texture.Resize] for all the attachments, or for none if one of them fails.
func (r *RenderTarget) Resize(width, height int) error {
	return wrapError("resize", "the render target", r.resize(width, height))
}

func (r *RenderTarget) resize(width, height int) (err error) {
	if err := r.check(); err != nil || width == r.Color().Width() && height == r.Color().Height() {
		return err
	}
	var created []storage
	for _, t := range r.textures {
		next, err := t.allocateResized(width, height)
		if err != nil {
			for _, unused := range created {
				err = errors.Join(err, unregister(unused.resource))
				unused.deleteHelpers()
				unused.image.Delete()
			}
			return err
		}
		created = append(created, next)
	}
	for i, t := range r.textures {
		r.attach(i, &created[i].image)
		err = errors.Join(err, t.replace(created[i]))
	}
	return err
}

// Close closes the attachments and deletes the framebuffer. It is idempotent, and valid after the bridge's Close.
// On another thread it changes nothing, and returns [ErrWrongContext].
func (r *RenderTarget) Close() (err error) {
	if r.Framebuffer() == 0 || r.bridge.closed {
		return nil
	}
	if err := r.bridge.check(); err != nil {
		return wrapError("close", "the render target", err)
	}
	if slices.ContainsFunc(r.textures, func(t *Texture) bool { return t.mapping != nil && t.mapping.scoped }) {
		return wrapError("close", "the render target", ErrMapped)
	}
	r.deleteGL()
	r.bridge.targets = slices.DeleteFunc(r.bridge.targets, func(other *RenderTarget) bool { return other == r })
	for _, t := range r.textures {
		err = errors.Join(err, t.Close())
	}
	return err
}

func (r *RenderTarget) deleteGL() {
	glstate.Delete(gl.DeleteFramebuffers, r.framebuffer)
	r.framebuffer = 0
}
