package reference

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/stage"
)

// Apply is the first frame of a chain, from an image with the color from to one with the color to. Both encodings must be
// resolved. It panics on a stage with no exact answer, such as noise or a callback.
func Apply(p Image, from, to pixel.Color, stages ...stage.Stage) Image {
	p, current := Sanitize(p, 1<<40), from
	for _, s := range stages {
		if s.Common().Disabled {
			continue
		}
		required, effect := describe(s, from.Alpha != pixel.Ignored)
		if from.Alpha == pixel.Ignored {
			required.Alpha = pixel.Ignored
		}
		p, current = effect(Convert(p, current, required)), required
	}
	return Convert(p, current, to)
}

var curves = map[stage.Curve]func(Pixel) Pixel{
	stage.Neutral: neutral, stage.AgX: agx, stage.ACES: aces, stage.Reinhard: reinhard, stage.Hable: hable,
}

// describe returns the form of color that an effect is defined on, and the effect.
func describe(s stage.Stage, hasCoverage bool) (pixel.Color, func(Image) Image) {
	straight := pixel.Color{Encoding: pixel.Linear, Alpha: pixel.Straight}
	premultiplied := pixel.Color{Encoding: pixel.Linear, Alpha: pixel.Premultiplied}
	switch s := s.(type) {
	case *stage.Exposure:
		return straight, func(p Image) Image { return applyStops(p, float64(s.Stops)) }
	case *stage.AutoExposure:
		return premultiplied, func(p Image) Image { return applyStops(p, MeteredStops(p, s)) }
	case *stage.Tonemap:
		return straight, func(p Image) Image { return p.Map(curves[s.Curve]) }
	case *stage.Grade:
		return straight, perPixel(grade, s)
	case *stage.Matrix:
		return straight, perPixel(matrix, s)
	case *stage.LUT:
		if !s.Linear {
			straight.Encoding = pixel.SRGB
		}
		return straight, perPixel(lookUp, s.Table)
	case *stage.Vignette:
		return straight, bindSettings(vignette, s)
	case *stage.Blur:
		return premultiplied, bindSettings(blur, s)
	case *stage.Box:
		return premultiplied, func(p Image) Image { return convolve(p, s.Radius, func(float64) float64 { return 1 }) }
	case *stage.Bilateral:
		return premultiplied, bindSettings(bilateral, s)
	case *stage.Sharpen:
		return premultiplied, bindSettings(sharpen, float64(s.Amount))
	case *stage.Sobel:
		return premultiplied, bindSettings(sobel, float64(cmp.Or(s.Gain, 1)))
	case *stage.Median:
		return premultiplied, bindSettings(median, cmp.Or(s.Radius, 1))
	case *stage.Dilate:
		return premultiplied, func(p Image) Image { return extremum(p, s.Radius, slices.Max) }
	case *stage.Erode:
		return premultiplied, func(p Image) Image { return extremum(p, s.Radius, slices.Min) }
	case *stage.Resize:
		return premultiplied, func(p Image) Image { return resizeToFit(p, s, hasCoverage) }
	case *stage.Lens:
		return premultiplied, bindSettings(lens, s)
	case *stage.Bloom:
		return premultiplied, func(p Image) Image { return bloom(p, s, hasCoverage) }
	case *stage.FXAA:
		return pixel.Color{Encoding: pixel.SRGB, Alpha: pixel.PremultipliedEncoded}, bindSettings(fxaa, s)
	}
	if effect := describeGeometry(s, hasCoverage); effect != nil {
		return premultiplied, effect
	}
	panic(fmt.Sprintf("%T has no reference", s))
}

func bindSettings[S any](effect func(Image, S) Image, settings S) func(Image) Image {
	return func(p Image) Image { return effect(p, settings) }
}

func perPixel[S any](effect func(Pixel, S) Pixel, settings S) func(Image) Image {
	return func(p Image) Image { return p.Map(func(c Pixel) Pixel { return effect(c, settings) }) }
}
