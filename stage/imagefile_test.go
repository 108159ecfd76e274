package stage_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/stage"
)

// loadTaggedPNG loads img from a PNG file that has one further chunk.
func loadTaggedPNG(t *testing.T, img image.Image, isData bool, chunkType string, chunkData []byte) (image.Image, error) {
	t.Helper()
	const headerBytes = 33
	var file bytes.Buffer
	expect.OK(t, png.Encode(&file, img))
	body := append([]byte(chunkType), chunkData...)
	chunk := binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(chunkData))), body...), crc32.ChecksumIEEE(body))
	s := &stage.Image{File: filepath.Join(t.TempDir(), "tagged.png"), Data: isData}
	expect.OK(t, os.WriteFile(s.File, slices.Insert(file.Bytes(), headerBytes, chunk...), 0o600))
	err := s.Load()
	return s.Image, err
}

func TestImageLoad_AppliesOrientation(t *testing.T) {
	stored := &image.Gray{Pix: []byte("abcdef"), Stride: 3, Rect: image.Rect(0, 0, 3, 2)}
	for orientation, expected := range []string{"abc/def/", "abc/def/", "cba/fed/", "fed/cba/", "def/abc/", "ad/be/cf/", "da/eb/fc/", "fc/eb/da/", "cf/be/ad/"} {
		tags := []byte{'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, byte(orientation), 0, 0, 0, 0, 0, 0}
		upright := expect.Must(loadTaggedPNG(t, stored, false, "eXIf", tags))(t)
		var rows []byte
		for y := range upright.Bounds().Dy() {
			for x := range upright.Bounds().Dx() {
				rows = append(rows, color.GrayModel.Convert(upright.At(x, y)).(color.Gray).Y)
			}
			rows = append(rows, '/')
		}
		if string(rows) != expected {
			t.Errorf("orientation %d gives %s, expected %s", orientation, rows, expected)
		}
	}
}

func compressProfile(t *testing.T, profile []byte) []byte {
	chunk := bytes.NewBufferString("name\x00\x00")
	writer := zlib.NewWriter(chunk)
	expect.Must(writer.Write(profile))(t)
	expect.OK(t, writer.Close())
	return chunk.Bytes()
}

// newLinearGrayProfile has only a curve with no entries, which is the identity.
func newLinearGrayProfile() []byte {
	profile := append(make([]byte, 128), "\x00\x00\x00\x01kTRC\x00\x00\x00\x90\x00\x00\x00\x0ccurv\x00\x00\x00\x00\x00\x00\x00\x00"...)
	binary.BigEndian.PutUint32(profile, uint32(len(profile)))
	copy(profile[8:], "\x02\x10\x00\x00mntrGRAYXYZ ")
	copy(profile[36:], "acsp")
	copy(profile[68:], "\x00\x00\xf6\xd6\x00\x01\x00\x00\x00\x00\xd3\x2d") // D50
	return profile
}

func TestImageLoad_ConvertsColorToSRGB(t *testing.T) {
	displayP3, linearGray := []byte{12, 13, 0, 1}, compressProfile(t, newLinearGrayProfile())
	orange, gray := &image.NRGBA{Pix: []byte{200, 100, 50, 128}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}, &image.Gray{Pix: []byte{128}, Stride: 1, Rect: image.Rect(0, 0, 1, 1)}
	for _, c := range []struct {
		stored    image.Image
		isData    bool
		chunkType string
		chunkData []byte
		expected  []byte
	}{
		{orange, false, "cICP", displayP3, []byte{215, 93, 31, 128}}, {orange, true, "cICP", displayP3, orange.Pix},
		{gray, false, "iCCP", linearGray, []byte{188, 188, 188, 255}},
	} {
		got := color.NRGBA64Model.Convert(expect.Must(loadTaggedPNG(t, c.stored, c.isData, c.chunkType, c.chunkData))(t).At(0, 0)).(color.NRGBA64)
		round := func(v uint16) byte { return byte((int(v) + 128) / 257) }
		expect.Equal(t, []byte{round(got.R), round(got.G), round(got.B), round(got.A)}, c.expected)
	}
	_, err := loadTaggedPNG(t, gray, false, "iCCP", compressProfile(t, newLinearGrayProfile()[:140]))
	expect.Error(t, err, cudart.ErrInvalid, "color profile")
}
