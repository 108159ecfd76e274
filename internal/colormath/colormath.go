// Package colormath derives the parameters of color conversions from a pixel.Color, for kernels and for shaders.
package colormath

import (
	"cmp"
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// Transfer is a transfer function in a canonical form: equal functions compare equal.
type Transfer struct {
	// Encoding is SRGB, Gamma, PQ, HLG or Data.
	Encoding pixel.Encoding
	// Exponent is that of Gamma, or the system gamma of HLG.
	Exponent float32
	// Peak is that of HLG's display, in cd/m².
	Peak float32
}

// NewTransfer returns the transfer function of a resolved color. That of Linear is sRGB's, for when it is encoded.
func NewTransfer(c pixel.Color) Transfer {
	switch c.Encoding {
	case pixel.BT1886, pixel.Gamma:
		return Transfer{Encoding: pixel.Gamma, Exponent: cmp.Or(c.Gamma, 2.4)}
	case pixel.PQ:
		return Transfer{Encoding: pixel.PQ}
	case pixel.HLG: // ITU-R BT.2100, table 5
		peak := cmp.Or(c.Peak, pixel.HLGPeak)
		gamma := 1.2 + 0.42*math.Log10(float64(peak)/1000)
		if peak < 400 || peak > 2000 {
			gamma = 1.2 * math.Pow(1.111, math.Log2(float64(peak)/1000))
		}
		return Transfer{pixel.HLG, float32(gamma), peak}
	case pixel.Data, pixel.Integer:
		return Transfer{Encoding: pixel.Data}
	}
	return Transfer{Encoding: pixel.SRGB}
}

// Coefficients describes decoding or encoding. For Gamma, each channel is raised to the exponent.
// For HLG, the OOTF or its inverse multiplies color by gain × luminance^exponent.
func (t Transfer) Coefficients(encode bool) (exponent, gain float32) {
	exponent, gain = t.Exponent, t.Peak/pixel.ReferenceWhite
	if encode {
		exponent = 1 / exponent
		gain = float32(math.Pow(float64(gain), -float64(exponent)))
	}
	if t.Encoding == pixel.HLG {
		exponent--
	}
	return exponent, gain
}

// LuminanceWeights returns the luminance of each primary.
func LuminanceWeights(p pixel.Primaries) [3]float32 {
	rows := p.MatrixToXYZ().Float32()
	return [3]float32(rows[3:6])
}

// DecodeSRGB returns the linear value of a non-negative sRGB value, by IEC 61966-2-1.
func DecodeSRGB(value float64) float64 {
	if value <= 0.04045 {
		return value / 12.92
	}
	return math.Pow((value+0.055)/1.055, 2.4)
}

// EncodePQ returns the PQ value of a luminance in cd/m², clamped to pixel.MaxPeak.
func EncodePQ(luminance float32) float32 {
	y := math.Pow(min(float64(luminance)/pixel.MaxPeak, 1), 2610.0/16384)
	return float32(math.Pow((3424+2413*32*y)/(4096+2392*32*y), 2523.0/32))
}

const (
	// UnknownPeak is the peak of PQ content without metadata. It exceeds every display's.
	UnknownPeak = math.MaxFloat32
	// MinDisplayPeak is the lowest peak that content is tone mapped to, in cd/m².
	MinDisplayPeak = 80
)

// ContentPeak returns the peak in cd/m² of an input with a resolved color, or 0 if it is not HDR.
// Only PQ, HLG and float formats can exceed SDR white.
func ContentPeak(c pixel.Color, float bool) float32 {
	switch {
	case c.Encoding == pixel.PQ:
		return cmp.Or(c.Peak, UnknownPeak)
	case c.Encoding == pixel.HLG:
		return cmp.Or(c.Peak, pixel.HLGPeak)
	case float && c.IsHDR():
		return c.Peak
	}
	return 0
}

// DisplayPeak returns the peak in cd/m² that an output with a resolved color takes. It is UnknownPeak if there is no limit.
func DisplayPeak(c pixel.Color, float bool) float32 {
	switch {
	case c.Encoding == pixel.HLG:
		return max(cmp.Or(c.Peak, pixel.HLGPeak), MinDisplayPeak)
	case c.Encoding == pixel.PQ || float:
		return max(cmp.Or(c.Peak, UnknownPeak), MinDisplayPeak)
	}
	return pixel.ReferenceWhite
}
