package imagefile

import "math"

// ResolutionUnit is the length to which a [Resolution] refers, numbered as in JFIF.
type ResolutionUnit int

// With Unitless, a resolution gives only the pixel aspect ratio.
const (
	Unitless ResolutionUnit = iota
	PerInch
	PerCentimeter
)

const centimetersPerInch = 2.54

// Resolution is the pixel density along each axis of the upright image. The zero value is unspecified.
type Resolution struct {
	X, Y float64
	Unit ResolutionUnit
}

// newResolution returns the zero value for invalid arguments, and for square pixels with no unit.
func newResolution(x, y float64, unit ResolutionUnit) Resolution {
	if valid := min(x, y) > 0 && max(x, y) <= math.MaxUint32 && unit >= Unitless && unit <= PerCentimeter; !valid || unit == Unitless && x == y {
		return Resolution{}
	}
	return Resolution{x, y, unit}
}

// ResolutionForPixelAspect returns the resolution of pixels with the aspect ratio width:height.
// It is unspecified if they are square or either term is 0.
func ResolutionForPixelAspect(width, height int) Resolution {
	return newResolution(float64(height), float64(width), Unitless)
}

// PixelAspect returns a pixel's width divided by its height.
func (r Resolution) PixelAspect() float64 {
	if r == (Resolution{}) {
		return 1
	}
	return r.Y / r.X
}

// convertUnit expresses r in unit. A unitless r stays unitless.
func (r Resolution) convertUnit(unit ResolutionUnit) Resolution {
	switch {
	case r.Unit == PerInch && unit == PerCentimeter:
		return Resolution{r.X / centimetersPerInch, r.Y / centimetersPerInch, unit}
	case r.Unit == PerCentimeter && unit == PerInch:
		return Resolution{r.X * centimetersPerInch, r.Y * centimetersPerInch, unit}
	}
	return r
}

// roundDensities returns scale times X and Y as integers from 1 to limit. If r is unitless, only their ratio is kept.
func (r Resolution) roundDensities(scale float64, limit int) (x, y int) {
	if r.Unit == Unitless {
		y, x = approximateFraction(r.PixelAspect(), limit)
		return x, y
	}
	return roundPositive(r.X*scale, limit), roundPositive(r.Y*scale, limit)
}

func roundPositive(value float64, limit int) int {
	return int(min(max(math.Round(value), 1), float64(limit)))
}

// approximateFraction returns the simplest fraction within float32 precision of value, or else the closest that it tries.
// Both terms are from 1 to limit.
func approximateFraction(value float64, limit int) (numerator, denominator int) {
	const maxDenominator, tolerance = 10000, 1e-7
	smallestError := math.Inf(1)
	for d := 1; d <= maxDenominator && smallestError > tolerance*value; d++ {
		n := roundPositive(value*float64(d), limit)
		if e := math.Abs(float64(n)/float64(d) - value); e < smallestError {
			numerator, denominator, smallestError = n, d, e
		}
	}
	return numerator, denominator
}
