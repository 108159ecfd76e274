package stage

import (
	"image"
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
)

// Filter is a resampling filter.
type Filter uint8

const (
	// Cubic is the Catmull-Rom spline.
	Cubic Filter = iota
	// Nearest takes the pixel under each center, or on a boundary the one to the right or below, and is not antialiased.
	Nearest
	// Bilinear is the tent filter.
	Bilinear
	// Lanczos has three lobes.
	Lanczos
	// Area weighs each pixel by how much of it is covered.
	Area

	// nearestFlipped is Nearest for the y axis, whose indexes run against the upright image's rows.
	nearestFlipped
)

// Choices implements [Chooser].
func (Filter) Choices() []string { return []string{"cubic", "nearest", "linear", "lanczos", "area"} }

// Resize changes the image's size. When it shrinks, the filter widens to match.
type Resize struct {
	Base
	Width  int        `range:"0,32768" help:"in pixels; 0 keeps the aspect ratio"`
	Height int        `range:"0,32768" help:"in pixels; 0 keeps the aspect ratio"`
	Filter Filter     `help:"the resampling filter"`
	Fit    Fit        `help:"how the image fills a size of another aspect ratio"`
	Color  [4]float32 `range:"-1e9,1e9" help:"of the bars of contain: linear RGB and alpha"`
}

func (r *Resize) check() error {
	if r.Width == 0 && r.Height == 0 {
		return invalidf("Width and Height are both 0: at least one must be positive")
	}
	return nil
}

// Declare implements [Stage].
func (r *Resize) Declare(g *Graph) {
	if g.Redirect(r) {
		return
	}
	from := image.Pt(g.Size())
	size, fit := completeSize(from, r.Width, r.Height), r.Fit
	if r.Width == 0 || r.Height == 0 {
		fit = Stretch
	}
	window, target := fit.arrange(from, size)
	g.rearrange("resize", window.Size(), makeTranslation(window.Min.X, window.Min.Y), surround{})
	if window.Size() != target.Size() {
		r.scale(g, target.Dx(), target.Dy())
	}
	g.rearrange("resize", size, makeTranslation(-target.Min.X, -target.Min.Y), makeSurround(BorderConstant, r.Color))
}

// scale resamples the current image. It reads through a preceding crop.
func (r *Resize) scale(g *Graph, width, height int) {
	window, _ := g.takeWindow(true)
	space := Linear
	if r.Filter == Nearest {
		space = anyMonotonic
	}
	if color := g.Color(space); g.err == nil {
		g.setColor(g.scaleWindow(color, window, image.Pt(width, height), r.Filter, !r.Filter.hasLobes()))
	}
}

// scaleWindow returns a window of color at another size. If averages is set, the texture unit may decode color's sRGB values.
func (g *Graph) scaleWindow(color Resource, window image.Rectangle, size image.Point, filter Filter, averages bool) Resource {
	width, height := size.X, size.Y
	out := g.NewImage(width, height, cudart.Format{})
	if g.err != nil {
		return out
	}
	fromWidth, fromHeight := window.Dx(), window.Dy()
	horizontal, vertical := axis{fromWidth, width, filter}, axis{fromHeight, height, filter}
	if filter == Nearest {
		vertical.filter = nearestFlipped
	}
	rows, columns := builtin.ResampleRows, builtin.ResampleColumns
	if g.IsData() {
		rows, columns = builtin.ResampleDataRows, builtin.ResampleDataColumns
	}
	first := builtin.ResampleArgs{Margins: toInt32s(window.Min.X, color.Height-window.Max.Y, color.Width-window.Max.X, window.Min.Y)}
	pass := Pass{Writes: []Resource{out}, averages: averages}
	taps := max(horizontal.taps(), vertical.taps(), 4)
	switch shrink, fitsTile := selectShrinkKernel(horizontal, taps); {
	case filter == Area && window == image.Rect(0, 0, 2*width, 2*height) && window.Max == color.getSize():
		pass.Reads = []Resource{color}
		g.Launch(builtin.Halve, noArgs, pass)
	case width >= fromWidth && height >= fromHeight && !g.IsData():
		pass.Reads = []Resource{color, horizontal.table(g, taps), vertical.table(g, taps)}
		kernel := enlargeKernels[taps/2]
		if 2*fromWidth <= width && 2*fromHeight <= height {
			kernel = magnifyKernels[taps/2]
		}
		g.Launch(kernel, builtin.EnlargeArgs{Margins: first.Margins}, pass)
	case width == fromWidth:
		vertical.resample(g, columns, color, out, first, averages)
	case height == fromHeight:
		horizontal.resample(g, rows, color, out, first, averages)
	case fitsTile && !g.IsData():
		first.Taps, pass.Reads = int32(taps), []Resource{color, horizontal.table(g, taps), vertical.table(g, taps)}
		g.Launch(shrink, first, pass)
	// Each axis takes a pass: columns first, unless that leaves a much larger image between the two.
	case fromWidth*height <= 2*width*fromHeight:
		intermediate := g.NewImage(fromWidth, height, filter.intermediateFormat())
		first.MinAlpha = -math.MaxFloat32
		vertical.resample(g, columns, color, intermediate, first, averages)
		horizontal.resample(g, rows, intermediate, out, builtin.ResampleArgs{}, averages)
	default:
		intermediate := g.NewImage(width, fromHeight, filter.intermediateFormat())
		first.MinAlpha = -math.MaxFloat32
		horizontal.resample(g, rows, color, intermediate, first, averages)
		vertical.resample(g, columns, intermediate, out, builtin.ResampleArgs{}, averages)
	}
	return out
}

// These have a kernel for each half window length. Those of magnifyKernels need at least twice the size on both axes.
var (
	enlargeKernels = [...]kernels.Typed[builtin.EnlargeArgs]{2: builtin.Enlarge4, builtin.Enlarge6, builtin.Enlarge8, builtin.Enlarge10}
	magnifyKernels = [...]kernels.Typed[builtin.EnlargeArgs]{2: builtin.Magnify4, builtin.Magnify6, builtin.Magnify8}
)

// selectShrinkKernel returns the one-pass kernel with the widest tile whose windows fit in its shared memory, if there is one.
func selectShrinkKernel(horizontal axis, taps int) (kernel kernels.Typed[builtin.ResampleArgs], ok bool) {
	const maxColumns, maxTaps = 127, 40
	fits := func(tileWidth int) bool {
		return taps <= maxTaps && int(float64(tileWidth-4)*horizontal.ratio())+2+taps <= maxColumns
	}
	switch {
	case fits(64):
		return builtin.Shrink64, true
	case fits(48):
		return builtin.Shrink48, true
	}
	return builtin.Shrink24, fits(24)
}

// hasLobes reports whether some weights are negative. Sums then cancel, which magnifies any rounding before them.
func (f Filter) hasLobes() bool { return f == Cubic || f == Lanczos }

func (f Filter) intermediateFormat() cudart.Format {
	if f.hasLobes() {
		return cudart.RGBA32F
	}
	return cudart.Format{}
}

// axis is a change of size along x or y.
type axis struct {
	from, to int
	filter   Filter
}

func (a axis) ratio() float64 { return float64(a.from) / float64(a.to) }

// support is the distance from an output's center, in input pixels, at which weights end.
func (a axis) support() float64 {
	switch {
	case a.filter == Nearest || a.filter == nearestFlipped || a.from == a.to:
		return 0.5
	case a.filter == Area:
		return (a.ratio() + 1) / 2
	}
	return [...]float64{Bilinear: 1, Cubic: 2, Lanczos: 3}[a.filter] * max(a.ratio(), 1)
}

// taps is the even number of inputs that any four neighboring outputs lie within.
func (a axis) taps() int {
	return (int(math.Ceil(float64(min(a.to, 4)-1)*a.ratio()+2*a.support())) + 1) &^ 1
}

// weight is that of an input whose center is d input pixels from the output's.
func (a axis) weight(d float64) float64 {
	d = math.Abs(d)
	x := d / max(a.ratio(), 1)
	switch {
	case d >= a.support(), a.filter == Lanczos && x > 0 && x == math.Floor(x):
		return 0
	case a.filter == Area:
		return min(a.support()-d, a.ratio(), 1)
	case a.filter == Bilinear || x == 0:
		return 1 - x
	case a.filter == Lanczos:
		return 3 * math.Sin(math.Pi*x) * math.Sin(math.Pi*x/3) / (math.Pi * math.Pi * x * x)
	case x < 1:
		return (1.5*x-2.5)*x*x + 1
	}
	return ((-0.5*x+2.5)*x-4)*x + 2
}

// findNearest returns the input under an output's center. On a boundary it is the one to the right or below, as in image tools.
func (a axis) findNearest(output int) int {
	if a.filter == nearestFlipped {
		return ((2*output+1)*a.from - 1) / (2 * a.to)
	}
	return (2*output + 1) * a.from / (2 * a.to)
}

// resample declares a pass along this axis alone. It sets the Taps of args.
func (a axis) resample(g *Graph, kernel kernels.Typed[builtin.ResampleArgs], in, out Resource, args builtin.ResampleArgs, averages bool) {
	args.Taps = int32(a.taps())
	g.Launch(kernel, args, Pass{
		Reads: []Resource{in, a.table(g, a.taps())}, Writes: []Resource{out}, averages: averages,
	})
}

func (a axis) table(g *Graph, taps int) Resource {
	return g.Table("resize weights", resizeTable{a, taps})
}

type resizeTable struct {
	axis axis
	taps int
}

// AppendTable lays the weights out as resize.cuh describes.
func (t resizeTable) AppendTable(values []float32) []float32 {
	a, taps := t.axis, t.taps
	values, table := appendZeros(values, (a.to+3)/4*4*(taps+1))
	center := func(output int) float64 { return float64((2*output+1)*a.from) / float64(2*a.to) }
	for output := range a.to {
		entry, start := table[output/4*4*(taps+1):], int(math.Floor(center(output&^3)-a.support()+0.5))
		if a.filter == Nearest || a.filter == nearestFlipped {
			start = a.findNearest(output &^ 3)
			entry[0], entry[4*(a.findNearest(output)-start+1)+output%4] = math.Float32frombits(uint32(start)), 1
			continue
		}
		entry[0] = math.Float32frombits(uint32(start))
		total := 0.0
		for tap := range taps {
			weight := a.weight(float64(start+tap) + 0.5 - center(output))
			entry[4*(tap+1)+output%4], total = float32(weight), total+weight
		}
		for tap := range taps {
			weight := &entry[4*(tap+1)+output%4]
			*weight = float32(float64(*weight) / total)
		}
	}
	return values
}
