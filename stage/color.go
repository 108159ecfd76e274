package stage

import (
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Space is the form in which a stage takes its color. Each has the primaries of sRGB.
// Where alpha is ignored, it is never multiplied in or out. Data is not converted to any of them.
type Space uint8

const (
	// Linear is linear RGB multiplied by alpha, for filtering.
	Linear Space = iota
	// LinearStraight is linear RGB not multiplied by alpha, for curves.
	LinearStraight
	// Encoded is sRGB values, multiplied by alpha.
	Encoded
	// EncodedStraight is sRGB values not multiplied by alpha.
	EncodedStraight

	anyLinear    // for an effect that scales all three channels equally, which it can do in any primaries
	anyMonotonic // for an effect that only compares values, where alpha is ignored; else Linear
	anyForm      // for an effect that only moves pixels
)

// Choices implements [Chooser].
func (Space) Choices() []string {
	return []string{"linear", "linear_straight", "encoded", "encoded_straight"}
}

// maxGainStops is the gain beyond which a sanitized value, of at most 2^40, could overflow when a stage squares it.
const maxGainStops = 20

// recordGain notes that a stage multiplied the current image by at most gain.
func (g *Graph) recordGain(gain float64) {
	g.color.gainStops = max(g.color.gainStops+math.Log2(gain), 0)
}

// SetSource replaces the current image with one of any color, or with data. A one-channel image is gray.
// In color, NaN counts as 0, and an infinity as the largest finite value.
func (g *Graph) SetSource(image Resource, color pixel.Color) {
	g.color = g.newColorState(image, color)
	g.setColor(image)
	g.recordSpace(g.color)
	g.ended = false
}

// IsData reports whether the current image is data, which is never converted, clamped or replaced.
func (g *Graph) IsData() bool { return g.color.isData() }

// setColor is SetColor for values that are known to be finite.
func (g *Graph) setColor(image Resource) {
	if g.Format(image) == (cudart.Format{}) {
		g.Fail(invalidf("the resource set as the current image is a buffer, not an image"))
	}
	g.color.image, g.size = image, [2]int{image.Width, image.Height}
}

// Color is the current image, converted to a space.
func (g *Graph) Color(space Space) Resource {
	g.color.convertTo(g, space)
	g.recordRequest(space)
	return g.color.image
}

// settle stores the current image in memory, unless it is there already, so that nothing fuses across this point.
func (g *Graph) settle() {
	if n := len(g.rec.Nodes); n == 0 || g.color.image.id == 0 || g.rec.Nodes[n-1].Kind > framegraph.Kernel {
		return
	}
	g.color.image = g.Store(g.color.image, cudart.Format{})
}

// sharedColor is the current image as Linear RGBA32F, in memory that GL can access and that may be changed in place.
func (g *Graph) sharedColor() Resource {
	if g.rec.Resources[g.color.image.id].Role == framegraph.Shared {
		return g.color.image
	}
	return g.store(g.Color(Linear), cudart.RGBA32F, framegraph.Shared)
}
