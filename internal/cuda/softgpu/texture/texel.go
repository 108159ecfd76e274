package texture

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/alu"
)

// Texel is the result of a fetch: the bits of four floats or integers.
type Texel struct{ R, G, B, A uint32 }

// Channel returns the channel at index 0 to 3.
func (t Texel) Channel(index int) uint32 { return [...]uint32{t.R, t.G, t.B, t.A}[index] }

// lerp interpolates linearly between two float texels. A weight of 0 or 1 ignores the other, even a NaN.
func (t Texel) lerp(to Texel, weight float32) Texel {
	switch weight {
	case 0:
		return t
	case 1:
		return to
	}
	lerpChannel := func(a, b uint32) uint32 {
		return math.Float32bits(math.Float32frombits(a)*(1-weight) + math.Float32frombits(b)*weight)
	}
	return Texel{lerpChannel(t.R, to.R), lerpChannel(t.G, to.G), lerpChannel(t.B, to.B), lerpChannel(t.A, to.A)}
}

// table returns the fetched bits for each code of an 8- or 16-bit channel.
type table = func() []uint32

func makeTable(codes int, value func(code int) uint32) table {
	return sync.OnceValue(func() []uint32 {
		values := make([]uint32, codes)
		for code := range values {
			values[code] = value(code)
		}
		return values
	})
}

func makeFloatTable(codes int, value func(code int) float64) table {
	return makeTable(codes, func(code int) uint32 { return math.Float32bits(float32(value(code))) })
}

var (
	floatTables = map[driver.Element]table{
		driver.Uint8:   makeFloatTable(1<<8, func(c int) float64 { return float64(c) / math.MaxUint8 }),
		driver.Uint16:  makeFloatTable(1<<16, func(c int) float64 { return float64(c) / math.MaxUint16 }),
		driver.Int8:    makeFloatTable(1<<8, func(c int) float64 { return max(float64(int8(c))/math.MaxInt8, -1) }),
		driver.Int16:   makeFloatTable(1<<16, func(c int) float64 { return max(float64(int16(c))/math.MaxInt16, -1) }),
		driver.Float16: makeFloatTable(1<<16, func(c int) float64 { return float64(alu.HalfTable()[c]) }),
	}
	integerTables = map[driver.Element]table{
		driver.Uint8:  makeTable(1<<8, func(c int) uint32 { return uint32(c) }),
		driver.Uint16: makeTable(1<<16, func(c int) uint32 { return uint32(c) }),
		driver.Int8:   makeTable(1<<8, func(c int) uint32 { return uint32(int8(c)) }),
		driver.Int16:  makeTable(1<<16, func(c int) uint32 { return uint32(int16(c)) }),
	}
	srgbTable = makeFloatTable(1<<8, func(c int) float64 {
		encoded := float64(c) / math.MaxUint8
		if encoded <= 0.04045 {
			return encoded / 12.92
		}
		return math.Pow((encoded+0.055)/1.055, 2.4)
	})
)

// ReadsIntegers reports whether a kernel gets integers, which cannot be filtered, from such a texture.
func ReadsIntegers(e driver.Element, flags driver.TextureFlags) bool {
	return e == driver.Uint32 || e == driver.Int32 || flags&driver.ReadAsInteger != 0 && integerTables[e] != nil
}

// makeDecoder returns the function that reads one texel from memory. Missing channels read as 0, including alpha.
func makeDecoder(e driver.Element, channels int, flags driver.TextureFlags) func([]byte) Texel {
	var color, alpha []uint32
	tables := floatTables
	if ReadsIntegers(e, flags) {
		tables = integerTables
	} else if e == driver.Uint8 && flags&driver.SRGB != 0 {
		color = srgbTable()
	}
	if linearTable := tables[e]; linearTable != nil {
		if alpha = linearTable(); color == nil {
			color = alpha
		}
	}
	decodeFour := makeFourChannelDecoder(e.Bytes(), color, alpha)
	if channels == 4 {
		return decodeFour
	}
	size := e.Bytes()
	channel := func(p []byte) uint32 {
		switch size {
		case 1:
			return color[p[0]]
		case 2:
			return color[binary.LittleEndian.Uint16(p)]
		}
		return binary.LittleEndian.Uint32(p)
	}
	return func(p []byte) Texel {
		if channels == 1 {
			return Texel{R: channel(p)}
		}
		return Texel{R: channel(p), G: channel(p[size:])}
	}
}

func makeFourChannelDecoder(size int, color, alpha []uint32) func([]byte) Texel {
	switch size {
	case 1:
		return func(p []byte) Texel { return Texel{color[p[0]], color[p[1]], color[p[2]], alpha[p[3]]} }
	case 2:
		return func(p []byte) Texel {
			all := binary.LittleEndian.Uint64(p)
			return Texel{color[uint16(all)], color[uint16(all>>16)], color[uint16(all>>32)], alpha[all>>48]}
		}
	}
	return func(p []byte) Texel {
		low, high := binary.LittleEndian.Uint64(p), binary.LittleEndian.Uint64(p[8:])
		return Texel{uint32(low), uint32(low >> 32), uint32(high), uint32(high >> 32)}
	}
}
