package main

import (
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/stage"
)

func TestExport_PreservesOrientationInEveryFormat(t *testing.T) {
	f := newTestDirectory(t)
	for _, size := range []image.Point{{1, 1}, {1, 9}, {127, 3}} {
		f.writePNG("same.png", newQuadrantImage(size.X, size.Y))
		f.runViewer("same.png", "--fx", "exposure(stops=1) exposure(stops=-1)", "-o", "same.png")
		f.expectQuadrants("same.png", size.X, size.Y, 0)
	}
	f.writePNG("in.png", newQuadrantImage(64, 32))
	f.runViewer("in.png", "--fx", "blur(sigma=1)", "-o", "out.JPG")
	f.expectQuadrants("out.JPG", 64, 32, 3)
	f.runViewer("in.png", "-o", "out.hdr")
	f.runViewer("out.hdr", "--fx", "resize(width=20, height=10)", "-o", "out.png")
	f.expectQuadrants("out.png", 20, 10, 1)
}

func TestExport_EmptyChainPreservesDepthAndAlpha(t *testing.T) {
	f := newTestDirectory(t)
	bounds := image.Rect(0, 0, 37, 29)
	eightBit, sixteenBit := image.NewNRGBA(bounds), image.NewNRGBA64(bounds)
	random := rand.NewChaCha8([32]byte{})
	_, _ = random.Read(eightBit.Pix)
	_, _ = random.Read(sixteenBit.Pix)
	for _, expected := range []image.Image{eightBit, sixteenBit} {
		f.writePNG("in.png", expected)
		f.runViewer("in.png", "--fx", "", "-o", "out.png")
		if got := f.readImage("out.png"); !reflect.DeepEqual(got, expected) {
			t.Errorf("%T changed: got a %T that starts with %v, expected %v", expected, got, got.At(0, 0), expected.At(0, 0))
		}
	}
}

func TestExport_BlursPremultipliedLinearRGB(t *testing.T) {
	f := newTestDirectory(t)
	white := color.NRGBA{255, 255, 255, 255}
	for other, expected := range map[color.NRGBA]color.NRGBA{{0, 0, 0, 255}: {188, 188, 188, 255}, {255, 0, 0, 0}: {255, 255, 255, 128}} {
		checker := image.NewNRGBA(image.Rect(0, 0, 31, 31))
		for i := range 31 * 31 {
			checker.SetNRGBA(i%31, i/31, []color.NRGBA{white, other}[i%2])
		}
		f.writePNG("in.png", checker)
		f.runViewer("in.png", "--fx", "blur(sigma=2)", "-o", "out.png")
		if got := f.readImage("out.png").At(15, 15); !colorsMatch(got, expected, 1) {
			t.Errorf("white and %v: got %v, expected %v", other, got, expected)
		}
	}
}

func TestExport_MatchesReferenceWithinOneCode(t *testing.T) {
	f := newTestDirectory(t)
	const width, height, fx = 131, 67, "blur(sigma=2) tonemap(curve=neutral)"
	random := rand.New(rand.NewPCG(1, 2))
	in := image.NewNRGBA(image.Rect(0, 0, width, height))
	exact := reference.Generate(width, height, func(x, y int) reference.Pixel {
		level := func(top int) uint8 { return uint8(max(top-random.IntN(64), 0)) } // noise on ramps, from black to white
		c := color.NRGBA{level(x * 255 / width), level(y * 255 / height), level((x + y) / 9 % 2 * 255), 255}
		in.SetNRGBA(x, height-1-y, c)
		return reference.Pixel{float64(c.R) / 255, float64(c.G) / 255, float64(c.B) / 255, 1}
	})
	srgb := pixel.Color{Encoding: pixel.SRGB}
	expected := reference.Apply(exact, srgb, srgb, &stage.Blur{Sigma: 2}, &stage.Tonemap{Curve: stage.Neutral})
	f.writePNG("in.png", in)
	f.runViewer("in.png", "--fx", fx, "-o", "out.png")
	got := f.readImage("out.png")
	for i, w := range expected.Pixels {
		r, g, b, _ := got.At(i%width, height-1-i/width).RGBA()
		for c, value := range []uint32{r, g, b} {
			if math.Abs(float64(value>>8)-255*w[c]) > 1 {
				t.Fatalf("pixel (%d, %d), channel %d: got %d, expected %.2f", i%width, i/width, c, value>>8, 255*w[c])
			}
		}
	}
}

func TestExport_LoadsPresetWithBOMAndCRLF(t *testing.T) {
	f := newTestDirectory(t)
	f.requireNoError(os.Mkdir(filepath.Join(f.path, "looks"), 0o700))
	f.writeFile("looks/my table.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
	f.writeFile("looks/a.fx", "\ufeff# inverts twice\r\n\r\nlut(file=\"my table.cube\")  # once\r\n\tlut(\r\n file = \"my table.cube\"\r\n)")
	f.writePNG("in.png", newQuadrantImage(4, 4))
	f.runViewer("in.png", "--fx", "@looks/a.fx", "-o", "out.png")
	f.expectQuadrants("out.png", 4, 4, 0)
}

func TestExport_PreservesValuesAboveOne(t *testing.T) {
	f := newTestDirectory(t)
	const header = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n"
	f.writeFile("in.hdr", header+"\xc8\x64\x32\x87") // 100, 50, 25
	f.writeFile("double.fx", "# a preset\nexposure(stops=1)\n")
	f.runViewer("in.hdr", "--fx", "@double.fx", "-o", "out.hdr")
	if got, expected := f.readFile("out.hdr"), header+"\xc8\x64\x32\x88"; got != expected {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestExport_SceneIsDeterministic(t *testing.T) {
	f := newTestDirectory(t)
	for name, frames := range map[string]int{"a.png": 2, "b.png": 2, "later.png": 3} {
		f.runViewer("--size", "48x27", "--frames", fmt.Sprint(frames), "--fx", "ao taa dof(focus=15) bloom tonemap", "-o", name)
	}
	if f.readFile("a.png") != f.readFile("b.png") || f.readFile("a.png") == f.readFile("later.png") {
		t.Error("expected equal frames to match, and a later one to differ")
	}
	f.runViewer("--size", "48x27", "-o", "default.png")
	m := f.readImage("default.png")
	lamp, water := color.GrayModel.Convert(m.At(24, 11)), color.GrayModel.Convert(m.At(1, 26))
	if m.Bounds().Dx() != 48 || !colorsMatch(lamp, color.White, 90) || !colorsMatch(water, color.Black, 90) {
		t.Errorf("got %v, with the lamp at %v and the water at %v", m.Bounds(), lamp, water)
	}
	if clip := f.runViewer("--size", "16x8", "--frames", "3", "--fx", "tonemap", "-o", "-"); strings.Count(clip, "FRAME\n") != 3 {
		t.Errorf("expected 3 frames of Y4M, got %.80q", clip)
	}
}

func TestExport_VideoRangeIdentityLUTChangesNothing(t *testing.T) {
	f := newTestDirectory(t)
	f.writeFile("identity.cube", "LUT_3D_SIZE 2\nLUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n")
	f.writePNG("in.png", newQuadrantImage(4, 4))
	f.runViewer("in.png", "--fx", "lut(file=identity.cube)", "-o", "out.png")
	f.expectQuadrants("out.png", 4, 4, 0)
}

// buildJPEG returns the quadrant image with a segment inserted after the start marker.
func (f testDirectory) buildJPEG(marker byte, segment string) string {
	var file strings.Builder
	f.requireNoError(jpeg.Encode(&file, newQuadrantImage(64, 32), nil))
	return "\xff\xd8" + string([]byte{0xff, marker, 0, byte(2 + len(segment))}) + segment + file.String()[2:]
}

func TestExport_CarriesEXIFAndResolution(t *testing.T) {
	f := newTestDirectory(t)
	const makeEntry, jfif300DPI = "\x01\x0f\x00\x02\x00\x00\x00\x04ABC\x00", "\xff\xe0\x00\x10JFIF\x00\x01\x02\x01\x01\x2c\x01\x2c\x00\x00"
	const orientationEntry = "\x01\x12\x00\x03\x00\x00\x00\x01\x00"
	file := f.buildJPEG(0xe1, "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x02"+makeEntry+orientationEntry+"\x06\x00\x00\x00\x00\x00\x00")
	f.writeFile("photo.jpg", file[:2]+jfif300DPI+file[2:])
	for range 2 {
		f.runViewer("photo.jpg", "--fx", "", "-o", "photo.jpg")
		if got := f.readImage("photo.jpg").Bounds().Size(); got != image.Pt(32, 64) {
			t.Errorf("got size %v, expected 32×64", got)
		}
		for _, expected := range []string{jfif300DPI, makeEntry, orientationEntry + "\x01"} {
			if !strings.Contains(f.readFile("photo.jpg"), expected) {
				t.Errorf("the output lacks %q", expected)
			}
		}
	}
}

func TestExport_RejectsLossyOverwriteOfImage(t *testing.T) {
	f := newTestDirectory(t)
	original := f.buildJPEG(0xe1, "http://ns.adobe.com/xmp/extension/\x00")
	f.writeFile("in.jpg", original)
	for output, expectedStatus := range map[string]int{"in.jpg": exitFailure, "out.jpg": 0} {
		got := f.runCommand(f.newViewerCommand("in.jpg", "-o", output))
		if got.status != expectedStatus || !strings.Contains(got.stderr, "extended XMP") || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%s: got %+v, expected status %d and one line that names the loss", output, got, expectedStatus)
		}
	}
	if f.readFile("in.jpg") != original {
		t.Error("the input changed")
	}
}

func TestExport_PreservesGIFTransparency(t *testing.T) {
	f := newTestDirectory(t)
	frame := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{color.Transparent, red})
	frame.Pix[1] = 1
	var file strings.Builder
	f.requireNoError(gif.Encode(&file, frame, nil))
	f.writeFile("in.gif", file.String())
	f.runViewer("in.gif", "-o", "out.png")
	if got := f.readImage("out.png"); got.At(0, 0) != (color.NRGBA{}) || got.At(1, 0) != red {
		t.Errorf("got %v and %v, expected transparent and red", got.At(0, 0), got.At(1, 0))
	}
}
