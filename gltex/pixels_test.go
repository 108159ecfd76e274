package gltex_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"math"
	"reflect"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/reference"
)

type subImager interface {
	image.Image
	SubImage(image.Rectangle) image.Image
}

// customImage is an image of a type that the library does not know.
type customImage struct{ image.Image }

// newSampleImages returns a random sub-image of every standard type, with its alpha mode.
func newSampleImages() map[image.Image]pixel.Alpha {
	r := image.Rect(-2, 2, 30, 10)
	n := r.Dx() * r.Dy()
	straight := &image.NRGBA{Pix: randomBytes(4*n, 1), Stride: 4 * r.Dx(), Rect: r}
	deep := &image.NRGBA64{Pix: randomBytes(8*n, 2), Stride: 8 * r.Dx(), Rect: r}
	rgba, rgba64 := image.NewRGBA(r), image.NewRGBA64(r)
	for y := r.Min.Y; y < r.Max.Y; y++ {
		for x := r.Min.X; x < r.Max.X; x++ {
			rgba.Set(x, y, straight.At(x, y))
			rgba64.Set(x, y, deep.At(x, y))
		}
	}
	video := image.YCbCr{
		Y: randomBytes(n, 3), Cb: randomBytes(n, 4), Cr: randomBytes(n, 5), YStride: r.Dx(), CStride: r.Dx() / 2,
		SubsampleRatio: image.YCbCrSubsampleRatio420, Rect: r,
	}
	colors := append(color.Palette{color.NRGBA{200, 100, 50, 3}}, palette.Plan9[1:]...)
	images := map[image.Image]pixel.Alpha{customImage{deep}: pixel.Straight, customImage{rgba}: pixel.PremultipliedEncoded}
	for img, alpha := range map[subImager]pixel.Alpha{
		straight: pixel.Straight, deep: pixel.Straight, rgba: pixel.PremultipliedEncoded, rgba64: pixel.PremultipliedEncoded,
		&video: pixel.Ignored,
		&image.NYCbCrA{YCbCr: video, A: randomBytes(n, 6), AStride: r.Dx()}:                pixel.Straight,
		&image.Gray{Pix: randomBytes(n, 7), Stride: r.Dx(), Rect: r}:                       pixel.Ignored,
		&image.Gray16{Pix: randomBytes(2*n, 8), Stride: 2 * r.Dx(), Rect: r}:               pixel.Ignored,
		&image.CMYK{Pix: randomBytes(4*n, 9), Stride: 4 * r.Dx(), Rect: r}:                 pixel.Ignored,
		&image.Alpha{Pix: randomBytes(n, 10), Stride: r.Dx(), Rect: r}:                     pixel.PremultipliedEncoded,
		&image.Alpha16{Pix: randomBytes(2*n, 11), Stride: 2 * r.Dx(), Rect: r}:             pixel.PremultipliedEncoded,
		&image.Paletted{Pix: randomBytes(n, 12), Stride: r.Dx(), Rect: r, Palette: colors}: pixel.Straight,
	} {
		images[img.SubImage(image.Rect(1, 3, 28, 6))] = alpha
	}
	return images
}

// maxDifference is the largest difference between two images, premultiplied, in 16-bit steps.
func maxDifference(got, expected image.Image) (worst float64) {
	if got.Bounds() != (image.Rectangle{Max: expected.Bounds().Size()}) {
		return math.Inf(1)
	}
	for y := range got.Bounds().Dy() {
		for x := range got.Bounds().Dx() {
			var g, w [4]uint32
			g[0], g[1], g[2], g[3] = got.At(x, y).RGBA()
			w[0], w[1], w[2], w[3] = expected.At(x+expected.Bounds().Min.X, y+expected.Bounds().Min.Y).RGBA()
			for i := range g {
				worst = max(worst, math.Abs(float64(g[i])-float64(w[i])))
			}
		}
	}
	return worst
}

func TestUpload_RoundTripsEveryImageType(t *testing.T) {
	b := gltest.Bridge(t)
	textures := map[gltex.Format]*gltex.Texture{}
	for _, format := range []gltex.Format{gltex.RGBA8, gltex.RGBA16, gltex.RGBA16F, gltex.RGBA32F} {
		textures[format] = expect.Must(b.NewTexture(1, 1, format))(t)
	}
	for img, alpha := range newSampleImages() {
		// These three give 16-bit colors from 8-bit values, and are stored in 8 bits.
		var rounding float64
		switch img.(type) {
		case *image.YCbCr, *image.NYCbCrA, *image.CMYK:
			rounding = 257
		}
		// A half float has 11 bits, and the steps of 1 and 2 come from multiplying by alpha in integers.
		for format, allowed := range map[gltex.Format]float64{gltex.FormatFor(img): 0, gltex.RGBA32F: 2, gltex.RGBA16F: 32} {
			tex := textures[format]
			expect.OK(t, tex.Upload(img))
			if got := maxDifference(expect.Must(tex.Download())(t), img); got > allowed+rounding {
				t.Errorf("%T through %v is off by %v of 65535", img, format, got)
			}
		}
		if got := textures[gltex.FormatFor(img)].Color(); got != (pixel.Color{Encoding: pixel.SRGB, Alpha: alpha}) {
			t.Errorf("%T has the color %v, expected alpha %v", img, got, alpha)
		}
	}
}

func TestUpload_RoundTripsALargeImage(t *testing.T) {
	img := &image.NRGBA{Pix: randomBytes(4*1201*901, 1), Stride: 4 * 1201, Rect: image.Rect(0, 0, 1201, 901)}
	tex := expect.Must(gltest.Bridge(t).NewTexture(1, 1, gltex.RGBA8))(t)
	expect.OK(t, tex.Upload(img))
	expectBytes(t, "the bottom row", readWithCUDA(t, tex)[:img.Stride], img.Pix[900*img.Stride:])
	if got := expect.Must(tex.Download())(t); !reflect.DeepEqual(got, img) {
		t.Errorf("the image differs by %v of 65535", maxDifference(got, img))
	}
}

func TestUpload_FlipsRowsAndKeepsValues(t *testing.T) {
	b := gltest.Bridge(t)
	column := image.Rect(0, 0, 1, 2)
	top, bottom := []byte{188, 2, 3, 0}, []byte{255, 0, 0, 255}
	img := &image.NRGBA{Pix: append(top, bottom...), Stride: 4, Rect: column}
	for format, expected := range map[gltex.Format][]byte{
		gltex.RGBA8: append(bottom, top...), gltex.SRGB8Alpha8: append(bottom, top...), gltex.R8: {255, 188},
		gltex.RG16: encode([]uint16{65535, 0, 188 * 257, 2 * 257}), gltex.R16F: encodeHalves(1, 188.0/255),
		gltex.RGBA16F: encodeHalves(1, 0, 0, 1, float32(reference.DecodeSRGB(188.0/255)), 2/(255*12.92), 3/(255*12.92), 0),
	} {
		tex := expect.Must(b.NewTexture(1, 1, format))(t)
		expect.OK(t, tex.Upload(img))
		expectBytes(t, format.String(), readWithCUDA(t, tex), expected)
	}
	deep := expect.Must(b.NewTexture(1, 1, gltex.RGBA16))(t)
	expect.OK(t, deep.Upload(&image.NRGBA64{Pix: []byte{1, 2, 3, 4, 5, 6, 7, 8}, Stride: 8, Rect: image.Rect(0, 0, 1, 1)}))
	expectBytes(t, "16 bits", readWithCUDA(t, deep), encode([]uint16{0x102, 0x304, 0x506, 0x708}))

	expect.Error(t, expect.Must(b.Wrap(deep.Name()))(t).Upload(img), cudart.ErrInvalid, "1×2")
	expect.Error(t, expect.Must(b.NewTexture(1, 2, gltex.RGBA8UI))(t).Upload(img), gltex.ErrUnsupported)
}

func TestDownload_FollowsColor(t *testing.T) {
	b := gltest.Bridge(t)
	for _, c := range []struct {
		format   gltex.Format
		alpha    pixel.Alpha
		texel    []byte
		expected color.Color
	}{
		{gltex.RGBA8, pixel.Ignored, []byte{9, 8, 7, 0}, color.RGBA{9, 8, 7, 255}},
		{gltex.RGBA8, pixel.Premultiplied, []byte{137, 0, 0, 64}, color.NRGBA{255, 0, 0, 64}},
		{gltex.R8, pixel.Straight, []byte{9}, color.RGBA{9, 9, 9, 255}},
		{gltex.RGBA16F, pixel.Ignored, encodeHalves(40, 0.5, float32(math.NaN()), 0), color.RGBA64{65535, 48192, 0, 65535}},
		{gltex.RGBA16F, pixel.Premultiplied, encodeHalves(0.25, 0.125, -1, 0.25), color.NRGBA64{65535, 48192, 0, 16384}},
		{gltex.Depth32F, pixel.Ignored, encode(float32(0.25)), color.RGBA64{16384, 16384, 16384, 65535}},
	} {
		tex := newTextureFrom(t, b, c.format, 1, 1, c.texel)
		tex.SetColor(pixel.Color{Alpha: c.alpha})
		if got := expect.Must(tex.Download())(t).At(0, 0); got != c.expected {
			t.Errorf("%v with alpha %v gives %#v, expected %#v", c.format, c.alpha, got, c.expected)
		}
	}
}

func TestUploadBytes_FollowsStride(t *testing.T) {
	b := gltest.Bridge(t)
	tex := expect.Must(b.NewTexture(3, 3, gltex.RG8))(t)
	for _, stride := range []int{6, 7, 64} {
		pixels := randomBytes(2*stride+6, 1)
		expect.OK(t, tex.UploadBytes(pixels, stride))
		expectBytes(t, "packed", readWithCUDA(t, tex), bytes.Join([][]byte{pixels[:6], pixels[stride:][:6], pixels[2*stride:]}, nil))
		got := bytes.Clone(pixels)
		for y := range 3 {
			clear(got[y*stride:][:6])
		}
		expect.OK(t, tex.DownloadBytes(got, stride))
		expectBytes(t, fmt.Sprint("a stride of ", stride), got, pixels)
		expect.Error(t, tex.UploadBytes(pixels[1:], stride), cudart.ErrInvalid, "do not hold")
	}
	expect.Error(t, tex.UploadBytes(make([]byte, 99), 5), cudart.ErrInvalid)
	expect.Error(t, tex.DownloadBytes(make([]byte, 99), math.MaxInt), cudart.ErrInvalid)
}
