package gltex_test

import (
	"bytes"
	"image"
	"math"
	"runtime"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/reference"
)

// presentAndRead presents a texture on a framebuffer of some format, and returns what that stores.
func presentAndRead(t *testing.T, tex *gltex.Texture, format gltex.Format, view gltex.View) []byte {
	t.Helper()
	b := tex.Bridge()
	screen := expect.Must(b.NewRenderTarget(gltex.RenderTargetOptions{Width: view.Width, Height: view.Height, Color: format}))(t)
	defer screen.Close()
	expect.OK(t, screen.Bind())
	expect.OK(t, b.Present(tex, view))
	return download(t, screen.Color())
}

func newTextureFrom(t *testing.T, b *gltex.Bridge, format gltex.Format, width, height int, texels []byte) *gltex.Texture {
	t.Helper()
	tex := expect.Must(b.NewTexture(width, height, format))(t)
	expect.OK(t, tex.UploadBytes(texels, 0))
	return tex
}

func TestPresent_EncodesOnce(t *testing.T) {
	b := gltest.Bridge(t)
	var codes, expected []byte
	var linear []float32
	for code := range 256 {
		c, v := byte(code), float32(reference.DecodeSRGB(float64(code)/255))
		codes, expected, linear = append(codes, c, c, c, c%3), append(expected, c, c, c, 255), append(linear, v, v, v, 0)
	}
	gl.Enable(gl.FRAMEBUFFER_SRGB)
	for source, texels := range map[gltex.Format][]byte{gltex.RGBA8: codes, gltex.SRGB8Alpha8: codes, gltex.RGBA32F: encode(linear)} {
		for _, screen := range []gltex.Format{gltex.RGBA8, gltex.SRGB8Alpha8} {
			got := presentAndRead(t, newTextureFrom(t, b, source, 16, 16, texels), screen, gltex.View{Width: 16, Height: 16})
			expectBytes(t, source.String()+" on "+screen.String(), got, expected)
		}
	}
}

func TestPresent_LetterboxesAndScales(t *testing.T) {
	b := gltest.Bridge(t)
	red, blue, bar, none := []byte{255, 0, 0, 255}, []byte{0, 0, 255, 255}, []byte{0, 255, 0, 255}, make([]byte, 4)
	row := func(texels ...[]byte) []byte { return bytes.Join(texels, nil) }
	tall := newTextureFrom(t, b, gltex.RGBA8, 1, 2, row(red, blue))
	view := gltex.View{Width: 3, Height: 2, Background: [3]float32{0, 1, 0}}
	expectBytes(t, "between bars", presentAndRead(t, tall, gltex.RGBA8, view), row(bar, red, bar, bar, blue, bar))
	view.Clip = image.Rect(1, 1, 9, 9)
	expectBytes(t, "clipped", presentAndRead(t, tall, gltex.RGBA8, view), row(none, none, none, none, blue, bar))
	expect.OK(t, b.Present(tall, gltex.View{}))

	// A quarter of the way from red to blue is 3/4 and 1/4 in linear RGB.
	near, far := []byte{225, 0, 137, 255}, []byte{137, 0, 225, 255}
	expectBytes(t, "enlarged", presentAndRead(t, tall, gltex.RGBA8, gltex.View{Width: 2, Height: 4}), row(red, red, near, near, far, far, blue, blue))
	for _, side := range []int{2, 6, 48} {
		checker := make([]byte, side*side)
		for i := range checker {
			checker[i] = byte((i + i/side) % 2 * 255)
		}
		got := presentAndRead(t, newTextureFrom(t, b, gltex.R8, side, side, checker), gltex.RGBA8, gltex.View{Width: 1, Height: 1})
		if got[2] < 186 || got[2] > 189 || side < 8 && got[2] != 187 && got[2] != 188 {
			t.Errorf("a checker of side %d shrinks to %v", side, got)
		}
	}
}

func TestPresent_FollowsAlpha(t *testing.T) {
	b := gltest.Bridge(t)
	for _, c := range []struct {
		alpha           pixel.Alpha
		texel, expected []byte
	}{
		{pixel.Ignored, []byte{255, 0, 0, 0}, []byte{255, 0, 0, 255}},
		{pixel.Straight, []byte{255, 0, 0, 64}, []byte{137, 0, 224, 255}},
		{pixel.PremultipliedEncoded, []byte{64, 0, 0, 64}, []byte{137, 0, 224, 255}},
		{pixel.Premultiplied, []byte{137, 0, 0, 64}, []byte{137, 0, 224, 255}},
		{pixel.Premultiplied, []byte{255, 0, 0, 0}, []byte{255, 0, 255, 255}},
	} {
		tex := newTextureFrom(t, b, gltex.RGBA8, 1, 1, c.texel)
		tex.SetColor(pixel.Color{Alpha: c.alpha})
		expectBytes(t, c.alpha.String(), presentAndRead(t, tex, gltex.RGBA8, gltex.View{Width: 1, Height: 1, Background: [3]float32{0, 0, 1}}), c.expected)
	}
	nonFinite := newTextureFrom(t, b, gltex.RGBA32F, 1, 1, encode([]float32{float32(math.NaN()), float32(math.Inf(1)), -1, 1}))
	expectBytes(t, "NaN, infinite and negative values", presentAndRead(t, nonFinite, gltex.RGBA8, gltex.View{Width: 1, Height: 1}), []byte{0, 255, 0, 255})
}

func TestCapture_CopiesTheDefaultFramebuffer(t *testing.T) {
	gltest.ContextWith(t, headless.Options{Width: 2, Height: 2})
	b, _ := gltest.Open(t, gltest.Route())
	gl.ClearColor(0.2, 0.4, 1, 1)
	gl.Clear(gl.COLOR_BUFFER_BIT)
	for _, format := range []gltex.Format{gltex.RGBA8, gltex.SRGB8Alpha8, gltex.RGBA16F} {
		tex := expect.Must(b.NewTexture(2, 2, format))(t)
		expect.OK(t, b.Capture(tex))
		expectBytes(t, format.String(), presentAndRead(t, tex, gltex.RGBA8, gltex.View{Width: 2, Height: 2}), bytes.Repeat([]byte{51, 102, 255, 255}, 4))
	}
	expect.Error(t, b.Capture(expect.Must(b.NewTexture(2, 2, gltex.Depth24))(t)), gltex.ErrUnsupported)
}

func TestPresentAndCapture_NeedAFramebuffer(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a WGL context always has a default framebuffer")
	}
	b := gltest.Bridge(t)
	tex := expect.Must(b.NewTexture(2, 2, gltex.RGBA8))(t)
	expect.Error(t, b.Present(tex, gltex.View{Width: 2, Height: 2}), cudart.ErrInvalid, "framebuffer")
	expect.Error(t, b.Capture(tex), cudart.ErrInvalid, "no default framebuffer")
}

func TestRenderTarget_RendersAndResizes(t *testing.T) {
	gltest.EachRoute(t, func(t *testing.T, b *gltex.Bridge) {
		for _, options := range []gltex.RenderTargetOptions{{}, {Depth: gltex.Depth24Stencil8, Samples: 4}} {
			options.Width, options.Height, options.Extra = 4, 4, []gltex.Format{gltex.RG16F}
			target := expect.Must(b.NewRenderTarget(options))(t)
			expect.OK(t, target.Resize(3, 2))
			expect.Error(t, target.Resize(0, 0), cudart.ErrInvalid)
			expect.Error(t, target.Color().Resize(9, 9), cudart.ErrInvalid, "render target")
			expect.OK(t, target.Bind())
			gl.ClearColor(8, 0.5, 0, 1)
			gl.ClearDepth(1)
			gl.Clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT)
			expectBytes(t, "color", readWithCUDA(t, target.Color()), bytes.Repeat(encodeHalves(8, 0.5, 0, 1), 6))
			expectBytes(t, "the extra", readWithCUDA(t, target.Extra(0)), bytes.Repeat(encodeHalves(8, 0.5), 6))
			expectBytes(t, "depth", readWithCUDA(t, target.Depth()), bytes.Repeat(encode(float32(1)), 6))
		}
		objects := gltest.Objects()
		expect.Error(t, expect.ErrorOf(b.NewRenderTarget(gltex.RenderTargetOptions{Width: 1, Height: 1, Color: gltex.Depth24})), cudart.ErrInvalid)
		expectCounts(t, "GL's objects", gltest.Objects(), objects)
	})
}
