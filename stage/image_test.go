package stage_test

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// newTranslucentImage is 5×3, and its origin is not at zero.
func newTranslucentImage() *image.NRGBA {
	img := image.NewNRGBA(image.Rect(2, 1, 7, 4))
	for i := range img.Pix {
		img.Pix[i] = uint8(i*67) | 1
	}
	return img
}

// toStored returns an image's stored values, bottom row first.
func toStored(img *image.NRGBA) reference.Image {
	return reference.Generate(img.Rect.Dx(), img.Rect.Dy(), func(x, y int) reference.Pixel {
		c := img.NRGBAAt(img.Rect.Min.X+x, img.Rect.Max.Y-1-y)
		return reference.Pixel{float64(c.R) / 255, float64(c.G) / 255, float64(c.B) / 255, float64(c.A) / 255}
	})
}

func TestImage_LoadsUprightWithAlpha(t *testing.T) {
	rig, img, in := stagetest.New(t), newTranslucentImage(), stagetest.Noise(2, 2, cudart.RGBA8)
	got := rig.Apply(in, &stage.Image{Image: img, As: "a"}, &stage.Load{From: "a"})
	if expectImage(t, "color", got, toStored(img), stagetest.Rounding(cudart.RGBA8)); got.Color.Alpha != pixel.Straight {
		t.Errorf("the result's alpha is %v, expected Straight", got.Color.Alpha)
	}
	got = rig.Apply(in, &stage.Image{Image: img, As: "a", Data: true}, &stage.Load{From: "a", Kind: stage.InputStraight})
	expectImage(t, "data", got, toStored(img), stagetest.Rounding(cudart.RGBA8))
}

func TestImage_MasksByStoredLuminanceAndAlpha(t *testing.T) {
	img := newTranslucentImage()
	in := stagetest.NewImage(toStored(img).Map(func(reference.Pixel) reference.Pixel { return reference.Gray(1) }), cudart.RGBA32F)
	got := stagetest.New(t).Apply(in, &stage.Image{Image: img, As: "m"}, &stage.Save{As: "a"}, &stage.Blend{With: "a", Mode: stage.BlendAdd, Opacity: 1, Mask: "m"})
	expectImage(t, "mask", got, toStored(img).Map(func(c reference.Pixel) reference.Pixel {
		return reference.Gray(1 + (0.2126*c[0]+0.7152*c[1]+0.0722*c[2])*c[3])
	}), stagetest.Rounding(cudart.RGBA32F))
}

// countedImage counts the reads of its pixels.
type countedImage struct {
	image.Image
	readCount int
}

func (c *countedImage) At(x, y int) color.Color {
	c.readCount++
	return c.Image.At(x, y)
}

func TestImage_IsUploadedOnlyWhenReplaced(t *testing.T) {
	img := &countedImage{Image: newTranslucentImage()}
	static, blur := &stage.Image{Image: img, As: "a"}, &stage.Blur{}
	rig := stagetest.New(t, static, blur, &stage.Blend{With: "a", Opacity: 1})
	frame := engine.Frame{Color: rig.Upload(newFlatImage(reference.Gray(0)))}
	first := rig.Frame(frame)
	img.readCount, blur.Sigma = 0, 1
	rig.Frame(engine.Frame{Color: rig.Upload(stagetest.Noise(9, 5, cudart.RGBA32F))})
	if expectImage(t, "third frame", rig.Frame(frame), first.Image, stagetest.Rounding(cudart.RGBA32F)); img.readCount != 0 {
		t.Errorf("later frames read %d pixels, expected 0", img.readCount)
	}
	static.Image = &image.Gray16{Pix: []byte{0xff, 0xff}, Stride: 2, Rect: image.Rect(0, 0, 1, 1)}
	expectImage(t, "replaced", rig.Frame(frame), newFlatImage(reference.Gray(1)).Image, stagetest.Rounding(cudart.RGBA32F))
}

func TestImageLoad_ReadsFilesAndNamesFaults(t *testing.T) {
	var pngFile, jpegFile, wideFile bytes.Buffer
	err := errors.Join(png.Encode(&pngFile, newTranslucentImage()), jpeg.Encode(&jpegFile, newTranslucentImage(), nil),
		png.Encode(&wideFile, image.NewGray(image.Rect(0, 0, 16385, 1))))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		contents []byte
		message  string
	}{
		{pngFile.Bytes(), ""}, {jpegFile.Bytes(), ""}, {[]byte("text"), "expected a PNG or JPEG"},
		{pngFile.Bytes()[:60], "decoding the pixels"}, {wideFile.Bytes(), "16385×1"},
	} {
		s := &stage.Image{File: filepath.Join(t.TempDir(), "an image")}
		if err := os.WriteFile(s.File, c.contents, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := s.Load(); c.message == "" && (err != nil || s.Image.Bounds().Size() != image.Pt(5, 3)) ||
			c.message != "" && (!errors.Is(err, cudart.ErrInvalid) || !strings.Contains(err.Error(), c.message)) {
			t.Errorf("got %v, expected %q", err, c.message)
		}
	}
}

func TestImage_RejectsMalformedValues(t *testing.T) {
	type incomparable struct {
		image.Image
		_ []byte
	}
	expectRejection(t, "not comparable", &stage.Image{Image: incomparable{Image: newTranslucentImage()}, As: "a"})
	expectRejection(t, "malformed", &stage.Image{Image: (*image.RGBA)(nil), As: "a"})
	expectRejection(t, "0×0", &stage.Image{Image: &image.RGBA{}, As: "a"})
	stages, recorder := []stage.Stage{&stage.Image{Image: &image.RGBA{Rect: image.Rect(0, 0, 2, 2)}, As: "a"}, &stage.Load{From: "a"}}, newRecorder()
	for range 2 {
		if err := recorder.Record(stages, stage.Camera{}); !errors.Is(err, cudart.ErrInvalid) {
			t.Errorf("an image with no pixels gives %v", err)
		}
	}
}

// gainTable is the key of a 1D lookup table that multiplies by gain.
type gainTable struct {
	gain       float32
	buildCount *int
}

func (k gainTable) AppendTable(values []float32) []float32 {
	*k.buildCount++
	return append(values, 0, 0, 0, 0, k.gain, k.gain, k.gain, 0)
}

func TestTable_IsBuiltOncePerKey(t *testing.T) {
	gains, buildCount := []float32{0.5, 0.25}, 0
	rig := stagetest.New(t, &parent{declare: func(g *stage.Graph) {
		for _, gain := range gains {
			g.SetColor(g.Map(builtin.LUTCurve, builtin.TableArgs{Scale: [3]float32{1, 1, 1}, Size: 2}, g.Color(stage.Linear), g.Table("gain", gainTable{gain, &buildCount})))
		}
	}})
	frame := engine.Frame{Color: rig.Upload(newFlatImage(reference.Gray(1)))}
	for _, c := range []struct {
		gain       float32
		buildCount int
	}{{0.25, 2}, {0.25, 2}, {0.75, 3}} {
		gains[1] = c.gain
		expectImage(t, "product", rig.Frame(frame), newFlatImage(reference.Gray(0.5*float64(c.gain))).Image, stagetest.Rounding(cudart.RGBA32F))
		if buildCount != c.buildCount {
			t.Errorf("with a gain of %v, %d tables have been built, expected %d", c.gain, buildCount, c.buildCount)
		}
	}
}
