package colormath

import (
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// EETFFit approximates the curve of ITU-R BT.2390 in stops, which are log2 of linear values.
// With t = stops·Scale + Offset clamped between 0 and 1, the gain is min(t²·Polynomial(t), Target - stops).
type EETFFit struct {
	Scale, Offset float32
	Polynomial    [5]float32 // constant term first
	Target        float32
}

// decodePQToStops returns log2 of the linear value of a positive PQ value.
func decodePQToStops(code float64) float64 {
	root := math.Pow(code, 32.0/2523)
	return math.Log2((4096*root-3424)/(32*(2413-2392*root)))*16384/2610 + math.Log2(pixel.MaxPeak/float64(pixel.ReferenceWhite))
}

// FitEETF returns the curve from the content's peak to a target of at least MinDisplayPeak, both in cd/m².
func FitEETF(peak, target float32) EETFFit {
	peakCode, targetCode := float64(EncodePQ(peak)), float64(EncodePQ(target))
	fit, width := EETFFit{Target: float32(decodePQToStops(targetCode))}, 1.5*(peakCode-targetCode)
	if width < 1e-4 { // the curve only clips
		return fit
	}
	knee := decodePQToStops(peakCode - width)
	scale := 1 / (decodePQToStops(peakCode) - knee)

	// Newton interpolation at fractions of the PQ range. The last node maps the peak exactly to the target.
	var nodes, differences [len(fit.Polynomial)]float64
	for i, fraction := range [...]float64{0.2, 0.45, 0.7, 0.9, 1} {
		u := 1 - fraction // the standard's Hermite spline is targetCode - width·u³/3
		stops := decodePQToStops(peakCode - width*u)
		nodes[i] = (stops - knee) * scale
		differences[i] = (decodePQToStops(targetCode-width*u*u*u/3) - stops) / (nodes[i] * nodes[i])
		for j := range i {
			differences[i] = (differences[i] - differences[j]) / (nodes[i] - nodes[j])
		}
	}
	var polynomial [len(nodes)]float64
	for i := len(nodes) - 1; i >= 0; i-- { // multiplies by t - nodes[i], and adds differences[i]
		lower := differences[i]
		for j, coefficient := range polynomial {
			polynomial[j], lower = lower-nodes[i]*coefficient, coefficient
		}
	}
	for i, coefficient := range polynomial {
		fit.Polynomial[i] = float32(coefficient)
	}
	fit.Scale, fit.Offset = float32(scale), float32(-knee*scale)
	return fit
}
