// Package cube reads color lookup tables in the .cube format, in both Adobe's and DaVinci Resolve's dialect:
// a 1D table, a 3D table, or a 1D shaper followed by a 3D table.
// Resolve's LUT_IN_VIDEO_RANGE and LUT_OUT_VIDEO_RANGE are applied on loading, so a [Table] always maps full range to full range.
package cube

import (
	"fmt"
	"os"
)

// The size limits. A larger table is rejected before its rows are read.
const (
	MaxCurveSize   = 65536
	MaxLatticeSize = 256
)

// Table is a lookup table: color goes through Shaper, then through Cube. Either may be nil, but not both.
// It is safe for concurrent reads.
type Table struct {
	Title  string
	Shaper *Curve
	Cube   *Lattice
}

// Curve maps each channel independently. Values are spaced evenly from Min to Max.
// It is safe for concurrent reads.
type Curve struct {
	Min, Max [3]float32
	Values   [][3]float32
}

// Lattice maps a color through Size×Size×Size points, spaced evenly from Min to Max.
// The point (r, g, b) is Values[r+Size*(g+Size*b)]. It is safe for concurrent reads.
type Lattice struct {
	Min, Max [3]float32
	Size     int
	Values   [][3]float32
}

// Error is a syntax or validation error in a .cube file. It is immutable.
type Error struct {
	Line    int // 1-based
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// Load reads the .cube file at path. Its errors name the file.
func Load(path string) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	table, err := Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}
