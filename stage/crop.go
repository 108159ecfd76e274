package stage

import (
	"cmp"
	"image"
	"math"
)

// Crop keeps a rectangle of the image.
type Crop struct {
	Base
	X      int `range:"0,32767" help:"the left column"`
	Y      int `range:"0,32767" help:"the top row, counted from the top"`
	Width  int `range:"0,32768" help:"in pixels; 0 extends to the right edge"`
	Height int `range:"0,32768" help:"in pixels; 0 extends to the bottom edge"`
}

// Declare implements [Stage].
func (c *Crop) Declare(g *Graph) {
	if g.Redirect(c) {
		return
	}
	width, height := g.Size()
	size := image.Pt(cmp.Or(c.Width, width-c.X), cmp.Or(c.Height, height-c.Y))
	if min(size.X, size.Y) < 1 || c.X+size.X > width || c.Y+size.Y > height {
		g.Fail(invalidf("the rectangle (X %d, Y %d, Width %d, Height %d) must lie inside the image (%d×%d)", c.X, c.Y, c.Width, c.Height, width, height))
		return
	}
	g.rearrange("crop", size, makeTranslation(c.X, c.Y), surround{})
}

// Pad adds pixels around the image.
type Pad struct {
	Base
	Left   int        `range:"0,32767" help:"in pixels"`
	Top    int        `range:"0,32767" help:"in pixels"`
	Right  int        `range:"0,32767" help:"in pixels"`
	Bottom int        `range:"0,32767" help:"in pixels"`
	Border Border     `help:"what the new pixels show; auto is constant"`
	Color  [4]float32 `range:"-1e9,1e9" help:"of a constant border: linear RGB and alpha"`
}

// Declare implements [Stage].
func (p *Pad) Declare(g *Graph) {
	if g.Redirect(p) {
		return
	}
	width, height := g.Size()
	g.rearrange("pad", image.Pt(p.Left+width+p.Right, p.Top+height+p.Bottom), makeTranslation(-p.Left, -p.Top), makeSurround(p.Border, p.Color))
}

// Axis is the direction of a [Flip].
type Axis uint8

const (
	// Horizontal exchanges left and right.
	Horizontal Axis = iota
	// Vertical exchanges top and bottom.
	Vertical
)

// Choices implements [Chooser].
func (Axis) Choices() []string { return []string{"horizontal", "vertical"} }

// Flip mirrors the image.
type Flip struct {
	Base
	Axis Axis `help:"horizontal exchanges left and right"`
}

// Declare implements [Stage].
func (f *Flip) Declare(g *Graph) {
	if g.Redirect(f) {
		return
	}
	width, height := g.Size()
	toInput := makeAffine(-1, 0, float64(width-1), 0, 1, 0)
	if f.Axis == Vertical {
		toInput = makeAffine(1, 0, 0, 0, -1, float64(height-1))
	}
	g.rearrange("flip", image.Pt(width, height), toInput, surround{})
}

// Rotate turns the image counterclockwise about its center. The output grows to hold the corners.
// At a multiple of 90 degrees it moves whole pixels, and changes no value.
type Rotate struct {
	Base
	Degrees  float32       `range:"-1e6,1e6" default:"90" help:"counterclockwise"`
	KeepSize bool          `help:"the output has the input's size, and loses the corners"`
	Filter   Interpolation `help:"the interpolation"`
	Border   Border        `help:"what is outside the image; auto is constant"`
	Color    [4]float32    `range:"-1e9,1e9" help:"of a constant border: linear RGB and alpha"`
}

// Declare implements [Stage].
func (r *Rotate) Declare(g *Graph) {
	if g.Redirect(r) {
		return
	}
	sin, cos := math.Sincos(math.Mod(float64(r.Degrees), 360) * math.Pi / 180)
	isQuarterTurn := math.Mod(float64(r.Degrees), 90) == 0
	if isQuarterTurn {
		sin, cos = math.Round(sin), math.Round(cos)
	}
	width, height := float64(g.size[0]), float64(g.size[1])
	size := image.Pt(g.size[0], g.size[1])
	if !r.KeepSize {
		size = image.Pt(int(math.Abs(cos)*width+math.Abs(sin)*height+0.5), int(math.Abs(sin)*width+math.Abs(cos)*height+0.5))
	}
	x, y := float64(size.X-1)/2, float64(size.Y-1)/2
	toInput := makeAffine(cos, -sin, (width-1)/2-cos*x+sin*y, sin, cos, (height-1)/2-sin*x-cos*y)
	if isQuarterTurn && toInput[2] == math.Floor(toInput[2]) {
		g.rearrange("rotate", size, toInput, makeSurround(r.Border, r.Color))
		return
	}
	g.resample("rotate", resampling{size: size, outer: toInput, filter: r.Filter, surround: makeSurround(r.Border, r.Color)})
}
