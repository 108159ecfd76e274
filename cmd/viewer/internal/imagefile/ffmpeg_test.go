//go:build !gpu

package imagefile_test

import (
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
)

func transcode(t *testing.T, input []byte, args string) []byte {
	t.Helper()
	file, err := ffmpeg.Output(t.Context(), input, "ffmpeg", strings.Fields(args+" -f image2pipe pipe:1")...)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestWebP_DecodesLosslessAndLossy(t *testing.T) {
	for _, kind := range []string{"-lossless 1", "-quality 100"} {
		file := transcode(t, encodeImage(t, "png", newQuadrantImage()), "-i pipe:0 -pix_fmt bgra -c:v libwebp "+kind)
		if got := formatCorners(decode(t, file)); got != "rgbw" {
			t.Errorf("%s: corners %s", kind, got)
		}
	}
}

func TestTIFF_DecodesGroup3Variants(t *testing.T) {
	for _, c := range []struct {
		compression, t4Options int
		row                    string
	}{{2, 0, "\x83"}, {3, 4, "\x00\x01\x83"}, {3, 1, "\x00\x1c\x18"}} {
		expectFaxRow(t, c.compression, c.t4Options, c.row)
	}
	t.Setenv("PATH", "")
	expectError(t, buildTIFF("\x83", tiffFields{256: {8}, 257: {1}, 259: {2}}), ffmpeg.ErrMissing, "Group 3")
}
