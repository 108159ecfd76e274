package gltex

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/colormath"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Luminances in cd/m².
const (
	// assumedPeak stands in for the unknown peak of PQ content, which Present does not measure. Most HDR video is mastered for it.
	assumedPeak = 1000
	// scRGBWhite is that of 1 in scRGB.
	scRGBWhite = 80
)

// isDrawBufferFloat reports whether the first draw buffer of the bound framebuffer holds floats.
func isDrawBufferFloat() bool {
	attachment := uint32(glstate.Int(gl.DRAW_BUFFER0))
	switch attachment {
	case gl.NONE:
		return false
	case gl.BACK:
		attachment = gl.BACK_LEFT
	case gl.FRONT, gl.LEFT, gl.FRONT_AND_BACK:
		attachment = gl.FRONT_LEFT
	case gl.RIGHT:
		attachment = gl.FRONT_RIGHT
	}
	var value int32
	if gl.GetFramebufferAttachmentParameteriv(gl.DRAW_FRAMEBUFFER, attachment, gl.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &value); value != gl.NONE {
		gl.GetFramebufferAttachmentParameteriv(gl.DRAW_FRAMEBUFFER, attachment, gl.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE, &value)
	}
	return value == gl.FLOAT
}

// setColorUniforms gives the presenter, which is in use, the conversion from a texture's resolved color to the view's.
func (p *programs) setColorUniforms(source *globject.Image, color pixel.Color, view View) {
	uniform := func(name string) int32 { return p.locateUniform(name, "") }
	if color.IsData() {
		color = pixel.Color{Encoding: pixel.SRGB}
	}
	float := isDrawBufferFloat()
	display := view.Color.Resolve(float)
	gl.Uniform1i(uniform("alpha"), int32(color.Alpha))
	p.setTransferUniforms("decoding", color, false)
	p.setTransferUniforms("encoding", display, true)
	matrix := color.Primaries.MatrixTo(display.Primaries).Float32()
	gl.UniformMatrix3fv(uniform("primaries"), 1, true, &matrix[0])
	background := pixel.BT709.MatrixTo(display.Primaries).Apply([3]float64{float64(view.Background[0]), float64(view.Background[1]), float64(view.Background[2])})
	gl.Uniform3f(uniform("background"), float32(background[0]), float32(background[1]), float32(background[2]))

	contentPeak, displayPeak := colormath.ContentPeak(color, source.Format.Kind == globject.Float), colormath.DisplayPeak(display, float)
	if contentPeak == colormath.UnknownPeak {
		contentPeak = assumedPeak
	}
	whiteGain := float32(1)
	if isScRGB := float && display.Encoding == pixel.Linear; view.White != 0 && (isScRGB || display.Encoding == pixel.PQ || display.Encoding == pixel.HLG) {
		displayPeak = max(displayPeak/view.White*pixel.ReferenceWhite, colormath.MinDisplayPeak)
		if whiteGain = view.White / pixel.ReferenceWhite; isScRGB {
			whiteGain = view.White / scRGBWhite
		}
	}
	gl.Uniform2f(uniform("peaks"), colormath.EncodePQ(contentPeak), colormath.EncodePQ(displayPeak))
	gl.Uniform1f(uniform("whiteGain"), whiteGain)
}

// setTransferUniforms fills the presenter's Transfer of a name.
func (p *programs) setTransferUniforms(name string, color pixel.Color, encode bool) {
	uniform := func(field string) int32 { return p.locateUniform(name, field) }
	transfer, weights := colormath.NewTransfer(color), colormath.LuminanceWeights(color.Primaries)
	if color.Encoding == pixel.Linear {
		transfer.Encoding = pixel.Linear
	}
	exponent, gain := transfer.Coefficients(encode)
	gl.Uniform1i(uniform(".encoding"), int32(transfer.Encoding))
	gl.Uniform1f(uniform(".exponent"), exponent)
	gl.Uniform1f(uniform(".gain"), gain)
	gl.Uniform3f(uniform(".weights"), weights[0], weights[1], weights[2])
}
