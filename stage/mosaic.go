package stage

import (
	"cmp"
	"image"
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
)

// maxMosaicSide is the maximum number of columns, and of rows: a kernel draws that many images.
const maxMosaicSide = kernels.MaxInputs

// Mosaic arranges images in a grid, by rows from the top left: the current image, if there is one, and then Inputs.
// One of the frame's extra images has the color of Frame.Color if it has that format, and otherwise its format's default.
type Mosaic struct {
	Base
	Inputs  []string      `help:"named images, or the frame's extra images; at most 8 rows of 8"`
	Columns int           `range:"0,8" help:"0 gives a nearly square grid"`
	Width   int           `range:"0,32768" help:"of the output; 0 gives cells the first image's width, or its aspect ratio"`
	Height  int           `range:"0,32768" help:"of the output; 0 gives cells the first image's height, or its aspect ratio"`
	Gap     int           `range:"0,4096" help:"between cells, in pixels"`
	Fit     Fit           `default:"contain" help:"how an image fills a cell of another aspect ratio"`
	Filter  Interpolation `help:"the interpolation, which widens where an image shrinks"`
	Color   [4]float32    `range:"-1e9,1e9" help:"of the background: linear RGB and alpha"`
}

// mosaicCell is a window of an image, and the rectangle of the output that shows it.
type mosaicCell struct {
	source         Resource
	window, target image.Rectangle
}

var mosaicFilters = [...]Filter{InterpolateLinear: Bilinear, InterpolateNearest: Nearest, InterpolateCubic: Cubic}

func (m *Mosaic) check() error {
	if len(m.Inputs) == 0 {
		return invalidf("Inputs is empty: expected names of images, as in mosaic(inputs=[left, right])")
	}
	return nil
}

// Declare implements [Stage].
func (m *Mosaic) Declare(g *Graph) {
	if g.Redirect(m) {
		return
	}
	count := len(m.Inputs) + int(toFlag(g.color.image.id != 0))
	columnCount := cmp.Or(m.Columns, min(int(math.Ceil(math.Sqrt(float64(count)))), maxMosaicSide))
	rowCount := (count + columnCount - 1) / columnCount
	if rowCount > maxMosaicSide {
		g.Fail(invalidf("%d images in %d Columns take %d rows, and the limit is %d", count, columnCount, rowCount, maxMosaicSide))
		return
	}
	var storage [maxMosaicSide * maxMosaicSide]mosaicCell
	cells := storage[:count]
	if m.gatherSources(g, cells); g.err != nil {
		return
	}

	// Each cell and the gap after it share the output and one more gap.
	grid, gap := image.Pt(columnCount, rowCount), m.Gap
	findCellSide := func(side, count int) int { return min(side, max((side+gap)/count-gap, 1)) }
	cellSize := completeSize(cells[0].source.getSize(), findCellSide(m.Width, grid.X), findCellSide(m.Height, grid.Y))
	size := image.Pt(cmp.Or(m.Width, grid.X*(cellSize.X+gap)-gap), cmp.Or(m.Height, grid.Y*(cellSize.Y+gap)-gap))
	findCorner := func(column, row int) image.Point {
		return image.Pt(column*(size.X+gap)/grid.X, row*(size.Y+gap)/grid.Y)
	}
	for i := range cells {
		cell, column, row := &cells[i], i%grid.X, i/grid.X
		bounds := image.Rectangle{findCorner(column, row), findCorner(column+1, row+1).Sub(image.Pt(gap, gap))}
		if bounds.Empty() {
			g.Fail(invalidf("%d columns and %d rows with a Gap of %d do not fit in %d×%d", grid.X, grid.Y, gap, size.X, size.Y))
			return
		}
		cell.window, cell.target = m.Fit.arrange(cell.source.getSize(), bounds.Size())
		cell.target = cell.target.Add(bounds.Min)
		if cell.window.Size() != cell.target.Size() {
			cell.source = g.scaleWindow(cell.source, cell.window, cell.target.Size(), mosaicFilters[m.Filter], false)
			cell.window = image.Rectangle{Max: cell.target.Size()}
		}
	}

	if count > maxMosaicSide { // each row takes a pass, and becomes one cell
		for row := range rowCount {
			strip := image.Rectangle{findCorner(0, row), findCorner(grid.X, row+1).Sub(image.Pt(gap, gap))}
			cells[row] = mosaicCell{m.draw(g, cells[row*grid.X:min((row+1)*grid.X, count)], strip), strip.Sub(strip.Min), strip}
		}
		cells = cells[:rowCount]
	}
	g.setMovedColor("mosaic", m.draw(g, cells, image.Rectangle{Max: size}))
}

// gatherSources converts each cell's image to Linear, and makes the current image's state that of their mosaic.
func (m *Mosaic) gatherSources(g *Graph, cells []mosaicCell) {
	var result colorState
	var ignoresAlpha [maxMosaicSide * maxMosaicSide]bool
	for i := range cells {
		state, name := g.color, ""
		if index := i - (len(cells) - len(m.Inputs)); index >= 0 {
			var found bool
			name = m.Inputs[index]
			if state, found = g.findNamedColor(name); !found {
				state = g.describeExtra(name)
			}
		}
		state.convertTo(g, Linear)
		if cells[i].source, ignoresAlpha[i] = state.image, state.alpha == pixel.Ignored; i == 0 {
			result = state
		}
		if g.err == nil && state.isData() != result.isData() {
			g.Fail(invalidf("of the first image and %q, one is data and the other is color: apply colormap to the data", name))
		}
		if result.alpha == pixel.Ignored {
			result.alpha, result.form = state.alpha, state.form
		}
		if state.peak > result.peak {
			result.peak, result.pqSource = state.peak, state.pqSource
		}
		result.channels, result.gainStops = max(result.channels, state.channels), max(result.gainStops, state.gainStops)
		result.isFromFloat = result.isFromFloat || state.isFromFloat
	}
	for i := range cells {
		if ignoresAlpha[i] && result.alpha != pixel.Ignored {
			cells[i].source = g.Map(builtin.Opaque, noArgs, cells[i].source)
		}
	}
	g.color, g.ended = result, false
}

func (g *Graph) describeExtra(name string) colorState {
	extra, color := g.Input(name), g.rec.Color
	if g.findName(name) != nil { // a named image that has no color
		color = pixel.Color{Encoding: pixel.Data}
	} else if g.Format(extra) != g.colorInput.Format {
		color = pixel.Color{Alpha: color.Alpha}
	}
	return g.newColorState(extra, color)
}

// draw returns a rectangle of the mosaic. Each cell's window has the size of its target.
func (m *Mosaic) draw(g *Graph, cells []mosaicCell, bounds image.Rectangle) Resource {
	args := builtin.MosaicArgs{Count: int32(len(cells)), Fill: g.convertFill(m.Color, Linear)}
	var reads [maxMosaicSide]Resource
	for i := range reads {
		cell := cells[min(i, len(cells)-1)]
		target := cell.target.Sub(bounds.Min)
		reads[i] = cell.source
		*(*[4]int32)(args.Targets[4*i:]) = toInt32s(target.Min.X, target.Min.Y, target.Dx(), target.Dy())
		window := describeWindow(cell.window, cell.source)
		copy(args.Origins[2*i:], window[:2])
	}
	out := g.NewImage(bounds.Dx(), bounds.Dy(), cudart.Format{})
	g.Launch(builtin.Mosaic, args, Pass{Reads: reads[:], Writes: []Resource{out}})
	return out
}
