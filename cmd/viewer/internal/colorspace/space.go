// Package colorspace translates the color tags of files, ICC profiles and H.273 code points, to color descriptions and stages.
package colorspace

import (
	"math"
	"sync"

	"github.com/go-gl/mathgl/mgl32"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/cube"
)

// Space is the color space of a file's samples. It is an immutable value, and the zero value is the default of the sample format.
type Space struct {
	// Color describes the samples, except their alpha. It is zero for an ICC profile.
	Color pixel.Color

	// An ICC profile's tables map samples to sRGB-encoded values, and its matrix converts their primaries. Each may be zero.
	curves  *cube.Curve
	lattice *cube.Lattice
	matrix  mgl32.Mat3
}

// HasSRGBPrimaries reports whether every color of the space is inside the sRGB gamut.
func (s Space) HasSRGBPrimaries() bool {
	return s.Color.Primaries == pixel.BT709 && s.matrix == mgl32.Mat3{}
}

// IsInvertible reports whether a [Conversion] can have s as its target.
func (s Space) IsInvertible() bool { return s.lattice == nil }

// IsNearlyLinear reports whether an ICC profile's curves need more than 8 bits to avoid banding.
func (s Space) IsNearlyLinear() bool {
	const minMiddleValue = 0.65 // the sRGB encoding of 0.5 is 0.74 with a linear curve, and 0.57 with gamma 1.8
	return s.curves != nil && s.curves.Values[len(s.curves.Values)/2][1] > minMiddleValue
}

// Conversion surrounds a chain, so that the chain runs in the working space. The zero value converts nothing.
type Conversion struct {
	Input, Output pixel.Color   // without alpha
	Before, After []stage.Stage // of the chain
}

// ConvertTo returns the conversion of samples in s to samples in target, which must be invertible.
func (s Space) ConvertTo(target Space) Conversion {
	c := Conversion{Input: s.Color, Output: target.Color}
	if c.Output.Encoding == pixel.PQ {
		c.Output.Peak = 0 // a content peak, which must not limit the effects
	}
	if s.curves != nil || s.lattice != nil {
		c.Before = append(c.Before, &stage.LUT{Table: &cube.Table{Shaper: s.curves, Cube: s.lattice}})
	}
	if s.matrix != (mgl32.Mat3{}) {
		c.Before = append(c.Before, &stage.Matrix{Rows: s.matrix.Transpose()})
	}
	if s.Color.Encoding == pixel.BT1886 && target.Color.Encoding != pixel.BT1886 && !target.Color.IsHDR() {
		c.Before = append(c.Before, &stage.LUT{Table: getVideoCodeTable()})
	}
	if target.matrix != (mgl32.Mat3{}) {
		c.After = append(c.After, &stage.Matrix{Rows: target.matrix.Inv().Transpose()})
	}
	if target.curves != nil {
		c.After = append(c.After, &stage.LUT{Table: &cube.Table{Shaper: invertCurves(target.curves)}})
	}
	return c
}

// getVideoCodeTable maps the sRGB encoding of a color to its BT.1886 encoding. Players show BT.709 codes as sRGB codes,
// so video with other primaries must get the codes that it would have in BT.709.
var getVideoCodeTable = sync.OnceValue(func() *cube.Table {
	const limit = 2 // beyond the codes of wide-gamut and super-white colors
	curve := &cube.Curve{Min: [3]float32{-limit, -limit, -limit}, Max: [3]float32{limit, limit, limit}, Values: make([][3]float32, cube.MaxCurveSize-1)}
	for i := range curve.Values {
		encoded := limit * (2*float64(i)/float64(len(curve.Values)-1) - 1)
		code := float32(math.Copysign(math.Pow(decodeSRGB(math.Abs(encoded)), 1/2.4), encoded))
		curve.Values[i] = [3]float32{code, code, code}
	}
	return &cube.Table{Shaper: curve}
})

// invertCurves inverts curves that increase from 0 to 1.
func invertCurves(curves *cube.Curve) *cube.Curve {
	inverse := &cube.Curve{Max: curves.Max, Values: make([][3]float32, cube.MaxCurveSize)}
	last := len(curves.Values) - 1
	for c := range 3 {
		cell := 0
		for i := range inverse.Values {
			value := float32(i) / float32(len(inverse.Values)-1)
			for cell < last-1 && curves.Values[cell+1][c] < value {
				cell++
			}
			low, high := curves.Values[cell][c], curves.Values[cell+1][c]
			inverse.Values[i][c] = (float32(cell) + mgl32.Clamp((value-low)/max(high-low, 1e-20), 0, 1)) / float32(last)
		}
	}
	return inverse
}

// The parameters of the sRGB transfer function, by their names in an ICC parametric curve.
const srgbG, srgbA, srgbB, srgbC, srgbD = 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045

func decodeSRGB(encoded float64) float64 {
	if encoded < srgbD {
		return srgbC * encoded
	}
	return math.Pow(srgbA*encoded+srgbB, srgbG)
}

// encodeSRGB mirrors negative values.
func encodeSRGB(linear float64) float64 {
	if math.Abs(linear) < srgbC*srgbD {
		return linear / srgbC
	}
	return math.Copysign((math.Pow(math.Abs(linear), 1/srgbG)-srgbB)/srgbA, linear)
}
