package reference

import (
	"cmp"
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// The constants of PQ and HLG in ITU-R BT.2100.
const (
	pqM1, pqM2       = 2610.0 / 16384, 2523.0 / 4096 * 128
	pqC1, pqC2, pqC3 = 3424.0 / 4096, 2413.0 / 4096 * 32, 2392.0 / 4096 * 32
	hlgA, hlgB, hlgC = 0.17883277, 1 - 4*hlgA, 0.55991073
)

// DecodePQ is the PQ EOTF, in units of SDR white.
func DecodePQ(v float64) float64 {
	p := math.Pow(clamp01(v), 1/pqM2)
	return math.Pow(max(p-pqC1, 0)/(pqC2-pqC3*p), 1/pqM1) * 10000 / 203
}

// EncodePQ is the inverse of [DecodePQ].
func EncodePQ(linear float64) float64 {
	y := math.Pow(clamp01(linear*203/10000), pqM1)
	return math.Pow((pqC1+pqC2*y)/(1+pqC3*y), pqM2)
}

func computeLuminance(c Pixel, primaries pixel.Primaries) float64 {
	return primaries.MatrixToXYZ().Apply([3]float64(c[:3]))[1]
}

// describeHLGDisplay returns the peak in units of SDR white, and the system gamma for a peak from 400 to 2000 cd/m².
func describeHLGDisplay(color pixel.Color) (peak, gamma float64) {
	peak = float64(cmp.Or(color.Peak, 1000))
	return peak / 203, 1.2 + 0.42*math.Log10(peak/1000)
}

func (p Pixel) raiseMirrored(exponent float64) Pixel {
	return p.RGB(func(v float64) float64 { return math.Copysign(math.Pow(math.Abs(v), exponent), v) })
}

// Decode applies a resolved color's transfer function, and returns linear RGB in the same primaries.
func (p Pixel) Decode(color pixel.Color) Pixel {
	switch color.Encoding {
	case pixel.SRGB:
		return p.RGB(DecodeSRGB)
	case pixel.BT1886, pixel.Gamma:
		return p.raiseMirrored(float64(cmp.Or(color.Gamma, 2.4)))
	case pixel.PQ:
		return p.RGB(DecodePQ)
	case pixel.HLG:
		peak, gamma := describeHLGDisplay(color)
		scene := p.clampRGB().RGB(func(v float64) float64 {
			if v <= 0.5 {
				return v * v / 3
			}
			return (math.Exp((v-hlgC)/hlgA) + hlgB) / 12
		})
		return scene.Scale(peak * math.Pow(computeLuminance(scene, color.Primaries), gamma-1))
	}
	return p
}

// Encode is the inverse of [Pixel.Decode].
func (p Pixel) Encode(color pixel.Color) Pixel {
	switch color.Encoding {
	case pixel.SRGB:
		return p.RGB(EncodeSRGB)
	case pixel.BT1886, pixel.Gamma:
		return p.raiseMirrored(1 / float64(cmp.Or(color.Gamma, 2.4)))
	case pixel.PQ:
		return p.RGB(EncodePQ)
	case pixel.HLG:
		peak, gamma := describeHLGDisplay(color)
		p = p.clampRGB().Scale(1 / peak)
		return p.Scale(math.Pow(max(computeLuminance(p, color.Primaries), 1e-30), (1-gamma)/gamma)).RGB(func(v float64) float64 {
			if v <= 1.0/12 {
				return math.Sqrt(3 * v)
			}
			return hlgA*math.Log(12*v-hlgB) + hlgC
		})
	}
	return p
}

// ConvertPrimaries converts linear RGB.
func (p Pixel) ConvertPrimaries(from, to pixel.Primaries) Pixel {
	v := from.MatrixTo(to).Apply([3]float64(p[:3]))
	return Pixel{v[0], v[1], v[2], p[3]}
}

// CompressRange desaturates linear RGB into the gamut of its primaries, and applies the EETF
// of ITU-R BT.2390 to its largest channel. The peaks are in cd/m².
func (p Pixel) CompressRange(primaries pixel.Primaries, contentPeak, displayPeak float64) Pixel {
	if lowest, y := min(p[0], p[1], p[2]), max(computeLuminance(p, primaries), 0); lowest < 0 {
		p = p.RGB(func(v float64) float64 { return y + (v-y)*y/(y-lowest) })
	}
	largest, top := max(p[0], p[1], p[2]), EncodePQ(max(contentPeak, displayPeak)/203)
	e, maxLum := min(EncodePQ(largest)/top, 1), EncodePQ(displayPeak/203)/top
	switch ks := 1.5*maxLum - 0.5; {
	case e < ks:
		return p
	case ks < 1:
		t := (e - ks) / (1 - ks)
		e = (2*t*t*t-3*t*t+1)*ks + (t*t*t-2*t*t+t)*(1-ks) + (-2*t*t*t+3*t*t)*maxLum
	}
	return p.Scale(DecodePQ(e*top) / largest)
}
