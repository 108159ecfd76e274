package reference

import (
	"cmp"
	"math"

	"github.com/glcuda/glcuda/stage"
)

// bloom follows Jimenez, "Next Generation Post Processing in Call of Duty: Advanced Warfare": a pyramid whose first level has
// the luminance of Karis's average. Each filter is written as diffusion between texels of known area, which conserves energy.
func bloom(p Image, s *stage.Bloom, hasCoverage bool) Image {
	threshold, firefly := float64(s.Threshold), float64(cmp.Or(s.Firefly, 16))
	fractionAbove := func(c Pixel) float64 {
		if threshold == 0 {
			return 1
		}
		return 1 - threshold/max(c[0], c[1], c[2], threshold)
	}
	bright := p.Map(func(c Pixel) Pixel { return c.Scale(fractionAbove(c)) })
	extent := [2]float64{float64(p.Width), float64(p.Height)}
	mean := downsample(bright, extent)
	karis := downsample(p.Map(func(c Pixel) Pixel {
		luminance := max(c.Luminance(), 0)
		return Pixel{luminance * fractionAbove(c), 1}.Times(firefly / (firefly + luminance))
	}), extent)
	scattered := mean.generate(func(x, y int) Pixel {
		if luminance := karis.At(x, y)[0] / karis.At(x, y)[1]; luminance < mean.At(x, y).Luminance() {
			return Pixel{luminance / mean.At(x, y).Luminance()}
		}
		return Pixel{1}
	})
	first := mean.generate(func(x, y int) Pixel { return mean.At(x, y).Scale(scattered.At(x, y)[0]) })
	glow := sumLevels(first, halveExtent(extent), computeLevelWeights(s, p.Height)).Map(func(c Pixel) Pixel {
		for i, tint := range s.Tint {
			c[i] *= 1 + float64(tint)
		}
		return c
	})

	return p.generate(func(x, y int) Pixel {
		u, v := (float64(x)+0.5)/2, (float64(y)+0.5)/2
		gain := glow.Sample(u, v).Plus(bright.At(x, y), -scattered.Sample(u, v)[0]).Times(float64(s.Strength))
		c, alpha := p.At(x, y).Plus(gain, 1), p.At(x, y)[3]
		if c[3] = alpha; hasCoverage {
			c[3] = max(alpha, clamp01(alpha+max(gain[0], gain[1], gain[2])))
		}
		return c
	})
}

// computeLevelWeights returns each level's share of the glow, from level 1.
func computeLevelWeights(s *stage.Bloom, height int) []float64 {
	levelCount, scatter := cmp.Or(s.Levels, 6), float64(cmp.Or(s.Scatter, 0.7))
	widest := float64(levelCount)
	if s.Radius > 0 {
		widest = min(max(math.Log2(float64(s.Radius)*float64(height)), 1), 12)
	}
	weights := make([]float64, int(math.Ceil(widest)))
	for i := range levelCount {
		share := math.Pow(scatter, float64(i))
		if i < levelCount-1 {
			share *= 1 - scatter
		}
		position := max(widest-float64(levelCount-1-i), 1)
		for j := range weights {
			weights[j] += share * max(1-math.Abs(position-float64(j+1)), 0)
		}
	}
	return weights
}

// sumLevels is the weighted sum of a level and the upsampled coarser ones. Its extent is the image's size in its texels.
func sumLevels(level Image, extent [2]float64, weights []float64) Image {
	if len(weights) == 0 {
		return Flat(level.Width, level.Height, Pixel{})
	}
	coarser := sumLevels(downsample(level, extent), halveExtent(extent), weights[1:])
	glow := diffuse(level.generate(func(x, y int) Pixel { return coarser.At(x/2, y/2) }), extent, 1.0/4, 1.0/8)
	return level.generate(func(x, y int) Pixel { return glow.At(x, y).Plus(level.At(x, y), weights[0]) })
}

func halveExtent(extent [2]float64) [2]float64 { return [2]float64{extent[0] / 2, extent[1] / 2} }

// lengthInside is the length of the part of texel i that lies between 0 and extent.
func lengthInside(i int, extent float64) float64 {
	return math.Max(min(float64(i+1), extent)-max(float64(i), 0), 0)
}

// downsample diffuses, and then takes the area-weighted mean of each 2×2 texels.
func downsample(p Image, extent [2]float64) Image {
	p = diffuse(p, extent, 1.0/4)
	return Generate((p.Width+1)/2, (p.Height+1)/2, func(x, y int) Pixel {
		sum, total := Pixel{}, 0.0
		for i := range 4 {
			area := lengthInside(2*x+i%2, extent[0]) * lengthInside(2*y+i/2, extent[1])
			sum, total = sum.Plus(p.At(2*x+i%2, 2*y+i/2), area), total+area
		}
		return sum.Times(1 / total)
	})
}

// diffuse exchanges color between texels at distance d+1 at rates[d], along each axis.
func diffuse(p Image, extent [2]float64, rates ...float64) Image {
	for _, length := range extent {
		p = p.generate(func(x, y int) Pixel {
			c := p.At(x, y)
			for d, rate := range rates {
				for _, other := range [2]int{x - d - 1, x + d + 1} {
					c = c.Plus(p.At(other, y).Plus(p.At(x, y), -1), rate*lengthInside(other, length))
				}
			}
			return c
		}).transposed()
	}
	return p
}
