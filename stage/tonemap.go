package stage

import (
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/colormath"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
)

// Curve is a tone curve.
type Curve uint8

const (
	// Neutral is Khronos PBR Neutral, which keeps colors true below its knee.
	Neutral Curve = iota
	// AgX is Troy Sobotka's curve, in Benjamin Wrensch's polynomial form. Bright colors fade to white.
	AgX
	// ACES is Stephen Hill's fit of the ACES output transform.
	ACES
	// Reinhard is v / (1 + v) on each channel.
	Reinhard
	// Hable is John Hable's filmic curve, with an exposure bias of 2 and white at 11.2.
	Hable
	// BT2390 is the EETF of ITU-R BT.2390, which maps the content's peak to the target's and keeps hue.
	BT2390
)

// Choices implements [Chooser].
func (Curve) Choices() []string {
	return []string{"neutral", "agx", "aces", "reinhard", "hable", "bt2390"}
}

// Tonemap compresses linear RGB of any magnitude into the range from 0 to Peak. The result is still linear.
// Negative values count as 0, except that BT2390 desaturates such colors.
type Tonemap struct {
	Base
	Curve Curve   `help:"the tone curve"`
	Peak  float32 `range:"0,10000" help:"an HDR display's peak in cd/m²; up to 203, which is SDR white and linear 1, the result is SDR"`
}

// Declare implements [Stage].
func (t *Tonemap) Declare(g *Graph) {
	if g.Redirect(t) {
		return
	}
	c, peak := &g.color, max(t.Peak, pixel.ReferenceWhite)
	g.Color(LinearStraight)
	if t.Curve == BT2390 {
		c.compressRange(g, peak)
		return
	}
	curves := [...]kernels.Typed[kernels.NoArgs]{
		Neutral: builtin.TonemapNeutral, AgX: builtin.TonemapAgx, ACES: builtin.TonemapACES,
		Reinhard: builtin.TonemapReinhard, Hable: builtin.TonemapHable,
	}
	scale := func(gain float32) {
		if gain != 1 {
			g.recolor(LinearStraight, builtin.Exposure, builtin.ExposureArgs{Gain: gain})
		}
	}
	scale(pixel.ReferenceWhite / peak)
	g.recolor(LinearStraight, curves[t.Curve], noArgs)
	scale(peak / pixel.ReferenceWhite)
	c.limitPeak(peak)
}

const (
	unknownPeak = colormath.UnknownPeak
	// peakMeterBytes is the size of PeakMeter in hdr.cu.
	peakMeterBytes = 8
	// peakDecaySeconds is the time constant with which a measured peak falls.
	peakDecaySeconds = 1
)

// limitPeak records that no value exceeds a peak.
func (c *colorState) limitPeak(peak float32) {
	if c.peak, c.pqSource = peak, (Resource{}); peak <= pixel.ReferenceWhite || c.isData() {
		c.peak = 0
	}
}

// fitPeak tone maps HDR content whose peak exceeds a target in cd/m², into the gamut of primaries.
func (c *colorState) fitPeak(g *Graph, primaries pixel.Primaries, target float32) {
	if c.peak > target {
		c.convertPrimaries(g, primaries)
		c.compressRange(g, target)
	}
}

// compressRange maps the content's peak to a target in cd/m², and colors into the gamut of the current primaries.
func (c *colorState) compressRange(g *Graph, target float32) {
	c.convertForm(g, linearStraight)
	args := builtin.MeasuredEETFArgs{Weights: colormath.LuminanceWeights(c.primaries), Target: colormath.EncodePQ(target)}
	switch c.peak {
	case unknownPeak:
		c.image = g.Map(builtin.EETFMeasured, args, c.image, g.measurePeak(c.pqSource, 0))
	case 0:
		c.image = g.Map(builtin.EETFMeasured, args, c.image, g.measurePeak(c.image, 1))
	default:
		curve := colormath.FitEETF(c.peak, target)
		c.image = g.Map(builtin.EETF, builtin.EETFArgs{
			Weights: args.Weights, Scale: curve.Scale, Offset: curve.Offset, Polynomial: curve.Polynomial, Target: curve.Target,
		}, c.image)
	}
	c.limitPeak(target)
}

// measurePeak returns a meter that has an image's peak. isLinear is 0 for PQ values.
func (g *Graph) measurePeak(image Resource, isLinear int32) Resource {
	meter, args := g.persistentState("peak", peakMeterBytes), builtin.PeakArgs{IsLinear: isLinear, Decay: 1}
	if g.Time() != 0 { // without a clock, frames may be unrelated images
		args.Decay = float32(-math.Expm1(-g.Elapsed() / peakDecaySeconds))
	}
	g.Launch(builtin.PeakMeasure, noArgs, Pass{Reads: []Resource{image, meter}, Width: image.Width, Height: image.Height})
	g.Launch(builtin.PeakAdapt, args, Pass{Reads: []Resource{meter}, Width: 1, Height: 1})
	return meter
}
