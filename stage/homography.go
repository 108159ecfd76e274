package stage

import (
	"image"
	"math"
)

// homography is a 3×3 matrix, by rows, on the pixel coordinates of an upright image: y counts down, and pixel i has its center at i.
type homography [9]float64

var identityMap = makeTranslation(0, 0)

func makeAffine(xx, xy, x, yx, yy, y float64) homography {
	return homography{xx, xy, x, yx, yy, y, 0, 0, 1}
}

func makeTranslation(x, y int) homography { return makeAffine(1, 0, float64(x), 0, 1, float64(y)) }

// makeHomography completes the first rows of a matrix with those of the identity.
func makeHomography(rows []float32) homography {
	h := identityMap
	for i, v := range rows[:min(len(rows), len(h))] {
		h[i] = float64(v)
	}
	return h
}

// multiply returns the map that applies first, and then h.
func (h homography) multiply(first homography) (product homography) {
	for i := range product {
		row, column := i/3*3, i%3
		product[i] = h[row]*first[column] + h[row+1]*first[3+column] + h[row+2]*first[6+column]
	}
	return product
}

// invert returns false if h is singular, to within the rounding of its entries.
func (h homography) invert() (inverse homography, ok bool) {
	entry := func(row, column int) float64 { return h[row%3*3+column%3] }
	for i := range inverse {
		row, column := i%3, i/3
		inverse[i] = entry(row+1, column+1)*entry(row+2, column+2) - entry(row+1, column+2)*entry(row+2, column+1)
	}
	determinant, magnitude := 0.0, 0.0
	for column := range 3 {
		determinant += h[column] * inverse[3*column]
		magnitude += math.Abs(h[column] * inverse[3*column])
	}
	for i := range inverse {
		inverse[i] /= determinant
	}
	return inverse, math.Abs(determinant) > 1e-7*magnitude
}

// mapPoint applies a map of whole pixels.
func (h homography) mapPoint(p image.Point) image.Point {
	x, y := float64(p.X), float64(p.Y)
	return image.Pt(int(h[0]*x+h[1]*y+h[2]), int(h[3]*x+h[4]*y+h[5]))
}

// mapRect applies a map of whole pixels to each pixel of r.
func (h homography) mapRect(r image.Rectangle) image.Rectangle {
	if r.Empty() {
		return image.Rectangle{}
	}
	one := image.Pt(1, 1)
	r = image.Rectangle{h.mapPoint(r.Min), h.mapPoint(r.Max.Sub(one))}.Canon()
	return image.Rectangle{r.Min, r.Max.Add(one)}
}

// isTranslation is for a map of whole pixels.
func (h homography) isTranslation() bool { return h[0] == 1 && h[4] == 1 }

// mayShrink reports whether a step of one pixel can become a longer one.
func (h homography) mayShrink() bool {
	largestSingularValue := (math.Hypot(h[0]+h[4], h[3]-h[1]) + math.Hypot(h[0]-h[4], h[3]+h[1])) / 2
	return h[6] != 0 || h[7] != 0 || largestSingularValue > (1+1e-6)*math.Abs(h[8])
}

// toFloat32 scales the matrix so that its last row, and so the kernel's divisor, stays within the range of a float32.
func (h homography) toFloat32() (entries [9]float32) {
	scale := max(math.Abs(h[6]), math.Abs(h[7]), math.Abs(h[8]))
	for i, v := range h {
		entries[i] = float32(v / scale)
	}
	return entries
}
