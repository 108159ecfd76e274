package reference

import (
	"cmp"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/cube"
)

func applyStops(p Image, stops float64) Image {
	gain := math.Exp2(stops)
	return p.Map(func(c Pixel) Pixel { return c.Scale(gain) })
}

// MeteredStops is the target exposure of an AutoExposure, from every pixel's exact luminance. A black image gives 0.
func MeteredStops(p Image, s *stage.AutoExposure) float64 {
	var luminances []float64
	var firstMoment, secondMoment float64
	for _, c := range p.Pixels {
		if l := min(c.Luminance(), 1<<16); l >= 0x1p-16 {
			luminances, firstMoment, secondMoment = append(luminances, l), firstMoment+l, secondMoment+l*l
		}
	}
	if len(luminances) == 0 {
		return 0
	}
	slices.Sort(luminances)
	fadeLevel, total := min(0x1p-7, secondMoment/firstMoment/16), 0.0
	weight := func(l float64) float64 { return min(l*l*l/(fadeLevel*fadeLevel*fadeLevel), 1) }
	for _, l := range luminances {
		total += weight(l)
	}
	first, last, below, sum := float64(s.Low)*total, (1-float64(s.High))*total, 0.0, 0.0
	for _, l := range luminances {
		sum += math.Log2(l) * max(min(below+weight(l), last)-max(below, first), 0)
		below += weight(l)
	}
	limit := float64(cmp.Or(s.Limit, 12))
	return min(max(math.Log2(0.18)+float64(s.Stops)-sum/(last-first), -limit), limit)
}

// grade applies its steps separately, in the order of the fields.
func grade(c Pixel, s *stage.Grade) Pixel {
	white := Pixel{float64(s.Temperature), -float64(s.Tint), -float64(s.Temperature)}.Scale(0.5).RGB(math.Exp2)
	for i := range 3 {
		c[i] *= white[i] / white.Luminance()
	}
	gray := c.Luminance()
	rotated := mgl64.QuatRotate(mgl64.DegToRad(float64(s.Hue)), mgl64.Vec3{1, 1, 1}.Normalize()).Rotate(mgl64.Vec3(c[:3]))
	copy(c[:], rotated[:])
	rotatedGray := c.Luminance()
	for i := range 3 {
		v := gray + (c[i]-rotatedGray)*(1+float64(s.Saturation))
		v += float64(s.Lift[i]) * (1 - v)
		v *= 1 + float64(s.Gain[i])
		contrasted := 0.18 * math.Pow(math.Abs(v)/0.18, 1+float64(s.Contrast))
		c[i] = math.Copysign(math.Pow(contrasted, 1/(1+float64(s.Gamma[i]))), v)
	}
	stops := math.Log2(max(c.Luminance(), 0) / 0.18)
	gains := toPixel(s.Midtones).Mix(toPixel(s.Shadows), smoothstep(-stops/3)).Mix(toPixel(s.Highlights), smoothstep(stops/3)).RGB(math.Exp2)
	for i := range 3 {
		c[i] *= gains[i]
	}
	linear, encoded := pixel.Color{Encoding: pixel.Linear}, pixel.Color{Encoding: pixel.SRGB}
	c = Convert(Flat(1, 1, c), linear, encoded).At(0, 0)
	for i, offsets := range [...][5]float32{s.RedCurve, s.GreenCurve, s.BlueCurve} {
		var points [5]float64
		for j := range points {
			points[j] = float64(j)/4 + float64(s.Curve[j]) + float64(offsets[j])
		}
		c[i] += interpolateMonotonically(points[:], 4*clamp01(c[i])) - clamp01(c[i])
	}
	return Convert(Flat(1, 1, c), encoded, linear).At(0, 0)
}

// interpolateMonotonically evaluates a cubic Hermite spline through points at integers. Each inner tangent is the harmonic mean
// of the secants beside it, or 0 at an extremum, and each outer one is the secant.
func interpolateMonotonically(points []float64, x float64) float64 {
	last := len(points) - 1
	tangent := func(i int) float64 {
		before, after := points[max(i, 1)]-points[max(i, 1)-1], points[min(i+1, last)]-points[min(i+1, last)-1]
		if before*after <= 0 {
			return 0
		}
		return 2 / (1/before + 1/after)
	}
	i := min(int(x), last-1)
	t := x - float64(i)
	return points[i] + (points[i+1]-points[i])*smoothstep(t) + t*(1-t)*((1-t)*tangent(i)-t*tangent(i+1))
}

func matrix(c Pixel, s *stage.Matrix) Pixel {
	out := Pixel{3: c[3]}
	for i, weight := range s.Rows {
		out[i/3] += float64(weight) * c[i%3]
	}
	return out.Plus(toPixel(s.Offset), 1)
}

func vignette(p Image, s *stage.Vignette) Image {
	width, height, start := float64(p.Width), float64(p.Height), float64(s.Radius)
	return p.generate(func(x, y int) Pixel {
		r := math.Hypot(float64(2*x+1)-width, float64(2*y+1)-height) / math.Hypot(width, height)
		fade := float64(s.Strength) * smoothstep((r*r-start*start)/(1-start*start))
		return p.At(x, y).Scale(1-fade).Plus(toPixel(s.Color), fade)
	})
}

func toPixel(v [3]float32) Pixel { return Pixel{float64(v[0]), float64(v[1]), float64(v[2])} }

// locateEntry returns the index of the entry below v, and the fraction of the way to the next.
func locateEntry(v float64, low, high float32, size int) (int, float64) {
	at := clamp01((v-float64(low))/(float64(high)-float64(low))) * float64(size-1)
	below := min(int(at), size-2)
	return below, at - float64(below)
}

// lookUp follows the Cube LUT Specification 1.0: linear in a 1D table, and tetrahedral in a 3D one.
func lookUp(c Pixel, table *cube.Table) Pixel {
	if t := table.Shaper; t != nil {
		for i := range 3 {
			below, fraction := locateEntry(c[i], t.Min[i], t.Max[i], len(t.Values))
			c[i] = toPixel(t.Values[below]).Mix(toPixel(t.Values[below+1]), fraction)[i]
		}
	}
	t := table.Cube
	if t == nil {
		return c
	}
	var corner [3]int
	var fractions [3]float64
	for i := range 3 {
		corner[i], fractions[i] = locateEntry(c[i], t.Min[i], t.Max[i], t.Size)
	}
	entry := func() Pixel { return toPixel(t.Values[corner[0]+t.Size*(corner[1]+t.Size*corner[2])]) }
	axes := []int{0, 1, 2}
	slices.SortFunc(axes, func(a, b int) int { return cmp.Compare(fractions[b], fractions[a]) })
	out := entry()
	for _, axis := range axes { // along the tetrahedron's edges
		out = out.Plus(entry(), -fractions[axis])
		corner[axis]++
		out = out.Plus(entry(), fractions[axis])
	}
	out[3] = c[3]
	return out
}
