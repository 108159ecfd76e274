package pixel

import (
	"fmt"
	"math"
)

// Chromaticity is a point of the CIE 1931 xy diagram.
type Chromaticity struct{ X, Y float64 }

// Primaries are the chromaticities of red, green, blue and white. They are comparable, and the zero value is BT709.
type Primaries struct {
	// points is zero for BT709, so that each set of chromaticities has one representation.
	points [4]Chromaticity
}

var (
	d65         = Chromaticity{0.3127, 0.3290}
	acesWhite   = Chromaticity{0.32168, 0.33767}
	bt709Points = [4]Chromaticity{{0.64, 0.33}, {0.30, 0.60}, {0.15, 0.06}, d65}
)

// Standard primaries.
var (
	// BT709 are the primaries of HD video, of sRGB, and of the working space.
	BT709 Primaries
	// P3 is Display P3: the primaries of DCI-P3 with a D65 white.
	P3 = Primaries{[4]Chromaticity{{0.680, 0.320}, {0.265, 0.690}, {0.150, 0.060}, d65}}
	// BT2020 are the primaries of UHD and HDR video.
	BT2020 = Primaries{[4]Chromaticity{{0.708, 0.292}, {0.170, 0.797}, {0.131, 0.046}, d65}}
	// AP0 are the primaries of ACES2065-1.
	AP0 = Primaries{[4]Chromaticity{{0.7347, 0.2653}, {0, 1}, {0.0001, -0.0770}, acesWhite}}
	// AP1 are the primaries of ACEScg.
	AP1 = Primaries{[4]Chromaticity{{0.713, 0.293}, {0.165, 0.830}, {0.128, 0.044}, acesWhite}}
)

var standardPrimaries = [...]struct {
	name string
	Primaries
}{{"BT.709", BT709}, {"P3", P3}, {"BT.2020", BT2020}, {"AP0", AP0}, {"AP1", AP1}}

// NewPrimaries returns the primaries with the given chromaticities. Files round them, so coordinates that are all within
// 0.0005 of a standard set give that set. The error wraps cudart.ErrInvalid if they span no color space.
func NewPrimaries(red, green, blue, white Chromaticity) (Primaries, error) {
	p := Primaries{[4]Chromaticity{red, green, blue, white}}
	for _, standard := range standardPrimaries {
		var distance float64
		for i, point := range standard.resolvePoints() {
			distance = max(distance, math.Abs(point.X-p.points[i].X), math.Abs(point.Y-p.points[i].Y))
		}
		if distance <= 0.0005 {
			return standard.Primaries, nil
		}
	}
	const maxCoefficient = 1000 // beyond it, the primaries are collinear or white is on an edge
	valid := white.Y > 0
	for _, m := range [...]Matrix{p.MatrixTo(BT709), BT709.MatrixTo(p)} {
		for _, row := range m {
			valid = valid && math.Abs(row[0])+math.Abs(row[1])+math.Abs(row[2]) < maxCoefficient
		}
	}
	if !valid {
		return BT709, invalidf("the chromaticities of red %v, green %v, blue %v and white %v span no color space", red, green, blue, white)
	}
	return p, nil
}

func (p Primaries) resolvePoints() [4]Chromaticity {
	if p == (Primaries{}) {
		return bt709Points
	}
	return p.points
}

// Chromaticities is the inverse of [NewPrimaries].
func (p Primaries) Chromaticities() (red, green, blue, white Chromaticity) {
	points := p.resolvePoints()
	return points[0], points[1], points[2], points[3]
}

func (p Primaries) String() string {
	for _, standard := range standardPrimaries {
		if p == standard.Primaries {
			return standard.name
		}
	}
	return fmt.Sprint(p.points)
}

// MatrixToXYZ converts linear RGB to CIE XYZ, with Y = 1 for white. Its second row has the luminance weights.
func (p Primaries) MatrixToXYZ() (m Matrix) {
	points := p.resolvePoints()
	for column, c := range points[:3] {
		m[0][column], m[1][column], m[2][column] = c.X, c.Y, 1-c.X-c.Y
	}
	w := points[3]
	return m.multiply(newDiagonal(m.invert().Apply([3]float64{w.X / w.Y, 1, (1 - w.X - w.Y) / w.Y})))
}

// MatrixTo converts linear RGB from these primaries to others. White stays white, by the Bradford adaptation.
func (p Primaries) MatrixTo(target Primaries) Matrix {
	white := [3]float64{1, 1, 1}
	if p == target {
		return newDiagonal(white)
	}
	bradford := Matrix{{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}
	from, to := bradford.multiply(p.MatrixToXYZ()), bradford.multiply(target.MatrixToXYZ())
	a, b := from.Apply(white), to.Apply(white)
	return to.invert().multiply(newDiagonal([3]float64{b[0] / a[0], b[1] / a[1], b[2] / a[2]})).multiply(from)
}

// Matrix is a 3×3 matrix, indexed by row and then column.
type Matrix [3][3]float64

func newDiagonal(v [3]float64) Matrix { return Matrix{{0: v[0]}, {1: v[1]}, {2: v[2]}} }

// Apply multiplies the matrix by a column vector.
func (m Matrix) Apply(v [3]float64) (product [3]float64) {
	for i, row := range m {
		product[i] = row[0]*v[0] + row[1]*v[1] + row[2]*v[2]
	}
	return product
}

// Float32 returns the elements row by row, as kernels and shaders take them.
func (m Matrix) Float32() (elements [9]float32) {
	for i := range elements {
		elements[i] = float32(m[i/3][i%3])
	}
	return elements
}

func (m Matrix) multiply(n Matrix) (product Matrix) {
	for i, row := range m {
		for j := range 3 {
			product[i][j] = row[0]*n[0][j] + row[1]*n[1][j] + row[2]*n[2][j]
		}
	}
	return product
}

func (m Matrix) invert() (inverse Matrix) {
	cofactor := func(i, j int) float64 {
		return m[(i+1)%3][(j+1)%3]*m[(i+2)%3][(j+2)%3] - m[(i+1)%3][(j+2)%3]*m[(i+2)%3][(j+1)%3]
	}
	scale := 1 / (m[0][0]*cofactor(0, 0) + m[0][1]*cofactor(0, 1) + m[0][2]*cofactor(0, 2))
	for i := range 3 {
		for j := range 3 {
			inverse[j][i] = cofactor(i, j) * scale
		}
	}
	return inverse
}
