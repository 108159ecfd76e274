package teststage

import (
	"encoding/binary"
	"math/rand/v2"
)

// Image is RGBA pixels, row by row.
type Image struct {
	Width, Height int
	Pixels        [][4]float32
}

// Generate computes each pixel from its position.
func Generate(width, height int, pixel func(x, y int) [4]float32) Image {
	p := Image{width, height, make([][4]float32, width*height)}
	for i := range p.Pixels {
		p.Pixels[i] = pixel(i%width, i/width)
	}
	return p
}

// Noise is whole numbers below 16, on which the test stages' arithmetic is exact.
func Noise(width, height, seed int) Image {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	next := func() float32 { return float32(random.IntN(16)) }
	return Generate(width, height, func(int, int) [4]float32 { return [4]float32{next(), next(), next(), next()} })
}

// At is a pixel. Edges clamp.
func (p Image) At(x, y int) [4]float32 { return p.Pixels[y*p.Width+min(max(x, 0), p.Width-1)] }

// Affine is what the stage of that name gives.
func (p Image) Affine(gain, offset float32) Image {
	return Generate(p.Width, p.Height, func(x, y int) [4]float32 {
		c := p.At(x, y)
		return [4]float32{c[0]*gain + offset, c[1]*gain + offset, c[2]*gain + offset, c[3]}
	})
}

// Masked is what the stage of that name gives.
func (p Image) Masked(mask Image) Image {
	return Generate(p.Width, p.Height, func(x, y int) [4]float32 {
		c, m := p.At(x, y), mask.At(x, y)[0]
		return [4]float32{c[0] * m, c[1] * m, c[2] * m, c[3]}
	})
}

// Shift is what the stage of that name gives.
func (p Image) Shift(by int) Image {
	return Generate(p.Width, p.Height, func(x, y int) [4]float32 { return p.At(x+by, y) })
}

// Plus adds another image, as [Sum] does.
func (p Image) Plus(other Image) Image {
	return Generate(p.Width, p.Height, func(x, y int) [4]float32 {
		a, b := p.At(x, y), other.At(x, y)
		return [4]float32{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]}
	})
}

// Red sets the red channel, as [Counter] does.
func (p Image) Red(red float32) Image {
	return Generate(p.Width, p.Height, func(x, y int) [4]float32 {
		c := p.At(x, y)
		return [4]float32{red, c[1], c[2], c[3]}
	})
}

// Bytes is the image as RGBA32F.
func (p Image) Bytes() []byte { return must(binary.Append(nil, binary.LittleEndian, p.Pixels)) }

// Decode is the reverse of Bytes.
func Decode(width, height int, texels []byte) Image {
	p := Image{width, height, make([][4]float32, width*height)}
	must(binary.Decode(texels, binary.LittleEndian, p.Pixels))
	return p
}

// RandomBytes is seeded noise, which as floats includes NaN and negative values.
func RandomBytes(size int, seed byte) []byte {
	data := make([]byte, size)
	must(rand.NewChaCha8([32]byte{seed}).Read(data))
	return data
}
