//go:build !gpu

package imagefile_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bep/imagemeta"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
)

var p3Profile = colorspace.EncodeProfile(pixel.Color{Primaries: pixel.P3})

func TestEncode_RoundTripsTIFFAndEXR(t *testing.T) {
	for _, depth := range []imagefile.Depth{imagefile.Uint8, imagefile.Uint16} {
		m := imagefile.New(600, 500, depth) // two strips
		_, _ = rand.NewChaCha8([32]byte{}).Read(m.Pixels)
		if m.Alpha = pixel.Straight; !bytes.Equal(decode(t, encode(t, imagefile.TIFF, m)).Pixels, m.Pixels) {
			t.Errorf("the TIFF of depth %d changed", depth)
		}
	}
	half := imagefile.New(5, 40, imagefile.Float32)
	half.Alpha, half.Space.Color.Primaries, imagefile.Texels[float32](half)[7] = pixel.Premultiplied, pixel.AP1, [4]float32{-2, 0.25, 1000, 0.5}
	for _, m := range []*imagefile.Image{half, newRandomHDRImage(20, 37)} {
		if got := decode(t, encode(t, imagefile.EXR, m)); !bytes.Equal(got.Pixels, m.Pixels) || got.Space != m.Space {
			t.Errorf("the EXR of %d×%d changed", m.Width, m.Height)
		}
	}
}

func TestEncode_CarriesMetadataInTIFFAndEXR(t *testing.T) {
	source := decode(t, buildTaggedJPEG(t))
	throughTIFF := decode(t, encode(t, imagefile.TIFF, source))
	if got, expected := readEXIF(t, encode(t, imagefile.JPEG, throughTIFF), imagemeta.JPEG), readEXIF(t, encode(t, imagefile.JPEG, source), imagemeta.JPEG); !reflect.DeepEqual(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
	const owner = "owner\x00string\x00\x0e\x00\x00\x00Example Studio"
	file := buildEXR(exrPart{channels: exrChannels{"Y": float32(1)}})
	file = bytes.Replace(file, []byte("pixelAspectRatio\x00float\x00\x04\x00\x00\x00\x00\x00\x00\x40"), []byte(owner), 1) // of the same length
	if !bytes.Contains(encode(t, imagefile.EXR, decode(t, file)), []byte(owner)) {
		t.Error("the EXR attribute is missing")
	}
}

func TestDecode_ReadsColorTags(t *testing.T) {
	gif := buildGIF(t, 1)
	extension := []byte("\x21\xff\x0bICCRGBG1012")
	for block := range slices.Chunk(p3Profile, 255) {
		extension = append(append(extension, byte(len(block))), block...)
	}
	if m := decode(t, slices.Concat(gif[:len(gif)-1], extension, []byte("\x00\x3b"))); !bytes.Equal(m.Profile, p3Profile) {
		t.Error("the GIF's profile is missing")
	}
	radiance := decode(t, []byte("#?RADIANCE\nPRIMARIES= 0.708 0.292 0.17 0.797 0.131 0.046 0.3127 0.329\n\n-Y 1 +X 1\n\x80\x80\x80\x81"))
	if got := decode(t, encode(t, imagefile.Radiance, radiance)).Space.Color.Primaries; got != pixel.BT2020 {
		t.Errorf("got the Radiance primaries %v", got)
	}
	const adobeEXIF = "MM\x00*\x00\x00\x00\x08" + "\x00\x01\x87\x69\x00\x04\x00\x00\x00\x01\x00\x00\x00\x16" +
		"\x00\x01\xa0\x05\x00\x04\x00\x00\x00\x01\x00\x00\x00\x24" + "\x00\x01\x00\x01\x00\x02\x00\x00\x00\x04R03\x00"
	if m := decode(t, insertEXIF(encodeImage(t, "jpeg", newQuadrantImage()), adobeEXIF)); m.Space.HasSRGBPrimaries() {
		t.Error("EXIF's Adobe RGB is ignored")
	}
	gray := &image.Gray{Pix: []byte{16, 235}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}
	if got := decode(t, insertPNGChunk(encodeImage(t, "png", gray), "cICP", "\x01\x0d\x00\x00")).Pixels; got[0] != 0 || got[4] != 255 {
		t.Errorf("the narrow range decodes to %v", got)
	}
}

func TestDecode_ToleratesCorruptProfiles(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	m := imagefile.New(1, 1, imagefile.Uint8)
	for range 100 {
		m.Profile = slices.Clone(p3Profile)
		m.Profile[random.IntN(len(m.Profile))] = byte(random.IntN(256))
		if got := decode(t, encode(t, imagefile.TIFF, m)); (got.Profile == nil) == (got.Omitted == nil) {
			t.Fatalf("%q: expected either a profile or an omission, got %d bytes and %q", m.Profile, len(got.Profile), got.Omitted)
		}
	}
}

// encodeAVIF encodes a 128×128 image of red and green above blue and translucent white.
func encodeAVIF(t *testing.T, options string) []byte {
	m := image.NewNRGBA(image.Rect(0, 0, 128, 128))
	for i, c := range []color.NRGBA{red, green, blue, {255, 255, 255, 128}} {
		draw.Draw(m, image.Rect(0, 0, 64, 64).Add(image.Pt(i%2*64, i/2*64)), image.NewUniform(c), image.Point{}, draw.Src)
	}
	command := exec.CommandContext(t.Context(), "avifenc", append(strings.Fields(options), "--speed", "10", "--min", "0", "--max", "0", "in.png", "out.avif")...)
	command.Dir = t.TempDir()
	for name, content := range map[string][]byte{"in.png": encodeImage(t, "png", m), "p3.icc": p3Profile} {
		if err := os.WriteFile(filepath.Join(command.Dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	output, _ := command.CombinedOutput()
	file, err := os.ReadFile(filepath.Join(command.Dir, "out.avif"))
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return file
}

func TestAVIF_DecodesAlphaGridsTransformsAndColor(t *testing.T) {
	translucent := color.NRGBA{255, 255, 255, 128}
	for options, expected := range map[string]struct {
		width             int
		topLeft, topRight color.NRGBA
		encoding          pixel.Encoding
	}{
		"--yuv 420 --range limited --cicp 1/13/1": {width: 128, topLeft: red, topRight: green},
		"--grid 2x2 --irot 1":                     {width: 128, topLeft: green, topRight: translucent},
		"--irot 1 --imir 1 --icc p3.icc":          {width: 128, topLeft: translucent, topRight: green},
		"--crop 64,0,64,128 --cicp 1/13/0":        {width: 64, topLeft: green, topRight: green},
		"--depth 10 --cicp 9/16/9 --imir 0":       {width: 128, topLeft: blue, topRight: translucent, encoding: pixel.PQ},
	} {
		m := decode(t, encodeAVIF(t, options))
		if m.Width != expected.width || m.Space.Color.Encoding != expected.encoding || (m.Profile != nil) != strings.Contains(options, "icc") {
			t.Errorf("%s: got the width %d, %v and a profile of %d bytes", options, m.Width, m.Space.Color, len(m.Profile))
		}
		for x, c := range map[int]color.NRGBA{0: expected.topLeft, m.Width - 1: expected.topRight} {
			for i, code := range []uint8{c.R, c.G, c.B, c.A} {
				if got := m.Pixels[(4*((m.Height-1)*m.Width+x)+i+1)*int(m.Depth)-1]; max(got, code)-min(got, code) > 2 {
					t.Errorf("%s: column %d, channel %d: got %d, expected %d", options, x, i, got, code)
				}
			}
		}
	}
	file := encodeAVIF(t, "")
	expectError(t, file[:len(file)-1], imagefile.ErrTruncated, "AVIF")
}
