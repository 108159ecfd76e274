package stage

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// Interpolation is the filter of a stage that samples between pixels.
type Interpolation uint8

const (
	// InterpolateLinear is the tent filter.
	InterpolateLinear Interpolation = iota
	// InterpolateNearest takes one pixel, and is not antialiased. Halfway between two, it takes the one to the right or below.
	InterpolateNearest
	// InterpolateCubic is the Catmull-Rom spline.
	InterpolateCubic
)

// Choices implements [Chooser].
func (Interpolation) Choices() []string { return []string{"linear", "nearest", "cubic"} }

// resampling computes each output pixel by interpolation. A pixel's position in the input is outer of it; then,
// if there is a lens or a map of positions, that; and then inner.
type resampling struct {
	size         image.Point
	outer, inner homography
	hasLens      bool
	lens         [12]float32
	positions    Resource
	relative     bool

	window    image.Rectangle // of the source, which inner maps into
	filter    Interpolation
	antialias bool
	surround
}

// resample declares a resampling of the current image. A zero inner is the identity.
func (g *Graph) resample(name string, r resampling) {
	// A flip would reverse the ties of the nearest filter.
	window, toWindow := g.takeWindow(r.filter == InterpolateNearest)
	r.window, r.inner = window, toWindow.multiply(cmp.Or(r.inner, identityMap))
	g.launchResampling(name, r)
}

func (g *Graph) launchResampling(name string, r resampling) {
	source, space := g.color, Linear
	if r.filter == InterpolateNearest {
		space, r.antialias = LinearStraight, false
	}
	in, out := g.Color(space), g.NewImage(r.size.X, r.size.Y, cudart.Format{})
	plain, filtered, reads, outer := builtin.WarpPlain, builtin.WarpFiltered, []Resource{in, r.positions}, r.outer
	antialias := r.antialias
	if r.positions.id != 0 {
		plain, filtered = builtin.RemapPlain, builtin.RemapFiltered
	} else if reads = reads[:1]; !r.hasLens {
		outer = r.inner.multiply(outer)
		antialias = antialias && outer.mayShrink()
	}
	kernel := plain
	if antialias || r.filter == InterpolateCubic {
		kernel = filtered
	}
	g.Launch(kernel, builtin.WarpArgs{
		Outer: outer.toFloat32(), Inner: r.inner.toFloat32(), Lens: r.lens, HasLens: toFlag(r.hasLens), Relative: toFlag(r.relative),
		Antialias: toFlag(antialias), Interpolation: int32(r.filter), Window: describeWindow(r.window, in),
		Border: int32(r.border), Fill: g.convertFill(r.color, space), MinAlpha: g.findMinAlpha(),
	}, Pass{Reads: reads, Writes: []Resource{out}, averages: r.filter == InterpolateLinear})
	g.setMovedColor(name, out)
	g.geometry = geometryState{source: source, result: g.color, resampling: r, resamples: true}
}

// Warp applies an affine or perspective transform, as OpenCV's warpAffine and warpPerspective do.
// Where the image shrinks, the filter widens to match.
type Warp struct {
	Base
	Matrix  []float32     `help:"2×3 or 3×3, by rows: from input pixels to output pixels"`
	Inverse bool          `help:"the matrix maps output pixels to input pixels"`
	Width   int           `range:"0,32768" help:"of the output; 0 is the input's"`
	Height  int           `range:"0,32768" help:"of the output; 0 is the input's"`
	Filter  Interpolation `help:"the interpolation"`
	Aliased bool          `help:"the filter does not widen where the image shrinks, as in OpenCV"`
	Border  Border        `help:"what is outside the image; auto is constant"`
	Color   [4]float32    `range:"-1e9,1e9" help:"of a constant border: linear RGB and alpha"`
}

func (w *Warp) check() error {
	if len(w.Matrix) != 6 && len(w.Matrix) != 9 {
		return invalidf("Matrix has %d numbers, expected 6 (affine) or 9 (perspective)", len(w.Matrix))
	}
	if _, ok := makeHomography(w.Matrix).invert(); !ok {
		return invalidf("Matrix (%v) is singular", w.Matrix)
	}
	return nil
}

// Declare implements [Stage].
func (w *Warp) Declare(g *Graph) {
	if g.Redirect(w) {
		return
	}
	toInput := makeHomography(w.Matrix)
	if !w.Inverse {
		toInput, _ = toInput.invert()
	}
	g.resample("warp", resampling{
		size: image.Pt(cmp.Or(w.Width, g.size[0]), cmp.Or(w.Height, g.size[1])), outer: toInput,
		filter: w.Filter, antialias: !w.Aliased, surround: makeSurround(w.Border, w.Color),
	})
}

// Remap takes each output pixel from a position that a second image gives, as OpenCV's remap does. The output has that image's size.
type Remap struct {
	Base
	Map       string        `default:"map" help:"a named image or an input of the frame, with x and y in its first two channels"`
	Relative  bool          `help:"the map holds offsets from each pixel, as optical flow does"`
	Filter    Interpolation `help:"the interpolation"`
	Antialias bool          `help:"the filter widens where the image shrinks; the map must be smooth between its seams"`
	Border    Border        `help:"what is outside the image; auto is constant"`
	Color     [4]float32    `range:"-1e9,1e9" help:"of a constant border: linear RGB and alpha"`
}

// Declare implements [Stage].
func (r *Remap) Declare(g *Graph) {
	if g.Redirect(r) {
		return
	}
	name := cmp.Or(r.Map, "map")
	positions := g.findPositions(name)
	g.resample("remap", resampling{
		size: image.Pt(positions.Width, positions.Height), outer: identityMap, positions: positions, relative: r.Relative,
		filter: r.Filter, antialias: r.Antialias, surround: makeSurround(r.Border, r.Color),
	})
}

func (g *Graph) findPositions(name string) Resource {
	positions := g.Input(name)
	if format := g.Format(positions); g.err == nil && (format.Channels < 2 || !format.IsFloat()) {
		g.Fail(invalidf("Map (%q) is %v, expected two or four float channels", name, format))
	}
	return positions
}

// Undistort removes a lens's distortion, given OpenCV's calibration of the camera, in pixels of the current image.
type Undistort struct {
	Base
	FX           float32       `param:"fx" range:"0,1e9" help:"the focal length along x, in pixels"`
	FY           float32       `param:"fy" range:"0,1e9" help:"the focal length along y, in pixels"`
	CX           float32       `param:"cx" range:"-1e6,1e6" help:"the principal point's column"`
	CY           float32       `param:"cy" range:"-1e6,1e6" help:"the principal point's row, counted from the top"`
	Coefficients []float32     `help:"k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, τx, τy: the first 4, 5, 8, 12 or 14"`
	NewCamera    []float32     `help:"fx, fy, cx and cy of the output; by default the input's"`
	Rotation     []float32     `help:"a 3×3 rectification by rows, from stereo calibration; by default none"`
	Width        int           `range:"0,32768" help:"of the output; 0 is the input's"`
	Height       int           `range:"0,32768" help:"of the output; 0 is the input's"`
	Filter       Interpolation `help:"the interpolation"`
	Border       Border        `help:"what is outside the image; auto is constant"`
	Color        [4]float32    `range:"-1e9,1e9" help:"of a constant border: linear RGB and alpha"`
}

func (u *Undistort) check() error {
	switch {
	case u.FX == 0 || u.FY == 0:
		return invalidf("FX (%v) and FY (%v) must be positive", u.FX, u.FY)
	case !slices.Contains([]int{0, 4, 5, 8, 12, 14}, len(u.Coefficients)):
		return invalidf("Coefficients has %d numbers, expected 4, 5, 8, 12 or 14", len(u.Coefficients))
	case len(u.NewCamera) != 0 && (len(u.NewCamera) != 4 || min(u.NewCamera[0], u.NewCamera[1]) <= 0):
		return invalidf("NewCamera (%v) must be fx, fy, cx and cy, with positive fx and fy", u.NewCamera)
	}
	if _, ok := makeHomography(u.Rotation).invert(); !ok || len(u.Rotation) != 0 && len(u.Rotation) != 9 {
		return invalidf("Rotation (%v) must be an invertible 3×3 matrix", u.Rotation)
	}
	return nil
}

// Declare implements [Stage].
func (u *Undistort) Declare(g *Graph) {
	if g.Redirect(u) {
		return
	}
	camera := [4]float32{u.FX, u.FY, u.CX, u.CY}
	newCamera := camera
	copy(newCamera[:], u.NewCamera)
	var coefficients [14]float32
	copy(coefficients[:], u.Coefficients)
	toRay, _ := makeCameraMatrix(newCamera).multiply(makeHomography(u.Rotation)).invert()
	g.resample("undistort", resampling{
		size: image.Pt(cmp.Or(u.Width, g.size[0]), cmp.Or(u.Height, g.size[1])), outer: toRay, hasLens: true, lens: [12]float32(coefficients[:]),
		inner:  makeCameraMatrix(camera).multiply(makeSensorTilt(float64(coefficients[12]), float64(coefficients[13]))),
		filter: u.Filter, surround: makeSurround(u.Border, u.Color),
	})
}

func makeCameraMatrix(c [4]float32) homography {
	return makeAffine(float64(c[0]), 0, float64(c[2]), 0, float64(c[1]), float64(c[3]))
}

// makeSensorTilt projects onto a sensor that is turned about the x axis and then the y axis, by angles in radians.
func makeSensorTilt(xAngle, yAngle float64) homography {
	sinX, cosX := math.Sincos(xAngle)
	sinY, cosY := math.Sincos(yAngle)
	r := homography{cosY, 0, -sinY, 0, 1, 0, sinY, 0, cosY}.multiply(homography{1, 0, 0, 0, cosX, sinX, 0, -sinX, cosX})
	return makeAffine(r[8], 0, -r[2], 0, r[8], -r[5]).multiply(r)
}
