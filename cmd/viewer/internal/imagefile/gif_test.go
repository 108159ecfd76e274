package imagefile_test

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
)

// buildGIF returns a 3×1 screen whose frames have a transparent pixel at x = 1 and a red one at x = 2.
func buildGIF(t *testing.T, frameCount int) []byte {
	t.Helper()
	frame := image.NewPaletted(image.Rect(1, 0, 3, 1), color.Palette{color.Transparent, red})
	frame.Pix[1] = 1
	animation := gif.GIF{Config: image.Config{Width: 3, Height: 1}}
	for range frameCount {
		animation.Image, animation.Delay = append(animation.Image, frame), append(animation.Delay, 10)
	}
	var file bytes.Buffer
	if err := gif.EncodeAll(&file, &animation); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestGIF_PreservesTransparency(t *testing.T) {
	m := decode(t, encode(t, imagefile.PNG, decode(t, buildGIF(t, 1))))
	if got, expected := [3][4]uint8(imagefile.Texels[uint8](m)), [3][4]uint8{2: {255, 0, 0, 255}}; got != expected || m.Alpha != pixel.Straight {
		t.Errorf("got %v with alpha %v, expected %v", got, m.Alpha, expected)
	}
}

func TestDecode_ReportsAnimations(t *testing.T) {
	expectError(t, buildGIF(t, 2), imagefile.ErrAnimated, "GIF")
	expectError(t, insertPNGChunk(encodeImage(t, "png", newQuadrantImage()), "acTL", "\x00\x00\x00\x02\x00\x00\x00\x00"), imagefile.ErrAnimated, "PNG")
	expectError(t, append([]byte("RIFF\x16\x00\x00\x00WEBPVP8X\x0a\x00\x00\x00\x12"), make([]byte, 9)...), imagefile.ErrAnimated, "WebP")
}
