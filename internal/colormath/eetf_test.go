package colormath_test

import (
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/colormath"
)

func TestFitEETF_MatchesHermiteSpline(t *testing.T) {
	const tolerance = 0.05 / 1023 // in PQ values
	encode := func(luminance float64) float64 { return float64(colormath.EncodePQ(float32(luminance))) }
	for _, target := range []float64{colormath.MinDisplayPeak, 203, 600, 1000, 4000, 10000} {
		for _, peak := range []float64{203.01, 204, 400, 1000, 1001, 4000, 10000} {
			fit, peakCode, targetCode := colormath.FitEETF(float32(peak), float32(target)), encode(peak), encode(target)
			knee, largestError := 1.5*targetCode-0.5*peakCode, 0.0
			for stops := -8.0; stops < 8; stops += 0.05 {
				code := encode(pixel.ReferenceWhite * math.Exp2(stops))
				expected := min(code, targetCode)
				if s := (code - knee) / (peakCode - knee); peak > target && s > 0 && s < 1 {
					expected = (2*s*s*s-3*s*s+1)*knee + (s*s*s-2*s*s+s)*(peakCode-knee) + (3*s*s-2*s*s*s)*targetCode
				}
				x, p := min(max(float32(stops)*fit.Scale+fit.Offset, 0), 1), fit.Polynomial
				result := min(stops+float64(x*x*(p[0]+x*(p[1]+x*(p[2]+x*(p[3]+x*p[4]))))), float64(fit.Target))
				largestError = max(largestError, math.Abs(encode(pixel.ReferenceWhite*math.Exp2(result))-expected))
			}
			if !(largestError <= tolerance) {
				t.Errorf("peak %v, target %v: the error is %g, expected at most %g", peak, target, largestError, tolerance)
			}
		}
	}
}
