// Package imageconv converts between image.Image, whose first row is the top, and texels, whose first row is the bottom.
package imageconv

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// Raster is four channels of 8 bits, or of 16 with the high byte first, as the image package stores them.
type Raster struct {
	Width, Height int
	Alpha         pixel.Alpha

	pix       []byte
	stride    int
	highDepth bool
}

// IsHighDepth reports whether an image may hold more than 8 bits a channel.
func IsHighDepth(img image.Image) bool {
	switch img.(type) {
	case *image.RGBA, *image.NRGBA, *image.Gray, *image.Alpha, *image.YCbCr, *image.NYCbCrA, *image.CMYK, *image.Paletted:
		return false
	}
	return true
}

// recoverMalformed turns the panic of a nil or inconsistent image into an error.
func recoverMalformed(img image.Image, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("malformed image of type %T: %v", img, cause)
	}
}

// Size is an image's size.
func Size(img image.Image) (size image.Point, err error) {
	defer recoverMalformed(img, &err)
	return img.Bounds().Size(), nil
}

// From views an image as a Raster, converting it if it is stored in another way.
func From(img image.Image) (p Raster, err error) {
	defer recoverMalformed(img, &err)
	p, err = View(toFourChannels(img))
	switch img.(type) {
	case *image.Gray, *image.Gray16, *image.YCbCr, *image.CMYK:
		p.Alpha = pixel.Ignored
	}
	return p, err
}

// View returns a Raster that shares the pixels of an RGBA, NRGBA, RGBA64 or NRGBA64.
func View(img image.Image) (p Raster, err error) {
	defer recoverMalformed(img, &err)
	switch m := img.(type) {
	case *image.RGBA:
		p = Raster{pix: m.Pix, stride: m.Stride, Alpha: pixel.PremultipliedEncoded}
	case *image.RGBA64:
		p = Raster{pix: m.Pix, stride: m.Stride, Alpha: pixel.PremultipliedEncoded}
	case *image.NRGBA:
		p = Raster{pix: m.Pix, stride: m.Stride, Alpha: pixel.Straight}
	case *image.NRGBA64:
		p = Raster{pix: m.Pix, stride: m.Stride, Alpha: pixel.Straight}
	default:
		return p, fmt.Errorf("the image has type %T, expected *image.RGBA, NRGBA, RGBA64 or NRGBA64", img)
	}
	p.Width, p.Height, p.highDepth = img.Bounds().Dx(), img.Bounds().Dy(), IsHighDepth(img)
	if p.stride < 0 || p.Height > 1 && p.stride > len(p.pix) || len(p.pix) < (p.Height-1)*p.stride+p.rowBytes() {
		return Raster{}, fmt.Errorf("malformed image of type %T: too few pixels for its bounds (%d bytes, stride %d)", img, len(p.pix), p.stride)
	}
	return p, nil
}

// toFourChannels returns an RGBA, NRGBA, RGBA64 or NRGBA64. Straight alpha stays straight, which draw.Draw would not do.
func toFourChannels(img image.Image) image.Image {
	bounds := img.Bounds()
	var out draw.Image
	switch m := img.(type) {
	case *image.RGBA, *image.NRGBA, *image.RGBA64, *image.NRGBA64:
		return img
	case *image.Paletted:
		var palette [256]color.NRGBA
		for i, c := range m.Palette[:min(len(m.Palette), len(palette))] {
			palette[i], _ = color.NRGBAModel.Convert(c).(color.NRGBA)
		}
		return fill(bounds, image.NewNRGBA, (*image.NRGBA).SetNRGBA, func(x, y int) color.NRGBA { return palette[m.ColorIndexAt(x, y)] })
	case *image.NYCbCrA:
		return fill(bounds, image.NewNRGBA, (*image.NRGBA).SetNRGBA, func(x, y int) color.NRGBA {
			c := m.NYCbCrAAt(x, y)
			r, g, b := color.YCbCrToRGB(c.Y, c.Cb, c.Cr)
			return color.NRGBA{r, g, b, c.A}
		})
	}
	switch model := img.ColorModel(); {
	case !IsHighDepth(img):
		out = image.NewRGBA(bounds)
	case model == color.NRGBAModel || model == color.NRGBA64Model:
		return fill(bounds, image.NewNRGBA64, (*image.NRGBA64).SetNRGBA64, func(x, y int) color.NRGBA64 { return toStraightAlpha(img.At(x, y)) })
	default:
		out = image.NewRGBA64(bounds)
	}
	draw.Draw(out, bounds, img, bounds.Min, draw.Src)
	return out
}

func toStraightAlpha(c color.Color) color.NRGBA64 {
	if c, ok := c.(color.NRGBA); ok {
		return color.NRGBA64{uint16(c.R) * 257, uint16(c.G) * 257, uint16(c.B) * 257, uint16(c.A) * 257}
	}
	wide, _ := color.NRGBA64Model.Convert(c).(color.NRGBA64)
	return wide
}

func fill[I, C any](bounds image.Rectangle, create func(image.Rectangle) I, set func(I, int, int, C), at func(x, y int) C) I {
	out := create(bounds)
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			set(out, x, y, at(x, y))
		}
	}
	return out
}

// HasOverlappingRows reports whether the stride is less than a row, so that p can only be read.
func (p Raster) HasOverlappingRows() bool { return p.Height > 1 && p.stride < p.rowBytes() }

func (p Raster) rowBytes() int {
	if p.highDepth {
		return 8 * p.Width
	}
	return 4 * p.Width
}

// row counts from the bottom.
func (p Raster) row(y int) []byte { return p.pix[(p.Height-1-y)*p.stride:][:p.rowBytes()] }

// Image returns the Raster as the standard type that has its depth and alpha.
func (p Raster) Image() image.Image {
	bounds := image.Rect(0, 0, p.Width, p.Height)
	switch straight := p.Alpha == pixel.Straight; {
	case straight && p.highDepth:
		return &image.NRGBA64{Pix: p.pix, Stride: p.stride, Rect: bounds}
	case straight:
		return &image.NRGBA{Pix: p.pix, Stride: p.stride, Rect: bounds}
	case p.highDepth:
		return &image.RGBA64{Pix: p.pix, Stride: p.stride, Rect: bounds}
	}
	return &image.RGBA{Pix: p.pix, Stride: p.stride, Rect: bounds}
}
