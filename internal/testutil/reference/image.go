// Package reference computes in float64 each effect's expected result, for tests to compare the kernels with.
// It is written from the effects' papers and documentation, shares no code with them, and is slow.
package reference

import "math"

// Pixel is red, green, blue and alpha.
type Pixel [4]float64

// Gray is an opaque pixel.
func Gray(v float64) Pixel { return Pixel{v, v, v, 1} }

// Plus adds q times weight, in all four channels.
func (p Pixel) Plus(q Pixel, weight float64) Pixel {
	return Pixel{p[0] + q[0]*weight, p[1] + q[1]*weight, p[2] + q[2]*weight, p[3] + q[3]*weight}
}

// Times scales all four channels.
func (p Pixel) Times(s float64) Pixel { return Pixel{}.Plus(p, s) }

// Mix interpolates linearly toward q.
func (p Pixel) Mix(q Pixel, t float64) Pixel { return p.Times(1-t).Plus(q, t) }

// RGB applies f to red, green and blue, and keeps alpha.
func (p Pixel) RGB(f func(float64) float64) Pixel { return Pixel{f(p[0]), f(p[1]), f(p[2]), p[3]} }

// Scale multiplies red, green and blue, and keeps alpha.
func (p Pixel) Scale(s float64) Pixel { return Pixel{p[0] * s, p[1] * s, p[2] * s, p[3]} }

// Luminance is the Y of ITU-R BT.709.
func (p Pixel) Luminance() float64 { return 0.2126*p[0] + 0.7152*p[1] + 0.0722*p[2] }

func (p Pixel) clampAlpha() Pixel { return Pixel{p[0], p[1], p[2], max(p[3], 0)} }

func (p Pixel) clampRGB() Pixel { return p.RGB(func(v float64) float64 { return max(v, 0) }) }

// Image holds its rows from the bottom up.
type Image struct {
	Width, Height int
	Pixels        []Pixel
}

// Generate creates an image from a function of position, called in the order of Pixels.
func Generate(width, height int, f func(x, y int) Pixel) Image {
	p := Image{width, height, make([]Pixel, 0, width*height)}
	for y := range height {
		for x := range width {
			p.Pixels = append(p.Pixels, f(x, y))
		}
	}
	return p
}

// Flat is an image of one color.
func Flat(width, height int, color Pixel) Image {
	return Generate(width, height, func(int, int) Pixel { return color })
}

// At reads a pixel. Edges clamp.
func (p Image) At(x, y int) Pixel {
	return p.Pixels[min(max(y, 0), p.Height-1)*p.Width+min(max(x, 0), p.Width-1)]
}

// Set changes a pixel.
func (p Image) Set(x, y int, color Pixel) { p.Pixels[y*p.Width+x] = color }

// Sample filters bilinearly. Pixel i has its center at i + 0.5.
func (p Image) Sample(x, y float64) Pixel {
	left, bottom := math.Floor(x-0.5), math.Floor(y-0.5)
	row := func(y int) Pixel { return p.At(int(left), y).Mix(p.At(int(left)+1, y), x-0.5-left) }
	return row(int(bottom)).Mix(row(int(bottom)+1), y-0.5-bottom)
}

// Map creates an image of f of each pixel.
func (p Image) Map(f func(Pixel) Pixel) Image {
	return p.generate(func(x, y int) Pixel { return f(p.At(x, y)) })
}

// Mean is the mean of all pixels.
func (p Image) Mean() (mean Pixel) {
	for _, c := range p.Pixels {
		mean = mean.Plus(c, 1/float64(len(p.Pixels)))
	}
	return mean
}

func (p Image) generate(f func(x, y int) Pixel) Image { return Generate(p.Width, p.Height, f) }

func (p Image) transposed() Image {
	return Generate(p.Height, p.Width, func(x, y int) Pixel { return p.At(y, x) })
}

func (p Image) flipped() Image {
	return p.generate(func(x, y int) Pixel { return p.At(x, p.Height-1-y) })
}

func clamp01(v float64) float64 { return min(max(v, 0), 1) }

func smoothstep(t float64) float64 {
	t = clamp01(t)
	return 3*t*t - 2*t*t*t
}
