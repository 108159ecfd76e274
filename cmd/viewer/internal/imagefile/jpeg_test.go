package imagefile_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
)

func buildJPEGSegment(marker byte, data string) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(2+len(data))), data...)
}

func insertJPEGSegment(file []byte, marker byte, data string) []byte {
	return slices.Concat(file[:2], buildJPEGSegment(marker, data), file[2:])
}

func TestJPEG_LoadsWithoutEndMarker(t *testing.T) {
	file := encodeImage(t, "jpeg", newQuadrantImage())
	for missing := 1; missing <= 2; missing++ {
		if !bytes.Equal(decode(t, file[:len(file)-missing]).Pixels, decode(t, file).Pixels) {
			t.Errorf("the pixels differ without the last %d bytes", missing)
		}
	}
	expectError(t, file[:len(file)-4], imagefile.ErrTruncated, "JPEG")
}

// buildUniformJPEG returns the first scan of an 8×8 file whose coefficients are all 0. In each Huffman table, the code 0 is the symbol 0.
func buildUniformJPEG(frameMarker byte, components, scanHeader string, scanData byte) []byte {
	table := "\x01" + strings.Repeat("\x00", 16)
	return slices.Concat(
		[]byte("\xff\xd8"), buildJPEGSegment(0xdb, "\x00"+strings.Repeat("\x01", 64)), buildJPEGSegment(frameMarker, "\x08\x00\x08\x00\x08"+components),
		buildJPEGSegment(0xc4, "\x00"+table+"\x10"+table), buildJPEGSegment(0xda, scanHeader), []byte{scanData})
}

func TestJPEG_ReportsLossOfCMYK(t *testing.T) {
	file := buildUniformJPEG(0xc0, "\x04C\x11\x00M\x11\x00Y\x11\x00K\x11\x00", "\x04C\x00M\x00Y\x00K\x00\x00\x3f\x00", 0)
	m := decode(t, insertJPEGSegment(file, 0xee, "Adobe\x00\x64\x00\x00\x00\x00\x00"))
	if got, expected := imagefile.JPEG.Losses(m), []string{"the CMYK separations"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestJPEG_RejectsMissingProgressiveScan(t *testing.T) {
	dcOnly := buildUniformJPEG(0xc2, "\x01\x01\x11\x00", "\x01\x01\x00\x00\x00\x00", 0x7f)
	expectError(t, dcOnly, imagefile.ErrTruncated, "JPEG")
	complete := slices.Concat(dcOnly, buildJPEGSegment(0xda, "\x01\x01\x00\x01\x3f\x00"), []byte{0x7f})
	if got := imagefile.Texels[uint8](decode(t, complete))[0]; got != [4]uint8{128, 128, 128, 255} {
		t.Errorf("with every scan: got %v, expected gray 128", got)
	}
}

func TestJPEG_NamesUnsupportedProcesses(t *testing.T) {
	for marker, cause := range map[byte]string{0xc1: "12-bit", 0xc3: "lossless", 0xc9: "arithmetic"} {
		expectError(t, insertJPEGSegment([]byte("\xff\xd8"), marker, "\x0c\x00\x08\x00\x08\x01\x01\x11\x00"), imagefile.ErrUnsupported, cause)
	}
}
