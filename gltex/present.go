package gltex

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// View is where [Bridge.Present] draws. It is a plain value.
type View struct {
	// Width and Height are the framebuffer's size in pixels, which may differ from the window's.
	Width, Height int
	// Viewport, unless it is the zero value, is the part of the framebuffer to fill; the other pixels stay.
	// Its origin is the bottom left corner, and it may extend past the framebuffer.
	Viewport image.Rectangle
	// Clip, unless it is the zero value, confines drawing further, without moving the image.
	Clip image.Rectangle
	// Background is the linear color of the bars, and behind what is transparent.
	Background [3]float32
	// PixelAspect is the width of a texel divided by its height. 0 means square.
	PixelAspect float64
	// Color is that of the framebuffer. By default a float framebuffer is linear and unclamped, as scRGB is, and any other is sRGB.
	Color pixel.Color
	// White is the luminance in cd/m² at which an HDR display shows SDR white. It applies to PQ, HLG and
	// linear framebuffers, whose 1 then is scRGB's 80 cd/m². 0 leaves values unscaled.
	White float32
}

func (v View) resolveViewport() image.Rectangle {
	return cmp.Or(v.Viewport, image.Rectangle{Max: image.Pt(v.Width, v.Height)})
}

// Fit is the largest centered box in the viewport that has the proportions of width and height texels.
func (v View) Fit(width, height int) image.Rectangle {
	viewport := v.resolveViewport()
	if min(width, height) < 1 || viewport.Empty() {
		return image.Rectangle{}
	}
	shownWidth := float64(width) * cmp.Or(v.PixelAspect, 1)
	scale := min(float64(viewport.Dx())/shownWidth, float64(viewport.Dy())/float64(height))
	scaled := func(side float64) int { return max(int(math.Round(side*scale)), 1) }
	size := image.Pt(scaled(shownWidth), scaled(float64(height)))
	corner := viewport.Min.Add(viewport.Size().Sub(size).Div(2))
	return image.Rectangle{corner, corner.Add(size)}
}

func (v View) check() error {
	switch {
	case min(v.Width, v.Height) < 0 || max(v.Width, v.Height) > math.MaxInt32:
		return invalidf("View.Width (%d) and View.Height (%d) must be from 0 to 2³¹-1", v.Width, v.Height)
	case v.PixelAspect != 0 && !(v.PixelAspect >= 0.001 && v.PixelAspect <= 1000):
		return invalidf("View.PixelAspect (%v) must be 0, or from 0.001 to 1000", v.PixelAspect)
	case v.White != 0 && !(v.White >= 1 && v.White <= pixel.MaxPeak):
		return invalidf("View.White (%v) must be 0, or from 1 to %d cd/m²", v.White, pixel.MaxPeak)
	case v.Color.IsData():
		return invalidf("View.Color.Encoding (%v) must be that of color", v.Color.Encoding)
	}
	return v.Color.Check()
}

// Present draws a 2D texture into the bound draw framebuffer, letterboxed and opaque. It scales in linear RGB,
// converts from [Texture.Color] to View.Color, and tone maps HDR content to a lower peak. It encodes once, whether or not
// the framebuffer is an sRGB one. Data is shown as sRGB values. An empty view, as of a minimized window, draws nothing.
func (b *Bridge) Present(t *Texture, view View) error {
	return wrapError("present", t, b.present(t, view))
}

func (b *Bridge) present(t *Texture, view View) error {
	if err := b.checkPresentable(t); err != nil {
		return err
	}
	if err := cmp.Or(t.color.Check(), view.check()); err != nil {
		return err
	}
	clip := image.Rect(0, 0, view.Width, view.Height).Intersect(view.resolveViewport())
	if view.Clip != (image.Rectangle{}) {
		clip = clip.Intersect(view.Clip)
	}
	if clip.Empty() {
		return nil
	}
	if gl.CheckFramebufferStatus(gl.DRAW_FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE {
		return invalidf("no complete draw framebuffer is bound")
	}
	if err := b.programs.buildPresenter(); err != nil {
		return err
	}
	return t.withTexture(false, func(source *globject.Image) error {
		b.programs.draw(source, t.Color(), view, clip)
		return nil
	})
}

// checkPresentable accepts only a non-integer 2D image of this bridge.
func (b *Bridge) checkPresentable(t *Texture) error {
	if err := t.checkForGL(); err != nil {
		return err
	}
	switch {
	case t.bridge != b:
		return invalidf("the resource belongs to another bridge")
	case t.image.Target != gl.TEXTURE_2D && !t.image.NeedsProxy():
		return fmt.Errorf("a %v is %w by Present and Capture", Target(t.image.Target), ErrUnsupported)
	case t.image.Format.Kind == globject.Integer:
		return fmt.Errorf("an integer format is %w by Present and Capture", ErrUnsupported)
	}
	return nil
}

func (p *programs) draw(source *globject.Image, color pixel.Color, view View, clip image.Rectangle) {
	state := glstate.Save()
	defer state.Restore()
	state.Draw(view.Width, view.Height)
	state.Scissor(clip.Min.X, clip.Min.Y, clip.Dx(), clip.Dy())
	state.Program(p.presenter)
	state.VertexArray(p.vertexArray)
	source.Sample(state, p.sampler)

	uniform := func(name string) int32 { return p.locateUniform(name, "") }
	box := view.Fit(source.Width, source.Height)
	gl.Uniform4f(uniform("box"), float32(box.Min.X), float32(box.Min.Y), float32(box.Dx()), float32(box.Dy()))
	p.setColorUniforms(source, color, view)
	gl.Uniform1i(uniform("gray"), glstate.Bit(source.Format.Channels == 1))
	gl.DrawArrays(gl.TRIANGLES, 0, 3)
}

// Capture copies the default framebuffer's read buffer into a 2D color texture, which should have the
// framebuffer's size, and marks the texture as sRGB-encoded. Call it before swapping buffers.
func (b *Bridge) Capture(into *Texture) error {
	return wrapError("capture into", into, b.capture(into))
}

func (b *Bridge) capture(t *Texture) error {
	if err := b.checkPresentable(t); err != nil {
		return err
	}
	if t.image.Format.IsDepth() || isMultisampled(&t.image) {
		return fmt.Errorf("depth and multisample images are %w by Capture", ErrUnsupported)
	}
	if gl.CheckNamedFramebufferStatus(0, gl.READ_FRAMEBUFFER) != gl.FRAMEBUFFER_COMPLETE {
		return invalidf("the context has no default framebuffer")
	}
	framebuffer, err := globject.NewFramebuffer(&t.image)
	if err != nil {
		return err
	}
	defer glstate.Delete(gl.DeleteFramebuffers, framebuffer)
	glstate.Blit(0, framebuffer, t.image.Width, t.image.Height, gl.COLOR_BUFFER_BIT, false)
	t.color = pixel.Color{Encoding: pixel.SRGB, Alpha: t.color.Alpha}
	return nil
}
