package stage

import "image"

// Fit is how an image fills a rectangle of another aspect ratio. It is centered.
type Fit uint8

const (
	// Stretch scales each axis by itself.
	Stretch Fit = iota
	// Contain shows the whole image, with bars on two sides.
	Contain
	// Cover fills the rectangle, and crops two sides of the image.
	Cover
)

// Choices implements [Chooser].
func (Fit) Choices() []string { return []string{"stretch", "contain", "cover"} }

// arrange returns the window of an image of size from that is shown, and its rectangle in an output of size to.
func (f Fit) arrange(from, to image.Point) (window, target image.Rectangle) {
	switch f {
	case Contain:
		return image.Rectangle{Max: from}, inscribe(from, to)
	case Cover:
		return inscribe(to, from), image.Rectangle{Max: to}
	}
	return image.Rectangle{Max: from}, image.Rectangle{Max: to}
}

// inscribe returns the largest rectangle with the aspect ratio of shape, to the nearest pixel, in the center of bounds.
// An odd pixel that is left over goes to the right or the bottom.
func inscribe(shape, bounds image.Point) image.Rectangle {
	size := completeSize(shape, bounds.X, 0)
	if shape.Y*bounds.X > bounds.Y*shape.X {
		size = completeSize(shape, 0, bounds.Y)
	}
	return image.Rectangle{Max: size}.Add(bounds.Sub(size).Div(2))
}

// completeSize replaces a width or height of 0 with the one that gives the aspect ratio of shape. If both are 0, it returns shape.
func completeSize(shape image.Point, width, height int) image.Point {
	scale := func(side, numerator, denominator int) int {
		return max(1, (2*side*numerator+denominator)/max(2*denominator, 1))
	}
	switch {
	case width == 0 && height == 0:
		return shape
	case width == 0:
		width = scale(height, shape.X, shape.Y)
	case height == 0:
		height = scale(width, shape.Y, shape.X)
	}
	return image.Pt(width, height)
}

func (r Resource) getSize() image.Point { return image.Pt(r.Width, r.Height) }
