package reference

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

func transform(m mgl64.Mat3, c Pixel) Pixel {
	v := m.Mul3x1(mgl64.Vec3{c[0], c[1], c[2]})
	return Pixel{v[0], v[1], v[2], c[3]}
}

// neutral follows the equations of the Khronos PBR Neutral specification.
func neutral(c Pixel) Pixel {
	const f90, ks, kd = 0.04, 0.8 - 0.04, 0.15
	c, f := c.clampRGB(), f90
	if x := min(c[0], c[1], c[2]); x <= 2*f90 {
		f = x - x*x/(4*f90)
	}
	p := max(c[0], c[1], c[2]) - f
	if p <= ks {
		return c.RGB(func(v float64) float64 { return v - f })
	}
	pn := 1 - (1-ks)*(1-ks)/(p+1-2*ks)
	g := 1 / (kd*(p-pn) + 1)
	return c.RGB(func(v float64) float64 { return (v-f)*pn/p*g + pn*(1-g) })
}

var (
	agxInset = mgl64.Mat3FromRows(
		mgl64.Vec3{0.842479062253094, 0.0784335999999992, 0.0792237451477643},
		mgl64.Vec3{0.0423282422610123, 0.878468636469772, 0.0791661274605434},
		mgl64.Vec3{0.0423756549057051, 0.0784336, 0.879142973793104})
	agxOutset = agxInset.Inv()
)

// agx insets the primaries, and puts a sigmoid over the stops from 10 below middle gray to 6.5 above, for a 2.2 display.
func agx(c Pixel) Pixel {
	c = transform(agxInset, c).clampRGB().RGB(func(v float64) (y float64) {
		x, power := clamp01((math.Log2(v/0.18)+10)/16.5), 1.0
		for _, coefficient := range [...]float64{-0.00232, 0.1191, 0.4298, -6.868, 31.96, -40.14, 15.5} {
			y, power = y+coefficient*power, power*x
		}
		return y
	})
	return transform(agxOutset, c).RGB(func(v float64) float64 { return math.Pow(clamp01(v), 2.2) })
}

// aces is Stephen Hill's fit.
func aces(c Pixel) Pixel {
	in := mgl64.Mat3{0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777}
	out := mgl64.Mat3{1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602}
	return transform(out, transform(in, c).clampRGB().RGB(func(v float64) float64 {
		return (v*v + 0.0245786*v - 0.000090537) / (0.983729*v*v + 0.4329510*v + 0.238081)
	})).RGB(clamp01)
}

func reinhard(c Pixel) Pixel { return c.RGB(func(v float64) float64 { return 1 - 1/(1+max(v, 0)) }) }

// hable is the curve of "Uncharted 2: HDR Lighting".
func hable(c Pixel) Pixel {
	const shoulder, linear, angle, toe, numerator, denominator, white, bias = 0.15, 0.5, 0.1, 0.2, 0.02, 0.3, 11.2, 2
	curve := func(x float64) float64 {
		return (x*(shoulder*x+angle*linear)+toe*numerator)/(x*(shoulder*x+linear)+toe*denominator) - numerator/denominator
	}
	return c.clampRGB().RGB(func(v float64) float64 { return clamp01(curve(bias*v) / curve(white)) })
}
