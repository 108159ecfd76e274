package imagefile

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image/png"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestDecodeTruecolorPNG_MatchesStandardDecoder(t *testing.T) {
	const width, height = 701, 650 // more bands than buffers
	for colorType, channelCount := range map[byte]int{2: 3, 6: 4} {
		lineBytes := 1 + width*channelCount
		lines := make([]byte, lineBytes*height)
		_, _ = rand.NewChaCha8([32]byte{}).Read(lines)
		for y := range height {
			lines[y*lineBytes] %= pngPaethFilter + 1
		}
		encode := func(lines []byte, extraChunk ...byte) []byte {
			var stream bytes.Buffer
			compressor, _ := zlib.NewWriterLevel(&stream, zlib.NoCompression)
			_, _ = compressor.Write(lines)
			_ = compressor.Close()
			header := append(binary.BigEndian.AppendUint64(nil, width<<32|height), 8, colorType, 0, 0, 0)
			return slices.Concat([]byte(pngSignature), encodePNGChunk("IHDR", header), extraChunk,
				encodePNGChunk("IDAT", stream.Next(1000)), encodePNGChunk("IDAT", stream.Bytes()), encodePNGChunk("IEND", nil))
		}
		file := encode(lines)
		if expected, err := png.Decode(bytes.NewReader(file)); err != nil || !reflect.DeepEqual(decodeTruecolorPNG(file), expected) {
			t.Errorf("color type %d: the image differs from that of image/png, whose error is %v", colorType, err)
		}
		for name, file := range map[string][]byte{
			"a color key": encode(lines, encodePNGChunk("tRNS", make([]byte, 6))...), "an unknown filter": encode(slices.Concat([]byte{5}, lines[1:])),
			"too few bytes": encode(lines[:len(lines)-1]), "too many bytes": encode(slices.Concat(lines, []byte{0})),
			"no end": file[:len(file)-12], "a wrong checksum": slices.Concat(file[:len(file)-4], make([]byte, 4)),
		} {
			if decodeTruecolorPNG(file) != nil {
				t.Errorf("color type %d: a file with %s was decoded, expected nil", colorType, name)
			}
		}
	}
}
