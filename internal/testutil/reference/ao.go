package reference

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

// Visibility is the ambient occlusion of Jimenez et al., "Practical Realtime Strategies for Accurate Indirect Occlusion", by
// dense numerical integration. The point has a unit normal, and view is the unit vector toward the camera. surfaceAt returns
// the visible surface along the camera ray through a point. Occluders fade out between 0.6 and 1 times the radius.
func Visibility(point, normal, view mgl64.Vec3, radius float64, surfaceAt func(mgl64.Vec3) mgl64.Vec3) float64 {
	const azimuthCount, stepCount, elevationCount = 64, 200, 400
	right := view.Cross(mgl64.Vec3{0, 1, 0}).Normalize()
	var visible, total float64
	for i := range azimuthCount {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + 0.5) / azimuthCount)
		tangent := right.Mul(cos).Add(view.Cross(right).Mul(sin))
		// Horizons are cosines of the angle from the view. The lowest is that of the point's own plane.
		lowest := -normal.Dot(tangent) / math.Hypot(normal.Dot(tangent), normal.Dot(view))
		horizon := lowest
		for step := 1.0; step <= stepCount; step++ {
			offset := surfaceAt(point.Add(tangent.Mul(radius * step / stepCount))).Sub(point)
			horizon = max(horizon, lowest+(offset.Normalize().Dot(view)-lowest)*clamp01(2.5*(1-offset.Len()/radius)))
		}
		for j := range elevationCount {
			sin, cos := math.Sincos(math.Pi * (float64(j) + 0.5) / elevationCount)
			weight := max(normal.Dot(view.Mul(cos).Add(tangent.Mul(sin))), 0) * sin
			if total += weight; cos > horizon {
				visible += weight
			}
		}
	}
	return visible / total
}
