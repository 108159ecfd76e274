package imageconv

import (
	"encoding/binary"
	"math"
	"sync"
	"unsafe"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/colormath"
	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Texels describes the pixels of a normalized or float format.
type Texels struct {
	Element  driver.Element
	Channels int
	// Linear is set for linear RGB, which a Raster holds sRGB-encoded. Other values are copied unchanged.
	Linear bool
}

type rgba = [4]float32

// sameAs reports whether the texels differ from a Raster's pixels in byte order at most.
func (t Texels) sameAs(p Raster) bool {
	return t.Channels == 4 && !t.Linear && (t.Element == driver.Uint8 && !p.highDepth || t.Element == driver.Uint16 && p.highDepth)
}

// NewRowStorer returns the alpha mode of the stored texels, and a function that fills one row of them.
func (t Texels) NewRowStorer(p Raster) (pixel.Alpha, func(y int, dst []byte)) {
	alpha := p.Alpha
	divideAlpha := alpha == pixel.PremultipliedEncoded && t.Linear
	if divideAlpha {
		alpha = pixel.Straight
	}
	return alpha, func(y int, dst []byte) {
		switch src := p.row(y); {
		case t.sameAs(p):
			copyRow(dst, src, p.highDepth, 0)
		case t.isLinearRGBA16F() && !p.highDepth && (!divideAlpha || isOpaque(src)):
			getHalfTables().store(dst, src)
		default:
			for x := range p.Width {
				c := p.get(src, x)
				if divideAlpha {
					c = unpremultiply(c)
				}
				if t.Linear {
					c = applyCurve(decoding(), c)
				}
				t.set(dst, x, c)
			}
		}
	}
}

// viewAs returns the whole groups of bytes in a row. A loop over them has no bounds checks, which triples its speed.
func viewAs[T [4]byte | [8]byte | [32]byte](row []byte) []T {
	var group T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(row))), len(row)/len(group))
}

// copyRow copies 8-bit values, or swaps the bytes of 16-bit ones. It sets the bits of alphaMask, 0 or 0xffff, in their alpha.
func copyRow(dst, src []byte, highDepth bool, alphaMask uint16) {
	switch {
	case highDepth:
		const low = 0x00ff00ff00ff00ff
		in := viewAs[[8]byte](src)
		out := viewAs[[8]byte](dst)[:len(in)]
		for i := range in {
			v := binary.LittleEndian.Uint64(in[i][:])
			binary.LittleEndian.PutUint64(out[i][:], v&low<<8|v>>8&low|uint64(alphaMask)<<48)
		}
	case alphaMask == 0:
		copy(dst, src)
	default:
		copyOpaque(dst, src)
	}
}

// copyOpaque copies 8-bit pixels with full alpha, eight at a time.
func copyOpaque(dst, src []byte) {
	copyPair := func(to, from []byte) {
		binary.LittleEndian.PutUint64(to, binary.LittleEndian.Uint64(from)|0xff000000_ff000000)
	}
	in := viewAs[[32]byte](src)
	out := viewAs[[32]byte](dst)[:len(in)]
	for i := range in {
		to, from := &out[i], &in[i]
		copyPair(to[:], from[:])
		copyPair(to[8:], from[8:])
		copyPair(to[16:], from[16:])
		copyPair(to[24:], from[24:])
	}
	for i := 32 * len(in); i < len(src); i += 4 {
		dst[i], dst[i+1], dst[i+2], dst[i+3] = src[i], src[i+1], src[i+2], 0xff
	}
}

func unpremultiply(c rgba) rgba {
	if a := c[3]; a > 0 {
		return rgba{c[0] / a, c[1] / a, c[2] / a, a}
	}
	return c
}

// saturate clamps to 0..1, and maps NaN to 0.
func saturate(v float32) float32 {
	if v > 0 {
		return min(v, 1)
	}
	return 0
}

// curve samples a transfer function at every 16-bit value, and once beyond.
type curve [1<<16 + 1]float32

func sampleCurve(f func(float64) float64) func() *curve {
	return sync.OnceValue(func() *curve {
		var c curve
		for i := range c {
			c[i] = float32(f(float64(i) / math.MaxUint16))
		}
		return &c
	})
}

// The two directions of IEC 61966-2-1.
var (
	decoding = sampleCurve(colormath.DecodeSRGB)
	encoding = sampleCurve(func(v float64) float64 {
		if v <= 0.0031308 {
			return v * 12.92
		}
		return 1.055*math.Pow(v, 1/2.4) - 0.055
	})
)

func applyCurve(table *curve, c rgba) rgba {
	for i := range 3 {
		position := saturate(c[i]) * math.MaxUint16
		below := int(position)
		c[i] = table[below] + (position-float32(below))*(table[below+1]-table[below])
	}
	return c
}

func to8(v float32) uint8   { return uint8(saturate(v)*math.MaxUint8 + 0.5) }
func to16(v float32) uint16 { return uint16(saturate(v)*math.MaxUint16 + 0.5) }

func (p Raster) get(row []byte, x int) (c rgba) {
	for i := range c {
		if p.highDepth {
			c[i] = float32(binary.BigEndian.Uint16(row[8*x+2*i:])) / math.MaxUint16
		} else {
			c[i] = float32(row[4*x+i]) / math.MaxUint8
		}
	}
	return c
}

func (p Raster) set(row []byte, x int, c rgba) {
	for i, v := range c {
		if p.highDepth {
			binary.BigEndian.PutUint16(row[8*x+2*i:], to16(v))
		} else {
			row[4*x+i] = to8(v)
		}
	}
}

func (t Texels) get(row []byte, x int) (c rgba) {
	for i := range t.Channels {
		switch at := x*t.Channels + i; t.Element {
		case driver.Uint8:
			c[i] = float32(row[at]) / math.MaxUint8
		case driver.Uint16:
			c[i] = float32(binary.LittleEndian.Uint16(row[2*at:])) / math.MaxUint16
		case driver.Float16:
			c[i] = float16.Frombits(binary.LittleEndian.Uint16(row[2*at:])).Float32()
		default:
			c[i] = math.Float32frombits(binary.LittleEndian.Uint32(row[4*at:]))
		}
	}
	if t.Channels == 1 {
		c[1], c[2] = c[0], c[0]
	}
	return c
}

func (t Texels) set(row []byte, x int, c rgba) {
	for i, v := range c[:t.Channels] {
		switch at := x*t.Channels + i; t.Element {
		case driver.Uint8:
			row[at] = to8(v)
		case driver.Uint16:
			binary.LittleEndian.PutUint16(row[2*at:], to16(v))
		case driver.Float16:
			binary.LittleEndian.PutUint16(row[2*at:], float16.Fromfloat32(v).Bits())
		default:
			binary.LittleEndian.PutUint32(row[4*at:], math.Float32bits(v))
		}
	}
}
