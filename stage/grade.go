package stage

import (
	"math"

	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

const middleGray = 0.18

// luminanceWeights are those of sRGB's primaries.
var luminanceWeights = [3]float32{0.2126, 0.7152, 0.0722}

// Grade corrects color in linear RGB, in the order of its fields. The zero value changes nothing.
type Grade struct {
	Base
	Temperature float32    `range:"-1,1" help:"warmer above 0: red gains half this many stops, and blue loses them"`
	Tint        float32    `range:"-1,1" help:"more magenta above 0: green loses half this many stops"`
	Saturation  float32    `range:"-1,3" help:"-1 is gray, and 1 doubles the distance from it"`
	Hue         float32    `range:"-180,180" help:"rotates hues by this many degrees, from red toward green, and keeps luminance"`
	Lift        [3]float32 `range:"-1,1" help:"moves black to this value and keeps white, for red, green and blue"`
	Gain        [3]float32 `range:"-1,4" help:"multiplies by 1 + gain"`
	Contrast    float32    `range:"-0.9,3" help:"raises to the power 1 + contrast, about middle gray"`
	Gamma       [3]float32 `range:"-0.9,4" help:"raises to the power 1 / (1 + gamma)"`
	Shadows     [3]float32 `range:"-1,1" help:"a gain in stops, where luminance is 3 stops or more below middle gray"`
	Midtones    [3]float32 `range:"-1,1" help:"a gain in stops at middle gray; it blends into the other two"`
	Highlights  [3]float32 `range:"-1,1" help:"a gain in stops, where luminance is 3 stops or more above middle gray"`
	Curve       [5]float32 `range:"-1,1" help:"added to the sRGB values 0, 0.25, 0.5, 0.75 and 1, with a spline between them"`
	RedCurve    [5]float32 `range:"-1,1" help:"added to curve, for red"`
	GreenCurve  [5]float32 `range:"-1,1" help:"added to curve, for green"`
	BlueCurve   [5]float32 `range:"-1,1" help:"added to curve, for blue"`
}

// Declare implements [Stage].
func (c *Grade) Declare(g *Graph) {
	if g.Redirect(c) {
		return
	}
	// White balance keeps the luminance of gray.
	balance, gray := [3]float32{c.Temperature, -c.Tint, -c.Temperature}, float32(0)
	for i, stops := range balance {
		balance[i] = float32(math.Exp2(float64(stops) / 2))
		gray += balance[i] * luminanceWeights[i]
	}
	// Everything up to gain is one affine map, and the two powers are one.
	var args builtin.GradeArgs
	sine, cosine := math.Sincos(float64(c.Hue) * math.Pi / 180)
	for out := range 3 {
		slope := (1 - c.Lift[out]) * (1 + c.Gain[out])
		for in := range 3 {
			weight := luminanceWeights[in] + (1+c.Saturation)*rotateChroma(out, in, float32(sine), float32(cosine))
			args.Rows[4*out+in] = slope * weight * balance[in] / gray
		}
		args.Rows[4*out+3] = c.Lift[out] * (1 + c.Gain[out])
		args.Power[out] = (1 + c.Contrast) / (1 + c.Gamma[out])
		args.LogGain[out] = -c.Contrast * float32(math.Log2(middleGray)) / (1 + c.Gamma[out])
	}
	g.recolor(LinearStraight, builtin.Grade, args)
	c.declareRanges(g)
	c.declareCurves(g)
}

// rotateChroma is an element of the matrix that rotates a color about the gray axis, and subtracts the result's luminance.
func rotateChroma(row, column int, sine, cosine float32) float32 {
	// The rotation's constant term only adds gray, so the subtraction cancels it.
	rotation := func(row int) float32 {
		return [3]float32{cosine, sine / float32(math.Sqrt(3)), -sine / float32(math.Sqrt(3))}[(3+row-column)%3]
	}
	element := rotation(row)
	for i, weight := range luminanceWeights {
		element -= weight * rotation(i)
	}
	return element
}

func (c *Grade) declareRanges(g *Graph) {
	if [...][3]float32{c.Shadows, c.Midtones, c.Highlights} == [3][3]float32{} {
		return
	}
	args := builtin.GradeRangesArgs{Midtones: c.Midtones}
	for i, midtones := range c.Midtones {
		args.Shadows[i], args.Highlights[i] = c.Shadows[i]-midtones, c.Highlights[i]-midtones
	}
	g.recolor(LinearStraight, builtin.GradeRanges, args)
	g.recordGain(2)
}

// declareCurves interpolates each channel's points with Fritsch and Butland's monotonic cubic spline.
func (c *Grade) declareCurves(g *Graph) {
	if [...][5]float32{c.Curve, c.RedCurve, c.GreenCurve, c.BlueCurve} == [4][5]float32{} {
		return
	}
	const spacing = 0.25
	var args builtin.GradeCurvesArgs
	for channel, offsets := range [...][5]float32{c.RedCurve, c.GreenCurve, c.BlueCurve} {
		args.Offset[channel] = c.Curve[0] + offsets[0]
		var rises [4]float32
		for i := range rises {
			rises[i] = spacing + c.Curve[i+1] - c.Curve[i] + offsets[i+1] - offsets[i]
		}
		tangent := func(point int) float32 {
			before, after := rises[max(point-1, 0)], rises[min(point, len(rises)-1)]
			if before*after <= 0 {
				return 0
			}
			return 2 * before * after / (before + after)
		}
		for i, rise := range rises {
			start, end := tangent(i), tangent(i+1)
			copy(args.Cubics[12*channel+3*i:], []float32{start - spacing, 3*rise - 2*start - end, start + end - 2*rise})
		}
	}
	g.recolor(EncodedStraight, builtin.GradeCurves, args)
}

// Matrix mixes the channels of linear RGB. Rows left at zero give black.
type Matrix struct {
	Base
	Rows   [9]float32 `range:"-1000,1000" default:"[1, 0, 0, 0, 1, 0, 0, 0, 1]" help:"the weights of red, green and blue in the new red, then green, then blue"`
	Offset [3]float32 `range:"-1000,1000" help:"added afterward"`
}

// Declare implements [Stage].
func (m *Matrix) Declare(g *Graph) {
	if g.Redirect(m) {
		return
	}
	var args builtin.MatrixArgs
	var gain float64
	for row := range 3 {
		weights := m.Rows[3*row:][:3]
		gain = max(gain, math.Abs(float64(weights[0]))+math.Abs(float64(weights[1]))+math.Abs(float64(weights[2])))
		copy(args.Rows[4*row:], weights)
		args.Rows[4*row+3] = m.Offset[row]
	}
	g.recolor(LinearStraight, builtin.Matrix, args)
	g.recordGain(gain)
}
