package reference

import (
	"cmp"
	"math"
	"slices"

	"github.com/glcuda/glcuda/stage"
)

// separable applies a filter of rows along both axes.
func separable(p Image, rows func(Image) Image) Image {
	return rows(rows(p).transposed()).transposed()
}

// convolve takes the mean over a square, with the product of a weight for each axis.
func convolve(p Image, radius int, weight func(d float64) float64) Image {
	weights, total := make([]float64, 2*radius+1), 0.0
	for i := range weights {
		weights[i] = weight(float64(i - radius))
		total += weights[i]
	}
	return separable(p, func(p Image) Image {
		return p.generate(func(x, y int) Pixel {
			var r, g, b, a float64
			row := p.Pixels[y*p.Width:][:p.Width]
			for i, w := range weights {
				c := &row[min(max(x+i-radius, 0), len(row)-1)]
				r, g, b, a = r+w*c[0], g+w*c[1], b+w*c[2], a+w*c[3]
			}
			return Pixel{r, g, b, a}.Times(1 / total)
		})
	})
}

func gaussian(distance, sigma float64) float64 {
	return math.Exp(-distance * distance / (2 * sigma * sigma))
}

func blur(p Image, s *stage.Blur) Image {
	sigma := float64(s.Sigma)
	if sigma == 0 {
		return p
	}
	radius := 3 * sigma
	if sigma >= 7.5 {
		radius = 4.5 * sigma
	}
	return convolve(p, cmp.Or(s.Radius, int(math.Ceil(radius))), func(d float64) float64 { return gaussian(d, sigma) })
}

// bilateral follows Tomasi and Manduchi, "Bilateral Filtering for Gray and Color Images".
func bilateral(p Image, s *stage.Bilateral) Image {
	sigma, rangeSigma := float64(cmp.Or(s.Sigma, 1.5)), float64(cmp.Or(s.Range, 0.1))
	radius := cmp.Or(s.Radius, min(int(math.Ceil(2*sigma)), 16))
	return p.generate(func(x, y int) Pixel {
		center, sum, total := p.At(x, y), Pixel{}, 0.0
		for dy := -radius; dy <= radius; dy++ {
			for dx := -radius; dx <= radius; dx++ {
				c := p.At(x+dx, y+dy)
				r, g, b := c[0]-center[0], c[1]-center[1], c[2]-center[2]
				weight := math.Exp(-float64(dx*dx+dy*dy)/(2*sigma*sigma) - (r*r+g*g+b*b)/(2*rangeSigma*rangeSigma))
				sum, total = sum.Plus(c, weight), total+weight
			}
		}
		return sum.Times(1 / total)
	})
}

// stencil is the weighted sum of the 3×3 pixels around (x, y).
func stencil(p Image, x, y int, weights [9]float64) (sum Pixel) {
	for i, weight := range weights {
		sum = sum.Plus(p.At(x+i%3-1, y+i/3-1), weight)
	}
	return sum
}

func sharpen(p Image, amount float64) Image {
	return p.generate(func(x, y int) Pixel {
		difference := stencil(p, x, y, [9]float64{-1, -1, -1, -1, 8, -1, -1, -1, -1})
		return p.At(x, y).Plus(difference, amount/8).clampAlpha()
	})
}

func sobel(p Image, gain float64) Image {
	return p.generate(func(x, y int) Pixel {
		across := stencil(p, x, y, [9]float64{-1, 0, 1, -2, 0, 2, -1, 0, 1})
		up := stencil(p, x, y, [9]float64{-1, -2, -1, 0, 0, 0, 1, 2, 1})
		c := p.At(x, y)
		for i := range 3 {
			c[i] = gain * math.Hypot(across[i], up[i]) / 4
		}
		return c
	})
}

// rank selects one of each channel's values in a rectangle.
func rank(p Image, radiusX, radiusY int, pick func([]float64) float64) Image {
	var values []float64
	return p.generate(func(x, y int) (c Pixel) {
		for channel := range c {
			values = values[:0]
			for dy := -radiusY; dy <= radiusY; dy++ {
				for dx := -radiusX; dx <= radiusX; dx++ {
					values = append(values, p.At(x+dx, y+dy)[channel])
				}
			}
			c[channel] = pick(values)
		}
		return c
	})
}

func median(p Image, radius int) Image {
	return rank(p, radius, radius, func(values []float64) float64 {
		slices.Sort(values)
		return values[len(values)/2]
	})
}

func extremum(p Image, radius int, pick func([]float64) float64) Image {
	return separable(p, func(p Image) Image { return rank(p, min(radius, p.Width), 0, pick) })
}
