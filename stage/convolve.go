package stage

import (
	"cmp"
	"hash/maphash"
	"image"
	"math"
	"unsafe"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
)

// MaxWeights is the maximum length of [Convolve.Weights].
const MaxWeights = 4096

// Convolve is the correlation with a matrix of weights, as SciPy's correlate and OpenCV's filter2D are: the matrix is not flipped.
// Its anchor is at column Width/2 and row height/2, rounded down.
type Convolve struct {
	Base
	Width     int        `range:"0,4096" help:"the matrix's number of columns; 0 means that it is square"`
	Weights   []float32  `range:"-1e6,1e6" help:"the matrix by rows, the top row first; at most 4096 numbers"`
	Normalize bool       `help:"divides the weights by their sum"`
	Offset    float32    `range:"-1e9,1e9" help:"is added to the result"`
	Border    Border     `help:"what is outside the image; auto is clamp"`
	Color     [4]float32 `range:"-1e9,1e9" help:"of a constant border: linear RGB and alpha"`
}

// squareCorrelations has a kernel for each radius of a matrix that fits in the arguments.
var squareCorrelations = [...]kernels.Typed[builtin.CorrelateArgs]{1: builtin.Correlate3, builtin.Correlate5, builtin.Correlate7}

func (c *Convolve) findWidth() int { return cmp.Or(c.Width, int(math.Sqrt(float64(len(c.Weights))))) }

// sumWeights returns the sum of the weights, and that of their magnitudes.
func (c *Convolve) sumWeights() (sum, magnitude float64) {
	for _, w := range c.Weights {
		sum, magnitude = sum+float64(w), magnitude+math.Abs(float64(w))
	}
	return sum, magnitude
}

func (c *Convolve) check() error {
	switch count, width := len(c.Weights), c.findWidth(); {
	case count == 0 || count > MaxWeights:
		return invalidf("Weights has %d numbers, expected 1 to %d", count, MaxWeights)
	case c.Width == 0 && width*width != count:
		return invalidf("Weights has %d numbers, which is not a square: set Width", count)
	case count%width != 0:
		return invalidf("Weights has %d numbers, which is not a multiple of Width (%d)", count, width)
	}
	if sum, magnitude := c.sumWeights(); c.Normalize && math.Abs(sum) <= 1e-6*magnitude {
		return invalidf("Normalize is set, but the sum of Weights is %.3g", sum)
	}
	return nil
}

// Declare implements [Stage].
func (c *Convolve) Declare(g *Graph) {
	if g.Redirect(c) {
		return
	}
	in, width := g.Color(Linear), c.findWidth()
	height, divisor := len(c.Weights)/width, 1.0
	sum, magnitude := c.sumWeights()
	if c.Normalize {
		divisor = sum
	}
	args := builtin.CorrelateArgs{
		Width: int32(width), Height: int32(height), Border: int32(cmp.Or(c.Border, BorderClamp)), Fill: g.convertFill(c.Color, Linear),
		Offset: c.Offset, MinAlpha: g.findMinAlpha(),
		// A derivative or a gain would leave an opaque image transparent, or more than opaque.
		KeepsAlpha: toFlag(math.Abs(sum/divisor-1) > 1e-3),
	}
	if g.IsData() {
		args.KeepsAlpha, args.AlphaOffset = toFlag(g.color.channels < 4), c.Offset
	}
	out := g.NewImage(in.Width, in.Height, cudart.Format{})
	if radius := max(width/2, height/2, 1); radius < len(squareCorrelations) {
		c.centerWeights(args.Weights[:], image.Pt(2*radius+1, 2*radius+1), divisor)
		g.Launch(squareCorrelations[radius], args, Pass{Reads: []Resource{in}, Writes: []Resource{out}})
	} else {
		// A tiled kernel visits every element of its square, so it is faster only for a matrix that fills enough of that.
		kernel, size := builtin.CorrelateTable, image.Pt(width, height)
		switch {
		case radius <= 4 && min(width, height) >= 2:
			kernel, size = builtin.Correlate9, image.Pt(9, 9)
		case radius <= 6 && min(width, height) >= 3:
			kernel, size = builtin.Correlate13, image.Pt(13, 13)
		}
		digest := maphash.Bytes(weightsSeed, unsafe.Slice((*byte)(unsafe.Pointer(&c.Weights[0])), 4*len(c.Weights)))
		g.Launch(kernel, args, Pass{Reads: []Resource{in, g.Table("weights", weightTable{c, digest, divisor, width, size})}, Writes: []Resource{out}})
	}
	g.setColor(out)
	g.recordGain(max(magnitude/math.Abs(divisor), 1))
}

// centerWeights writes the weights over divisor into a matrix of the given size, so that the two anchors coincide.
func (c *Convolve) centerWeights(matrix []float32, size image.Point, divisor float64) {
	width := c.findWidth()
	corner := size.Div(2).Sub(image.Pt(width, len(c.Weights)/width).Div(2))
	for i, w := range c.Weights {
		matrix[(corner.Y+i/width)*size.X+corner.X+i%width] = float32(float64(w) / divisor)
	}
}

// weightTable is the key of a matrix that is too large for the arguments. The digest changes with the weights, which may be edited in place.
type weightTable struct {
	stage   *Convolve
	digest  uint64
	divisor float64
	width   int         // of the matrix
	size    image.Point // of the table
}

var weightsSeed = maphash.MakeSeed()

func (t weightTable) AppendTable(values []float32) []float32 {
	values, table := appendZeros(values, t.size.X*t.size.Y)
	t.stage.centerWeights(table, t.size, t.divisor)
	return values
}
