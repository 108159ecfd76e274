package stage

import (
	"slices"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/colormath"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/stage/cube"
)

// LUT applies a lookup table: its 1D part linearly, then its 3D part tetrahedrally.
// HDR content whose peak exceeds the table's domain is tone mapped into it first.
type LUT struct {
	Base
	// Table must not change once it is in use. Set a new one instead.
	Table  *cube.Table
	File   string `help:"a .cube file"`
	Linear bool   `help:"the table takes and returns linear RGB, not sRGB-encoded values"`
}

// Load reads File into Table.
func (l *LUT) Load() error {
	if l.File == "" {
		return invalidf(`File is empty: expected a path, as in lut(file="look.cube")`)
	}
	table, err := cube.Load(l.File)
	if err == nil {
		l.Table = table
	}
	return err
}

func (l *LUT) check() error {
	if l.Table == nil || l.Table.Shaper == nil && l.Table.Cube == nil {
		return invalidf("Table is nil or empty: set Table, or set File and call Load")
	}
	if c := l.Table.Shaper; c != nil {
		if err := checkAxes("Table.Shaper", len(c.Values), cube.MaxCurveSize, c.Min, c.Max); err != nil {
			return err
		}
	}
	c := l.Table.Cube
	if c == nil {
		return nil
	}
	err := checkAxes("Table.Cube", c.Size, cube.MaxLatticeSize, c.Min, c.Max)
	if err == nil && len(c.Values) != c.Size*c.Size*c.Size {
		return invalidf("Table.Cube has %d values, expected %d for Size %d", len(c.Values), c.Size*c.Size*c.Size, c.Size)
	}
	return err
}

func checkAxes(name string, size, limit int, low, high [3]float32) error {
	if size < 2 || size > limit {
		return invalidf("the size of %s (%d) must be from 2 to %d", name, size, limit)
	}
	if low[0] < high[0] && low[1] < high[1] && low[2] < high[2] {
		return nil
	}
	return invalidf("%s.Min (%v) must be less than Max (%v) in every channel", name, low, high)
}

// Declare implements [Stage].
func (l *LUT) Declare(g *Graph) {
	if g.Redirect(l) {
		return
	}
	space := EncodedStraight
	if l.Linear {
		space = LinearStraight
	}
	inputPeak, outputPeak := l.getPeaks()
	if inputPeak < pixel.MaxPeak {
		g.color.fitPeak(g, pixel.BT709, inputPeak)
	}
	color := g.Color(space)
	if c := l.Table.Shaper; c != nil {
		table := g.Table("1D table", paddedEntries{&c.Values})
		color = g.Map(builtin.LUTCurve, makeTableArgs(c.Min, c.Max, len(c.Values)), color, table)
	}
	if c := l.Table.Cube; c != nil {
		table := g.Table("3D table", paddedEntries{&c.Values})
		color = g.Map(builtin.LUTLattice, makeTableArgs(c.Min, c.Max, c.Size), color, table)
	}
	g.SetColor(color)
	if outputPeak < min(g.color.peak, pixel.MaxPeak) {
		g.color.limitPeak(outputPeak)
	}
}

// getPeaks returns the luminances in cd/m² of the end of the table's domain and of its last entry. Each is at least SDR white.
func (l *LUT) getPeaks() (input, output float32) {
	var limits, last [3]float32
	if c := l.Table.Shaper; c != nil {
		limits, last = c.Max, c.Values[len(c.Values)-1]
	}
	if c := l.Table.Cube; c != nil {
		if last = c.Values[len(c.Values)-1]; l.Table.Shaper == nil {
			limits = c.Max
		}
	}
	toLuminance := func(value float32) float32 {
		if value = max(value, 1); !l.Linear {
			value = float32(colormath.DecodeSRGB(float64(value)))
		}
		return value * pixel.ReferenceWhite
	}
	return toLuminance(slices.Min(limits[:])), toLuminance(slices.Max(last[:]))
}

func makeTableArgs(low, high [3]float32, size int) builtin.TableArgs {
	args := builtin.TableArgs{Size: int32(size)}
	for i := range 3 {
		args.Scale[i] = float32(size-1) / (high[i] - low[i])
		args.Offset[i] = -low[i] * args.Scale[i]
	}
	return args
}

// paddedEntries is a table in which each entry has 16 bytes, which one load can read.
type paddedEntries struct{ entries *[][3]float32 }

// AppendTable implements [TableKey].
func (p paddedEntries) AppendTable(values []float32) []float32 {
	values = slices.Grow(values, 4*len(*p.entries))
	for _, entry := range *p.entries {
		values = append(values, entry[0], entry[1], entry[2], 0)
	}
	return values
}
