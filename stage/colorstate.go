package stage

import (
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/colormath"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/kernels"
)

// form is a representation of color. Each is one conversion away from the next.
type form int

const (
	encodedAfterAlpha form = iota
	linearWithAlpha
	linearStraight
	encodedStraight
	encodedBeforeAlpha
)

func (f form) nearestLinear() form { return min(max(f, linearWithAlpha), linearStraight) }

func formOf(c pixel.Color) form {
	premultiplied := c.Alpha == pixel.Premultiplied || c.Alpha == pixel.PremultipliedEncoded
	switch {
	case c.IsData():
		return linearStraight
	case c.Encoding == pixel.Linear && premultiplied:
		return linearWithAlpha
	case c.Encoding == pixel.Linear:
		return linearStraight
	case c.Alpha == pixel.Premultiplied:
		return encodedAfterAlpha
	case c.Alpha == pixel.PremultipliedEncoded:
		return encodedBeforeAlpha
	}
	return encodedStraight
}

// colorState is an image and all that is known of its values. It is comparable.
type colorState struct {
	image       Resource
	form        form
	transfer    colormath.Transfer // of the encoded forms
	primaries   pixel.Primaries
	alpha       pixel.Alpha // as its source declared it
	channels    int         // of its source
	isFromFloat bool        // its source has a float format
	// maxCode is set while the image holds integers, as fractions of it.
	maxCode float32
	// needsSanitize is set while the image may hold NaN or infinite values.
	needsSanitize bool
	// gainStops bounds the gain that stages have applied since the image was last sanitized.
	gainStops float64
	// peak is that of HDR content in cd/m², and otherwise 0. It is unknownPeak if it must be measured, from pqSource.
	peak     float32
	pqSource Resource
	// movedBy names the geometric stage after which the frame's other inputs no longer line up with the image.
	movedBy string
}

// newColorState describes an image as its source declares it, and raises the chain's precision to suit it.
func (g *Graph) newColorState(image Resource, color pixel.Color) colorState {
	format := g.Format(image)
	if err := color.Check(); err != nil {
		g.Fail(err)
	}
	if color = color.ResolveFormat(format); color.IsData() {
		color = pixel.Color{Encoding: color.Encoding}
	}
	if format.Channels < 4 {
		color.Alpha = pixel.Ignored
	}
	c := colorState{
		image: image, form: formOf(color), transfer: colormath.NewTransfer(color), primaries: color.Primaries, alpha: color.Alpha,
		channels: format.Channels, isFromFloat: format.IsFloat(), maxCode: getMaxCode(format, color), needsSanitize: format.IsFloat() && !g.isDecodedVideo(image),
		peak: colormath.ContentPeak(color, format.IsFloat()),
	}
	if c.peak == unknownPeak {
		c.pqSource = image
	}
	if r := g.resource(image); c.isData() && r.Role == framegraph.Transient {
		r.Unclamped = true
	}
	g.needPrecision(format)
	// A curve magnifies the rounding error that a bright channel leaves in a dark one when the primaries change.
	if c.isData() || format.IsInteger() || color.Encoding != pixel.Linear && (color.Primaries != pixel.BT709 || c.peak != 0) {
		g.needPrecision(cudart.RGBA32F)
	}
	return c
}

// isDecodedVideo reports whether the last node computed an image from YUV codes, which makes its values finite.
func (g *Graph) isDecodedVideo(image Resource) bool {
	if len(g.rec.Nodes) == 0 {
		return false
	}
	last := &g.rec.Nodes[len(g.rec.Nodes)-1]
	isDecoder := last.Function == builtin.YUVDecode.Function().Linkable() || last.Function == builtin.YUVDecodeBiplanar.Function().Linkable()
	return isDecoder && last.Writes[0] == image.id
}

// getMaxCode returns the integer that a normalized 1 stands for, or 0 if the values are not integers.
func getMaxCode(format cudart.Format, color pixel.Color) float32 {
	if format.IsInteger() {
		return 1 // the conversion still has a purpose: the planner gives samplers its result, which they can filter
	}
	if color.Encoding != pixel.Integer || !format.IsNormalized() {
		return 0
	}
	return float32(int(1)<<(8*format.Element.Bytes()) - 1)
}

func (c *colorState) isData() bool { return c.transfer.Encoding == pixel.Data }

// convertTo converts the image to a space, and returns it. It changes no other image's state.
func (c *colorState) convertTo(g *Graph, space Space) Resource {
	switch {
	case space > anyForm:
		g.Fail(invalidf("Space (%d) must be Linear, LinearStraight, Encoded or EncodedStraight", space))
	case space == anyLinear:
		c.convertForm(g, c.form.nearestLinear())
	case space == anyForm, space == anyMonotonic && c.alpha == pixel.Ignored:
		c.convertForm(g, c.form)
	default:
		to := [...]form{Linear: linearWithAlpha, LinearStraight: linearStraight, Encoded: encodedBeforeAlpha, EncodedStraight: encodedStraight, anyMonotonic: linearWithAlpha}[space]
		c.convertPrimaries(g, pixel.BT709)
		if to != to.nearestLinear() {
			c.setTransfer(g, colormath.Transfer{Encoding: pixel.SRGB})
		}
		c.convertForm(g, to)
	}
	return c.image
}

// apply declares one step of a conversion.
func (c *colorState) apply[A any](g *Graph, f kernels.Typed[A], args A, inputs ...Resource) {
	if c.image = g.Map(f, args, c.image, inputs...); g.err == nil {
		g.rec.Nodes[len(g.rec.Nodes)-1].Converts, g.resource(c.image).Unclamped = true, c.isData()
	}
}

func (c *colorState) convertPrimaries(g *Graph, to pixel.Primaries) {
	if c.primaries != to && !c.isData() {
		c.convertForm(g, c.form.nearestLinear())
		c.apply(g, builtin.ConvertPrimaries, builtin.PrimariesArgs{Rows: c.primaries.MatrixTo(to).Float32()})
		c.primaries = to
	}
}

// setTransfer selects the transfer function of the encoded forms. It first decodes an image that has another.
func (c *colorState) setTransfer(g *Graph, to colormath.Transfer) {
	if c.transfer != to && !c.isData() {
		c.convertForm(g, c.form.nearestLinear())
		c.transfer = to
	}
}

// convertForm keeps the primaries and the transfer function.
func (c *colorState) convertForm(g *Graph, to form) {
	if c.image.id == 0 {
		g.Fail(invalidf("Frame.Color is nil and no source stage precedes this stage"))
		return
	}
	if c.normalizeValues(g); c.isData() {
		return
	}
	premultiply := builtin.Premultiply
	switch c.alpha {
	case pixel.Ignored:
		to = min(max(to, linearStraight), encodedStraight)
	case pixel.Premultiplied:
		premultiply = builtin.PremultiplyGlow
	}
	for c.form != to {
		next := c.form + 1
		if to < c.form {
			next = c.form - 1
		}
		wasLinear, isLinear := c.form == c.form.nearestLinear(), next == next.nearestLinear()
		switch {
		case wasLinear != isLinear:
			c.applyTransfer(g, isLinear)
		case next == linearWithAlpha || next == encodedBeforeAlpha:
			c.apply(g, premultiply, noArgs)
		default:
			c.apply(g, builtin.Unpremultiply, noArgs)
		}
		c.form = next
	}
}

// normalizeValues gives the image four channels, finite ones if it is color, and unscaled ones if it holds integers.
func (c *colorState) normalizeValues(g *Graph) {
	format := g.Format(c.image)
	if !c.isData() && (c.needsSanitize || c.gainStops > maxGainStops) {
		sanitize := builtin.SanitizeFloat
		if c.needsSanitize && format.Element != cudart.Float32 {
			sanitize = builtin.Sanitize
		}
		c.apply(g, sanitize, noArgs)
	}
	if c.needsSanitize || c.gainStops > maxGainStops {
		c.needsSanitize, c.gainStops = false, 0
	}
	if c.maxCode != 0 {
		c.apply(g, builtin.Denormalize, builtin.CodeArgs{Factor: c.maxCode})
		c.maxCode = 0
	}
	switch format.Channels {
	case 1:
		c.apply(g, builtin.Gray, noArgs)
	case 2:
		c.apply(g, builtin.Opaque, noArgs)
	}
}

// applyTransfer decodes or encodes the image.
func (c *colorState) applyTransfer(g *Graph, decode bool) {
	switch t := c.transfer; {
	case t.Encoding == pixel.Gamma:
		exponent, _ := t.Coefficients(!decode)
		c.apply(g, builtin.PowerCurve, builtin.PowerArgs{Exponent: exponent})
	case t.Encoding == pixel.HLG:
		f, args := builtin.EncodeHLG, builtin.HLGArgs{Weights: colormath.LuminanceWeights(c.primaries)}
		if args.Exponent, args.Gain = t.Coefficients(!decode); decode {
			f = builtin.DecodeHLG
		}
		c.apply(g, f, args)
	case t.Encoding == pixel.PQ && decode:
		c.apply(g, builtin.DecodePQ, noArgs)
	case t.Encoding == pixel.PQ:
		c.apply(g, builtin.EncodePQ, noArgs)
	case decode:
		c.apply(g, builtin.DecodeSRGB, noArgs)
	default:
		c.apply(g, builtin.EncodeSRGB, noArgs)
	}
}
