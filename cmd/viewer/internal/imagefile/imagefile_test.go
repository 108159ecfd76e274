package imagefile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/image/tiff"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
)

func decode(t *testing.T, file []byte) *imagefile.Image {
	t.Helper()
	m, err := imagefile.Decode(t.Context(), bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func encode(t testing.TB, format imagefile.Format, m *imagefile.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := format.Encode(&file, m); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func expectError(t *testing.T, file []byte, sentinel error, cause string) {
	t.Helper()
	_, err := imagefile.Decode(t.Context(), bytes.NewReader(file))
	if !errors.Is(err, sentinel) || !strings.Contains(err.Error(), cause) {
		t.Errorf("%.20q (%d bytes): got %v, expected %v with %q", file, len(file), err, sentinel, cause)
	}
}

func encodeImage(t *testing.T, format string, m image.Image) []byte {
	t.Helper()
	var file bytes.Buffer
	var err error
	switch format {
	case "png":
		err = png.Encode(&file, m)
	case "jpeg":
		err = jpeg.Encode(&file, m, &jpeg.Options{Quality: 100})
	case "tiff":
		err = tiff.Encode(&file, m, &tiff.Options{Compression: tiff.Deflate})
	}
	if err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestDecode_LosslessFormatsPreserveValues(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	bounds := image.Rect(0, 0, 7, 5)
	gray, gray16, nrgba, nrgba64 := image.NewGray(bounds), image.NewGray16(bounds), image.NewNRGBA(bounds), image.NewNRGBA64(bounds)
	for _, pix := range [][]byte{gray.Pix, gray16.Pix, nrgba.Pix, nrgba64.Pix} {
		_, _ = random.Read(pix)
	}
	paletted := image.NewPaletted(bounds, color.Palette{color.NRGBA{200, 100, 50, 3}, color.NRGBA{1, 2, 3, 255}})
	paletted.Pix[3] = 1
	for _, c := range []struct {
		image   image.Image
		depth   imagefile.Depth
		alpha   pixel.Alpha
		formats string
	}{
		{gray, imagefile.Uint8, pixel.Ignored, "png tiff"},
		{gray16, imagefile.Uint16, pixel.Ignored, "png tiff"},
		{nrgba, imagefile.Uint8, pixel.Straight, "png tiff"},
		{nrgba64, imagefile.Uint16, pixel.Straight, "png tiff"},
		{paletted, imagefile.Uint8, pixel.Straight, "png"},
	} {
		for format := range strings.FieldsSeq(c.formats) {
			m := decode(t, encodeImage(t, format, c.image))
			if m.Depth != c.depth || m.Alpha != c.alpha {
				t.Fatalf("%T as %s: depth %d, alpha %v", c.image, format, m.Depth, m.Alpha)
			}
			saved, err := png.Decode(bytes.NewReader(encode(t, imagefile.PNG, m)))
			if err != nil {
				t.Fatal(err)
			}
			for i := range 35 {
				got := saved.At(i%7, i/7)
				if expected := saved.ColorModel().Convert(c.image.At(i%7, i/7)); got != expected {
					t.Fatalf("%T as %s, pixel %d: got %v, expected %v", c.image, format, i, got, expected)
				}
			}
		}
	}
}

var red, green, blue, white = color.NRGBA{255, 0, 0, 255}, color.NRGBA{0, 255, 0, 255}, color.NRGBA{0, 0, 255, 255}, color.NRGBA{255, 255, 255, 255}

// newQuadrantImage returns 64×32 pixels, with red and green above blue and white.
func newQuadrantImage() image.Image {
	m := image.NewNRGBA(image.Rect(0, 0, 64, 32))
	for i := range 64 * 32 {
		m.SetNRGBA(i%64, i/64, []color.NRGBA{red, green, blue, white}[i%64/32+i/64/16*2])
	}
	return m
}

// formatCorners returns the initials of the colors at the top left, top right, bottom left and bottom right.
func formatCorners(m *imagefile.Image) (names string) {
	texels := imagefile.Texels[uint8](m)
	for _, i := range []int{len(texels) - m.Width, len(texels) - 1, 0, m.Width - 1} {
		name := "?"
		for letter, c := range map[string]color.NRGBA{"r": red, "g": green, "b": blue, "w": white} {
			if max(texels[i][0]^c.R, texels[i][1]^c.G, texels[i][2]^c.B) <= 3 {
				name = letter
			}
		}
		names += name
	}
	return names
}

func insertEXIF(file []byte, exif string) []byte {
	return insertJPEGSegment(file, 0xe1, "Exif\x00\x00"+exif)
}

func TestDecode_AppliesEXIFOrientation(t *testing.T) {
	file := encodeImage(t, "jpeg", newQuadrantImage())
	for o, expected := range []string{"rgbw", "rgbw", "grwb", "wbgr", "bwrg", "rbgw", "brwg", "wgbr", "gwrb", "rgbw"} {
		for _, exif := range []string{
			"MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00%c\x00\x00\x00\x00\x00\x00",
			"II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00%c\x00\x00\x00\x00\x00\x00\x00",
		} {
			m := decode(t, insertEXIF(file, fmt.Sprintf(exif, o)))
			if got := formatCorners(m); got != expected || (m.Width == 32) != (o >= 5 && o <= 8) {
				t.Errorf("orientation %d: corners %s at width %d, expected %s", o, got, m.Width, expected)
			}
		}
	}
	for _, invalid := range []string{"", "MM", "MM\x00*\xff\xff\xff\xff", "II*\x00\x08\x00\x00\x00\xff\xff\x12\x01\x63"} {
		if got := formatCorners(decode(t, insertEXIF(file, invalid))); got != "rgbw" {
			t.Errorf("EXIF %q: corners %s", invalid, got)
		}
	}
}

func TestEncode_JPEGCompositesOnWhite(t *testing.T) {
	m := imagefile.New(1, 1, imagefile.Uint8)
	m.Alpha = pixel.Straight
	if got := formatCorners(decode(t, encode(t, imagefile.JPEG, m))); got != "wwww" {
		t.Errorf("got %s", got)
	}
}

// These sizes leave the last band incomplete.
func TestEncode_ConcatenatesBands(t *testing.T) {
	for _, size := range []image.Point{{3, 2050}, {8200, 147}} {
		m := image.NewNRGBA(image.Rectangle{Max: size})
		_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pix)
		for i := 3; i < len(m.Pix); i += 4 {
			m.Pix[i] = 255
		}
		decoded := decode(t, encodeImage(t, "tiff", m))
		if !bytes.Equal(decode(t, encode(t, imagefile.PNG, decoded)).Pixels, decoded.Pixels) {
			t.Errorf("%v changed in PNG", size)
		}
		var whole bytes.Buffer
		if err := jpeg.Encode(&whole, m, &jpeg.Options{Quality: 95}); err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(decode(t, encode(t, imagefile.JPEG, decoded)).Pixels, decode(t, whole.Bytes()).Pixels) {
			t.Errorf("%v differs from a JPEG encoded as one band", size)
		}
		if testing.Short() {
			break
		}
	}
}

func TestEncode_PreservesPNGGamma(t *testing.T) {
	const gamma = "\x00\x00\x00\x04gAMA\x00\x01\x86\xa0\x31\xe8\x96\x5f"
	file := string(encodeImage(t, "png", newQuadrantImage()))
	if saved := encode(t, imagefile.PNG, decode(t, []byte(file[:33]+gamma+file[33:]))); !strings.Contains(string(saved), gamma) {
		t.Errorf("got %.80q", saved)
	}
}

func TestEncode_PreservesICCProfile(t *testing.T) {
	profile := append(colorspace.EncodeProfile(pixel.Color{Primaries: pixel.P3}), make([]byte, 70000)...) // two JPEG segments
	m := imagefile.New(2, 2, imagefile.Uint8)
	m.Profile = profile
	for _, format := range []imagefile.Format{imagefile.PNG, imagefile.JPEG, imagefile.TIFF} {
		if got := decode(t, encode(t, format, m)).Profile; !bytes.Equal(got, profile) {
			t.Errorf("format %d: got a profile of %d bytes", format, len(got))
		}
	}
}

func TestDecode_ReportsInvalidFilesInOneLine(t *testing.T) {
	huge := encodeImage(t, "png", newQuadrantImage())[:33]
	binary.BigEndian.PutUint32(huge[16:], 20000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	cases := map[string]string{
		"":                        "not a PNG",
		"II+\x00\x08\x00\x00\x00": "BigTIFF",
		"\x00\x00\x00\x18ftypheic\x00\x00\x00\x00": "HEIC",
		"#?RADIANCE\nEXPOSURE=1,5\n":               `EXPOSURE="1,5"`,
		"hello, world":                             "not a PNG",
		string(huge):                               "20000×32 is too large",
		"#?RADIANCE\n\n-Y 16000 +X 16000\n":        "too large",
		"#?RADIANCE\n\n-Y 0 +X 1\n":                "no pixels",
		"#?RADIANCE\n\n-Y 1 -Y 1\n":                "no valid size",
		"#?RADIANCE\nFORMAT=32-bit_rle_xyze\n":     "expected 32-bit_rle_rgbe",
		"#?RGBE\n\n-Y 1 +X 8\n\x02\x02\x00\x09":    "the header declares 8",
	}
	for _, file := range [][]byte{
		encodeImage(t, "png", newQuadrantImage()), encodeImage(t, "jpeg", newQuadrantImage()), encodeImage(t, "tiff", newQuadrantImage()),
		encode(t, imagefile.Radiance, newRandomHDRImage(20, 4)),
	} {
		cases[string(file[:20])], cases[string(file[:len(file)*9/10])] = "truncated", "truncated"
	}
	for file, expected := range cases {
		_, err := imagefile.Decode(t.Context(), strings.NewReader(file))
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.20q (%d bytes): got %v, expected %q", file, len(file), err, expected)
		}
	}
}
