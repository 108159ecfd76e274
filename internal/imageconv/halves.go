package imageconv

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// halfTables converts the most common float format, linear RGBA16F, with one table lookup per channel.
type halfTables struct {
	fromColor, fromAlpha [1 << 8]uint16
	toColor, toAlpha     [1 << 16]uint16
}

var getHalfTables = sync.OnceValue(func() *halfTables {
	h := new(halfTables)
	for code := range h.fromColor {
		v := float32(code) / math.MaxUint8
		h.fromColor[code] = float16.Fromfloat32(applyCurve(decoding(), rgba{v})[0]).Bits()
		h.fromAlpha[code] = float16.Fromfloat32(v).Bits()
	}
	for bits := range h.toColor {
		v := float16.Frombits(uint16(bits)).Float32()
		h.toColor[bits], h.toAlpha[bits] = to16(applyCurve(encoding(), rgba{v})[0]), to16(v)
	}
	return h
})

func (t Texels) isLinearRGBA16F() bool {
	return t.Linear && t.Channels == 4 && t.Element == driver.Float16
}

// store converts a row of 8-bit pixels.
func (h *halfTables) store(dst, src []byte) {
	in := viewAs[[4]uint8](src)
	out := viewAs[[8]byte](dst)[:len(in)]
	for i := range in {
		c := &in[i]
		binary.LittleEndian.PutUint64(out[i][:],
			uint64(h.fromColor[c[0]])|uint64(h.fromColor[c[1]])<<16|uint64(h.fromColor[c[2]])<<32|uint64(h.fromAlpha[c[3]])<<48)
	}
}

// convertTexel returns 16-bit red, green, blue and alpha, from the high bits down.
func (h *halfTables) convertTexel(v uint64) uint64 {
	return uint64(h.toColor[uint16(v)])<<48 | uint64(h.toColor[uint16(v>>16)])<<32 | uint64(h.toColor[uint16(v>>32)])<<16 | uint64(h.toAlpha[v>>48])
}

// load16 converts a row to 16-bit pixels, and sets the bits of alphaMask in their alpha.
func (h *halfTables) load16(dst, src []byte, alphaMask uint16) {
	in := viewAs[[8]byte](src)
	out := viewAs[[8]byte](dst)[:len(in)]
	for i := range in {
		binary.BigEndian.PutUint64(out[i][:], h.convertTexel(binary.LittleEndian.Uint64(in[i][:]))|uint64(alphaMask))
	}
}

// load8 is load16 for 8-bit pixels.
func (h *halfTables) load8(dst, src []byte, alphaMask uint16) {
	narrow := func(v uint64) uint8 { return uint8((v&0xffff + 128) / 257) }
	in := viewAs[[8]byte](src)
	out := viewAs[[4]uint8](dst)[:len(in)]
	for i := range in {
		v, c := h.convertTexel(binary.LittleEndian.Uint64(in[i][:]))|uint64(alphaMask), &out[i]
		c[0], c[1], c[2], c[3] = narrow(v>>48), narrow(v>>32), narrow(v>>16), narrow(v)
	}
}

// isOpaque reports whether every 8-bit pixel of a row has full alpha.
func isOpaque(row []byte) bool {
	for i := 3; i < len(row); i += 4 {
		if row[i] != math.MaxUint8 {
			return false
		}
	}
	return true
}
