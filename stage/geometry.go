package stage

import (
	"image"
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// Border is the rule for the pixels outside an image.
type Border uint8

// The borders. The examples extend the row abcd to the left.
const (
	// BorderAuto is BorderConstant for the geometric stages, and BorderClamp for [Convolve].
	BorderAuto Border = iota
	// BorderConstant is the stage's Color.
	BorderConstant
	// BorderClamp is aaa|abcd.
	BorderClamp
	// BorderReflect is cba|abcd.
	BorderReflect
	// BorderMirror is dcb|abcd.
	BorderMirror
	// BorderWrap is bcd|abcd.
	BorderWrap
)

// Choices implements [Chooser].
func (Border) Choices() []string {
	return []string{"auto", "constant", "clamp", "reflect", "mirror", "wrap"}
}

// surround is what a geometric stage shows outside its input.
type surround struct {
	border Border
	color  [4]float32
}

func makeSurround(border Border, color [4]float32) surround {
	return surround{max(border, BorderConstant), color}
}

// convertFill returns a Color parameter as a texel of the current image, which is data or in the given linear space.
func (g *Graph) convertFill(c [4]float32, space Space) [4]float32 {
	switch {
	case g.IsData() && g.color.channels == 1:
		return [4]float32{c[0], c[0], c[0], 1}
	case g.IsData() && g.color.channels == 2:
		return [4]float32{c[0], c[1], 0, 1}
	case g.IsData():
		return c
	case g.color.alpha == pixel.Ignored:
		return [4]float32{c[0], c[1], c[2], 1}
	}
	alpha := min(max(c[3], 0), 1)
	if space == Linear {
		return [4]float32{c[0] * alpha, c[1] * alpha, c[2] * alpha, alpha}
	}
	return [4]float32{c[0], c[1], c[2], alpha}
}

// findMinAlpha is the lower bound of the current image's fourth channel after a filter.
func (g *Graph) findMinAlpha() float32 {
	if g.IsData() {
		return float32(math.Inf(-1))
	}
	return 0
}

// rearrangement moves whole pixels: any sequence of crops, flips, quarter turns and padding.
type rearrangement struct {
	size image.Point
	// content is the rectangle of the output that shows the input. It may extend beyond the output.
	content image.Rectangle
	toInput homography
	surround
}

func (r rearrangement) hasBorder() bool { return !(image.Rectangle{Max: r.size}).In(r.content) }

// compose returns r followed by next, or false if that takes two different borders.
func (r rearrangement) compose(next rearrangement) (rearrangement, bool) {
	toOutput, _ := next.toInput.invert()
	both := rearrangement{next.size, toOutput.mapRect(r.content), r.toInput.multiply(next.toInput), r.surround}
	if !next.hasBorder() {
		return both, true
	}
	both.content, both.surround = both.content.Intersect(next.content), next.surround
	return both, !r.hasBorder() || r.surround == next.surround && r.border == BorderConstant
}

// geometryState describes the last geometric pass. If its result is still the current image, the next geometric
// stage may declare one pass for both, from the same source. The planner then culls the first, unless it has another reader.
type geometryState struct {
	source, result colorState
	rearrangement  rearrangement
	resampling     resampling
	resamples      bool // which of the two applies
}

func (g *Graph) canComposeGeometry() bool {
	return g.color.image.id != 0 && g.color == g.geometry.result
}

// undoGeometry makes the source of the last geometric pass current, for a pass that includes it.
func (g *Graph) undoGeometry() {
	g.color, g.loaded = g.geometry.source, true
	g.color.movedBy = g.geometry.result.movedBy
}

// rearrange declares a stage that moves whole pixels. toInput maps the output's pixels to the current image's.
func (g *Graph) rearrange(name string, size image.Point, toInput homography, outside surround) {
	bounds := image.Rect(0, 0, g.size[0], g.size[1])
	if size == bounds.Max && toInput == identityMap {
		return
	}
	toOutput, _ := toInput.invert()
	r, last := rearrangement{size, toOutput.mapRect(bounds), toInput, outside}, g.geometry
	switch {
	case !g.canComposeGeometry():
	case !last.resamples:
		if both, ok := last.rearrangement.compose(r); ok {
			g.undoGeometry()
			r = both
		}
	case !r.hasBorder():
		g.undoGeometry()
		last.resampling.size, last.resampling.outer = size, last.resampling.outer.multiply(toInput)
		g.launchResampling(name, last.resampling)
		return
	}

	// Black is the same in every form of color, so only another fill needs a conversion.
	source, space := g.color, anyForm
	if r.hasBorder() && r.border == BorderConstant && [3]float32(r.color[:]) != [3]float32{} {
		space = LinearStraight
	}
	in, out, m := g.Color(space), g.NewImage(size.X, size.Y, cudart.Format{}), r.toInput
	origin := m.mapPoint(r.content.Min)
	g.Launch(builtin.Reorient, builtin.ReorientArgs{
		Content: toInt32s(r.content.Min.X, r.content.Min.Y, r.content.Dx(), r.content.Dy()),
		Origin:  [2]int32{int32(origin.X), int32(in.Height - 1 - origin.Y)}, Axes: [4]int32{int32(m[0]), int32(m[1]), int32(-m[3]), int32(-m[4])},
		Border: int32(max(r.border, BorderConstant)), Fill: g.convertFill(r.color, space),
	}, Pass{Reads: []Resource{in}, Writes: []Resource{out}})
	g.setMovedColor(name, out)
	g.geometry = geometryState{source: source, result: g.color, rearrangement: r}
}

// takeWindow undoes the last pass if it is a rearrangement with no border, for a stage that can read its source in its place.
// It returns the rectangle of the current image to read, and the map from the stage's input pixels to that rectangle's.
// If translationOnly is set, a flip or a turn stays a separate pass.
func (g *Graph) takeWindow(translationOnly bool) (window image.Rectangle, toWindow homography) {
	window, last := image.Rect(0, 0, g.size[0], g.size[1]), g.geometry.rearrangement
	if !g.canComposeGeometry() || g.geometry.resamples || last.hasBorder() || translationOnly && !last.toInput.isTranslation() {
		return window, identityMap
	}
	g.undoGeometry()
	window = last.toInput.mapRect(window)
	return window, makeTranslation(-window.Min.X, -window.Min.Y).multiply(last.toInput)
}

// describeWindow returns a rectangle of an upright image as a kernel's left column, top row, width and height.
func describeWindow(window image.Rectangle, in Resource) [4]int32 {
	return toInt32s(window.Min.X, in.Height-1-window.Min.Y, window.Dx(), window.Dy())
}

func toInt32s(a, b, c, d int) [4]int32 { return [4]int32{int32(a), int32(b), int32(c), int32(d)} }

// setMovedColor is setColor for an image whose pixels no longer line up with the frame's other inputs.
func (g *Graph) setMovedColor(effectName string, moved Resource) {
	g.setColor(moved)
	g.color.movedBy = effectName
}

// checkAligned fails if a geometric stage has moved the current image away from a frame's input.
func (g *Graph) checkAligned(inputName string) {
	if g.color.movedBy != "" {
		g.Fail(invalidf("input %q does not line up with the image after %s: put this stage before %[2]s", inputName, g.color.movedBy))
	}
}
