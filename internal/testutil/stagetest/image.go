package stagetest

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/stage"
)

// Formats lists every format that stages work on.
var Formats = []cudart.Format{
	cudart.RGBA8, cudart.RGBA16F, cudart.RGBA32F, cudart.RGBA16,
	cudart.R8, cudart.RG16, cudart.R16F, cudart.RG32F, cudart.RG8, cudart.R16, cudart.RG16F, cudart.R32F,
}

// Image is the contents of an array, with normalized channels from 0 to 1, and their format and color.
type Image struct {
	reference.Image
	Format cudart.Format
	Color  pixel.Color
}

// NewImage rounds an image's numbers to a format. It does not encode them. The image is color in any format.
func NewImage(p reference.Image, format cudart.Format) Image {
	image := Image{Image: Unpack(Pack(p, format), p.Width, p.Height, format), Format: format}
	if image.Color.ResolveFormat(format).IsData() {
		image.Color = image.Color.Resolve(format.IsFloat())
	}
	return image
}

// Noise is seeded white noise in all channels: any code, or in a float format linear values up to 4.
func Noise(width, height int, format cudart.Format) Image {
	random := rand.New(rand.NewPCG(uint64(width), uint64(height)))
	return NewImage(reference.Generate(width, height, func(int, int) reference.Pixel {
		c := reference.Pixel{random.Float64(), random.Float64(), random.Float64(), random.Float64()}
		if format.IsFloat() {
			c = c.RGB(func(v float64) float64 { return 4 * v * v * v })
		}
		return c
	}), format)
}

// Reference is the expected first frame of a chain, in the image's own encoding.
func (i Image) Reference(stages ...stage.Stage) reference.Image {
	color := i.Color.Resolve(i.Format.IsFloat())
	return reference.Apply(i.Loaded(), color, color, stages...)
}

// Loaded is the image as the first stage reads it: sanitized, and gray if it has one channel.
func (i Image) Loaded() reference.Image {
	limit := 0x1p40
	if i.Format.Element == cudart.Float16 {
		limit = 0x1p16
	}
	if i.Format.Channels == 1 {
		i.Image = i.Map(func(c reference.Pixel) reference.Pixel { return reference.Gray(c[0]) })
	}
	return reference.Sanitize(i.Image, limit)
}

// Pack returns an image's texels, with the bottom row first.
func Pack(p reference.Image, format cudart.Format) []byte {
	texels := make([]byte, 0, len(p.Pixels)*format.Bytes())
	for _, c := range p.Pixels {
		for _, v := range c[:format.Channels] {
			switch unit := min(max(v, 0), 1); format.Element {
			case cudart.Uint8:
				texels = append(texels, uint8(math.Round(unit*255)))
			case cudart.Uint16:
				texels = binary.LittleEndian.AppendUint16(texels, uint16(math.Round(unit*65535)))
			case cudart.Float16:
				texels = binary.LittleEndian.AppendUint16(texels, float16.Fromfloat32(float32(v)).Bits())
			default:
				texels = binary.LittleEndian.AppendUint32(texels, math.Float32bits(float32(v)))
			}
		}
	}
	return texels
}

// Unpack is the inverse of [Pack]. Missing color channels are 0, and a missing alpha is 1.
func Unpack(texels []byte, width, height int, format cudart.Format) reference.Image {
	return reference.Generate(width, height, func(int, int) reference.Pixel {
		c := reference.Gray(0)
		for i := range format.Channels {
			switch format.Element {
			case cudart.Uint8:
				c[i] = float64(texels[0]) / 255
			case cudart.Uint16:
				c[i] = float64(binary.LittleEndian.Uint16(texels)) / 65535
			case cudart.Float16:
				c[i] = float64(float16.Frombits(binary.LittleEndian.Uint16(texels)).Float32())
			default:
				c[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(texels)))
			}
			texels = texels[format.Element.Bytes():]
		}
		return c
	})
}
