package imageconv

import (
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// selectAlpha returns the alpha mode of the Raster that needs the least conversion.
func (t Texels) selectAlpha(color pixel.Color) pixel.Alpha {
	switch {
	case t.Channels < 4:
		return pixel.Ignored
	case color.Alpha == pixel.Premultiplied, color.Alpha == pixel.PremultipliedEncoded && t.Linear:
		return pixel.Straight // no standard image holds color that was premultiplied before it was encoded
	}
	return color.Alpha
}

// NewRaster returns a blank Raster with the depth and alpha mode that suit texels of a color.
func (t Texels) NewRaster(width, height int, color pixel.Color) Raster {
	p := Raster{Width: width, Height: height, Alpha: t.selectAlpha(color), highDepth: t.Element != driver.Uint8}
	p.stride = p.rowBytes()
	p.pix = make([]byte, p.stride*height)
	return p
}

// RowLoader fills a Raster from texels. One channel becomes gray, and ignored alpha opaque.
type RowLoader struct {
	texels Texels
	raster Raster
	// The steps of the conversion, in order.
	decode, divideAlpha, encode, multiplyAlpha bool
	// alphaMask is 0xffff if alpha is ignored, and otherwise 0.
	alphaMask uint16
}

// NewRowLoader returns a loader that converts texels of a color to the depth and alpha mode of p.
func (t Texels) NewRowLoader(p Raster, color pixel.Color) RowLoader {
	l := RowLoader{texels: t, raster: p}
	switch alpha := t.selectAlpha(color); alpha {
	case pixel.Ignored:
		l.alphaMask = math.MaxUint16
	case pixel.Straight:
		l.divideAlpha, l.multiplyAlpha = color.Alpha != alpha, p.Alpha != alpha
		l.decode = l.divideAlpha && color.Encoding == pixel.SRGB
	default:
		l.divideAlpha = p.Alpha != alpha
	}
	l.encode = l.decode || t.Linear
	return l
}

// VisitRow fills row y, counted from the bottom, from the texels in src.
func (l *RowLoader) VisitRow(y int, src []byte) {
	t, p := l.texels, l.raster
	dst := p.row(y)
	switch keepsAlpha := !l.divideAlpha && !l.multiplyAlpha; {
	case keepsAlpha && t.sameAs(p):
		copyRow(dst, src, p.highDepth, l.alphaMask)
	case keepsAlpha && t.isLinearRGBA16F() && p.highDepth:
		getHalfTables().load16(dst, src, l.alphaMask)
	case keepsAlpha && t.isLinearRGBA16F():
		getHalfTables().load8(dst, src, l.alphaMask)
	default:
		for x := range p.Width {
			p.set(dst, x, l.convertTexel(t.get(src, x)))
		}
	}
}

func (l *RowLoader) convertTexel(c rgba) rgba {
	if l.decode {
		c = applyCurve(decoding(), c)
	}
	if l.divideAlpha {
		c = unpremultiply(c)
	}
	if l.encode {
		c = applyCurve(encoding(), c)
	}
	if l.alphaMask != 0 {
		c[3] = 1
	}
	if l.multiplyAlpha {
		for i := range 3 {
			c[i] = saturate(c[i]) * saturate(c[3])
		}
	}
	return c
}
