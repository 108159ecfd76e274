package gltex_test

import (
	"image"
	"image/color"
	"image/draw"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func TestDownloadTo_MatchesDownloadInEverySubImageType(t *testing.T) {
	b, outer, inner := gltest.Bridge(t), image.Rect(0, 0, 16, 9), image.Rect(2, 1, 13, 6)
	source := image.NewRGBA(inner)
	draw.Draw(source, inner, &image.NRGBA{Pix: randomBytes(4*11*5, 1), Stride: 4 * 11, Rect: inner}, inner.Min, draw.Src)
	for _, format := range []gltex.Format{gltex.RGBA8, gltex.RGBA16, gltex.RGBA16F, gltex.R8} {
		tex := expect.Must(b.NewTexture(1, 1, format))(t)
		expect.OK(t, tex.Upload(source))
		for _, alpha := range []pixel.Alpha{pixel.Ignored, pixel.Straight, pixel.Premultiplied, pixel.PremultipliedEncoded} {
			tex.SetColor(pixel.Color{Alpha: alpha})
			expected := expect.Must(tex.Download())(t)
			const tolerance = 257 // in 8 bits, color and alpha are each rounded by half a code
			for _, parent := range []subImager{image.NewRGBA(outer), image.NewNRGBA(outer), image.NewRGBA64(outer), image.NewNRGBA64(outer)} {
				expect.OK(t, tex.DownloadTo(parent.SubImage(inner)))
				if difference := maxDifference(expected, parent.SubImage(inner)); difference > tolerance {
					t.Errorf("%v with alpha %v to %T: the difference is %v of 65535, expected at most %v", format, alpha, parent, difference, tolerance)
				}
				for _, outside := range []image.Point{{1, 1}, {13, 1}, {2, 0}, {8, 6}} {
					if got := color.RGBA64Model.Convert(parent.At(outside.X, outside.Y)); got != (color.RGBA64{}) {
						t.Errorf("%T: the pixel at %v, outside %v, is %v", parent, outside, inner, got)
					}
				}
			}
		}
	}
}

func TestDownloadTo_RejectsUnsuitableImages(t *testing.T) {
	tex, bounds := expect.Must(gltest.Bridge(t).NewTexture(2, 2, gltex.RGBA8))(t), image.Rect(0, 0, 2, 2)
	for _, img := range []image.Image{
		nil, (*image.RGBA)(nil), image.NewGray(bounds), image.NewRGBA(image.Rect(0, 0, 2, 3)),
		&image.RGBA{Pix: make([]byte, 15), Stride: 8, Rect: bounds}, &image.RGBA{Pix: make([]byte, 16), Stride: 4, Rect: bounds},
	} {
		expect.Error(t, tex.DownloadTo(img), cudart.ErrInvalid)
	}
}

func TestDownloadTo_DoesNotAllocate(t *testing.T) {
	tex := expect.Must(gltest.Bridge(t).NewTexture(1024, 512, gltex.RGBA16F))(t)
	img := expect.Must(tex.Download())(t)
	if count := testing.AllocsPerRun(3, func() { expect.OK(t, tex.DownloadTo(img)) }); count != 0 {
		t.Errorf("DownloadTo allocates %v times, expected 0", count)
	}
}
