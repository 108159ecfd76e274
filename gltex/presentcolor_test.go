package gltex_test

import (
	"bytes"
	"encoding/binary"
	"image"
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/reference"
)

func TestPresent_ConvertsToTheFramebuffersColor(t *testing.T) {
	b := gltest.Bridge(t)
	linear, srgb := pixel.Color{Encoding: pixel.Linear}, pixel.Color{Encoding: pixel.SRGB}
	pq, hlg := pixel.Color{Encoding: pixel.PQ, Primaries: pixel.BT2020}, pixel.Color{Encoding: pixel.HLG, Primaries: pixel.BT2020}
	values := [][4]float32{{0, 0, 0, 1}, {0.3, 0.3, 0.3, 1}, {0.7, 0.6, 0.5, 1}, {0.2, 0.7, 0.1, 1}, {1, 1, 1, 1}, {0.1, 0.2, 0.9, 1}}
	for _, test := range []struct {
		content, display pixel.Color
		float            bool
		white            float32
		gain             float64
		peaks            [2]float64 // if the content is tone mapped
	}{
		{content: pq, float: true, gain: 1},
		{content: pq, display: pixel.Color{Peak: 600}, float: true, white: 300, gain: 300.0 / 80, peaks: [2]float64{1000, 406}},
		{content: pq, gain: 1, peaks: [2]float64{1000, 203}},
		{content: hlg, display: pq, gain: 1},
		{content: linear, display: pq, white: 406, gain: 2},
		{content: srgb, display: hlg, gain: 1},
		{content: pixel.Color{Encoding: pixel.BT1886, Primaries: pixel.P3}, gain: 1},
		{content: srgb, display: pixel.Color{Encoding: pixel.Gamma, Gamma: 2.2, Primaries: pixel.BT2020}, white: 500, gain: 1},
	} {
		tex := newTextureFrom(t, b, gltex.RGBA32F, len(values), 1, encode(values))
		tex.SetColor(test.content)
		format, display := gltex.RGB10A2, test.display.Resolve(test.float)
		if test.float {
			format = gltex.RGBA32F
		}
		texels := presentAndRead(t, tex, format, gltex.View{Width: len(values), Height: 1, Color: test.display, White: test.white})
		for x, v := range values {
			c := reference.Pixel{float64(v[0]), float64(v[1]), float64(v[2])}.Decode(test.content).ConvertPrimaries(test.content.Primaries, display.Primaries)
			if test.peaks[0] != 0 {
				c = c.CompressRange(display.Primaries, test.peaks[0], test.peaks[1])
			}
			c = c.Scale(test.gain).Encode(display)
			for channel, expected := range c[:3] {
				got, tolerance := float64(binary.LittleEndian.Uint16(texels[8*x+2*channel:]))/65535, 1.0/1023
				if test.float {
					got, tolerance = float64(decodeFloats(texels)[4*x+channel]), 2e-3*max(c[0], c[1], c[2])+1e-6
				} else {
					expected = min(max(expected, 0), 1)
				}
				if !(math.Abs(got-expected) <= tolerance) {
					t.Errorf("%v on %v %v: channel %d of %v is %v, expected %v", test.content, format, display, channel, v, got, expected)
				}
			}
		}
	}
}

func TestPresent_FillsOnlyTheViewport(t *testing.T) {
	b := gltest.Bridge(t)
	red, bar, none := []byte{255, 0, 0, 255}, []byte{0, 255, 0, 255}, make([]byte, 4)
	tex := newTextureFrom(t, b, gltex.RGBA8, 1, 1, red)
	view := gltex.View{Width: 5, Height: 2, Viewport: image.Rect(1, 1, 4, 2), Background: [3]float32{0, 1, 0}}
	expectBytes(t, "square", presentAndRead(t, tex, gltex.RGBA8, view), bytes.Join([][]byte{bytes.Repeat(none, 6), bar, red, bar, none}, nil))
	view.PixelAspect = 3
	expectBytes(t, "anamorphic", presentAndRead(t, tex, gltex.RGBA8, view), bytes.Join([][]byte{bytes.Repeat(none, 6), red, red, red, none}, nil))

	for _, invalid := range []gltex.View{{PixelAspect: math.NaN()}, {White: -1}, {Color: pixel.Color{Encoding: pixel.Data}}, {Color: pixel.Color{Peak: -1}}} {
		expect.Error(t, b.Present(tex, invalid), cudart.ErrInvalid)
	}
}
