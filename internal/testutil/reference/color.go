package reference

import (
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// DecodeSRGB is the transfer function of IEC 61966-2-1, from an encoded value to a linear one. It is mirrored below 0.
func DecodeSRGB(v float64) float64 {
	if v < 0 {
		return -DecodeSRGB(-v)
	}
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

// EncodeSRGB is the inverse of [DecodeSRGB].
func EncodeSRGB(linear float64) float64 {
	if linear < 0 {
		return -EncodeSRGB(-linear)
	}
	if linear <= 0.0031308 {
		return 12.92 * linear
	}
	return 1.055*math.Pow(linear, 1/2.4) - 0.055
}

// Convert changes an image's encoding and alpha mode. Both encodings must be resolved, and
// if either alpha is ignored, both are. Color at zero alpha stays, unless straight alpha is multiplied in.
func Convert(p Image, from, to pixel.Color) Image {
	if from.Alpha == pixel.Ignored || to.Alpha == pixel.Ignored {
		from.Alpha, to.Alpha = pixel.Ignored, pixel.Ignored
	}
	if from == to {
		return p
	}
	return p.Map(func(c Pixel) Pixel {
		coverage := c[3]
		if coverage == 0 {
			coverage = 1
			if to.Alpha != pixel.Ignored && to.Alpha != pixel.Straight && from.Alpha == pixel.Straight {
				return Pixel{}
			}
		}
		if from.Alpha == pixel.PremultipliedEncoded {
			c = c.Scale(1 / coverage)
		}
		if from.Encoding == pixel.SRGB {
			c = c.RGB(DecodeSRGB)
		}
		if from.Alpha == pixel.Premultiplied {
			c = c.Scale(1 / coverage)
		}
		if to.Alpha == pixel.Premultiplied {
			c = c.Scale(coverage)
		}
		if to.Encoding == pixel.SRGB {
			c = c.RGB(EncodeSRGB)
		}
		if to.Alpha == pixel.PremultipliedEncoded {
			c = c.Scale(coverage)
		}
		return c
	})
}

// Sanitize replaces NaN and negative alpha with 0, and saturates at ±limit.
func Sanitize(p Image, limit float64) Image {
	return p.Map(func(c Pixel) Pixel {
		for i, v := range c {
			if c[i] = min(max(v, -limit), limit); math.IsNaN(v) {
				c[i] = 0
			}
		}
		return c.clampAlpha()
	})
}
