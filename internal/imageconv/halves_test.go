package imageconv

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

func TestHalfTables_MatchArithmetic(t *testing.T) {
	texels := Texels{Element: driver.Float16, Channels: 4, Linear: true}
	got, expected := make([]byte, 8), make([]byte, 8)
	for code := range 1 << 8 {
		src := []byte{byte(code), byte(code + 50), byte(code + 100), byte(code + 150)}
		texels.set(expected, 0, applyCurve(decoding(), Raster{}.get(src, 0)))
		if getHalfTables().store(got, src); !bytes.Equal(got, expected) {
			t.Fatalf("% x is stored as % x, expected % x", src, got, expected)
		}
	}
	for bits := range 1 << 16 {
		src, _ := binary.Append(nil, binary.LittleEndian, []uint16{uint16(bits), uint16(bits + 500), uint16(bits + 1000), uint16(bits + 1500)})
		Raster{highDepth: true}.set(expected, 0, applyCurve(encoding(), texels.get(src, 0)))
		if getHalfTables().load16(got, src, 0); !bytes.Equal(got, expected) {
			t.Fatalf("% x is loaded as % x, expected % x", src, got, expected)
		}
	}
}
