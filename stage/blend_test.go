package stage_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

// blendChannel is a separable blend function of the W3C's specification.
func blendChannel(mode stage.BlendMode, b, s float64) float64 {
	switch mode {
	case stage.BlendAdd:
		return b + s
	case stage.BlendMultiply:
		return b * s
	case stage.BlendDarken:
		return min(b, s)
	case stage.BlendLighten:
		return max(b, s)
	case stage.BlendDifference:
		return math.Abs(b - s)
	case stage.BlendScreen:
		return b + s - b*s
	case stage.BlendOverlay:
		return blendChannel(stage.BlendHardLight, s, b)
	case stage.BlendHardLight:
		if s <= 0.5 {
			return b * 2 * s
		}
		return blendChannel(stage.BlendScreen, b, 2*s-1)
	case stage.BlendSoftLight:
		switch {
		case s <= 0.5:
			return b - (1-2*s)*b*(1-b)
		case b <= 0.25:
			return b + (2*s-1)*(((16*b-12)*b+4)*b-b)
		}
		return b + (2*s-1)*(math.Sqrt(b)-b)
	case stage.BlendColorDodge:
		if b == 0 {
			return 0
		}
		return min(1, b/(1-s))
	case stage.BlendColorBurn:
		if b == 1 {
			return 1
		}
		return 1 - min(1, (1-b)/s)
	case stage.BlendExclusion:
		return b + s - 2*b*s
	}
	return s
}

func getLuminosity(c reference.Pixel) float64 { return 0.3*c[0] + 0.59*c[1] + 0.11*c[2] }

func getSaturation(c reference.Pixel) float64 { return slices.Max(c[:3]) - slices.Min(c[:3]) }

func setSaturation(c reference.Pixel, saturation float64) reference.Pixel {
	if getSaturation(c) == 0 {
		return reference.Pixel{}
	}
	return c.RGB(func(v float64) float64 { return (v - slices.Min(c[:3])) * saturation / getSaturation(c) })
}

func setLuminosity(c reference.Pixel, level float64) reference.Pixel {
	shift := level - getLuminosity(c)
	c = c.RGB(func(v float64) float64 { return v + shift })
	low, high := slices.Min(c[:3]), slices.Max(c[:3])
	if low < 0 && low < level {
		c = c.RGB(func(v float64) float64 { return level + (v-level)*level/(level-low) })
	}
	if high > 1 && high > level {
		c = c.RGB(func(v float64) float64 { return level + (v-level)*(1-level)/(high-level) })
	}
	return c
}

// blendStraight composites two colors with straight alpha, and returns the result multiplied by alpha.
func blendStraight(mode stage.BlendMode, b, s reference.Pixel, opacity float64) (result reference.Pixel) {
	var mixed reference.Pixel
	switch mode {
	case stage.BlendHue:
		mixed = setLuminosity(setSaturation(s, getSaturation(b)), getLuminosity(b))
	case stage.BlendSaturation:
		mixed = setLuminosity(setSaturation(b, getSaturation(s)), getLuminosity(b))
	case stage.BlendColor:
		mixed = setLuminosity(s, getLuminosity(b))
	case stage.BlendLuminosity:
		mixed = setLuminosity(b, getLuminosity(s))
	default:
		mixed = reference.Pixel{blendChannel(mode, b[0], s[0]), blendChannel(mode, b[1], s[1]), blendChannel(mode, b[2], s[2])}
	}
	alpha, kept := s[3]*opacity, 1-s[3]*opacity
	if mode == stage.BlendReplace {
		kept = 1 - opacity
	}
	for i := range 3 {
		result[i] = alpha*((1-b[3])*s[i]+b[3]*mixed[i]) + kept*b[3]*b[i]
	}
	result[3] = alpha + kept*b[3]
	return result
}

func zipImages(a, b reference.Image, f func(index int, a, b reference.Pixel) reference.Pixel) reference.Image {
	return reference.Generate(a.Width, a.Height, func(x, y int) reference.Pixel {
		index := y*a.Width + x
		return f(index, a.Pixels[index], b.Pixels[index])
	})
}

// newUnitNoise has values from 0 to 1. Its first pixels are black and white, in another order for each seed.
func newUnitNoise(seed int) stagetest.Image {
	noise := stagetest.Noise(16+seed, 4, cudart.RGBA16)
	return stagetest.NewImage(reference.Generate(16, 4, func(x, y int) reference.Pixel {
		if y == 0 && x < 4 {
			return reference.Gray(float64(x >> seed & 1))
		}
		return noise.Pixels[y*noise.Width+x]
	}), cudart.RGBA32F)
}

const loadLayer = "save(as=backdrop) load(from=extra, kind=straight) save(as=layer) load(from=backdrop) "

func runWithExtras(t *testing.T, rig *stagetest.Rig, text string, in stagetest.Image, extras map[string]stagetest.Image) stagetest.Image {
	t.Helper()
	if err := rig.SetStages(parseChain(t, text)...); err != nil {
		t.Fatal(err)
	}
	frame := engine.Frame{Color: rig.Upload(in), Extras: map[string]cudart.Array{}}
	for name, image := range extras {
		frame.Extras[name] = rig.Upload(image).Array
	}
	return rig.Frame(frame)
}

func TestBlend_MatchesSpecification(t *testing.T) {
	rig, backdrop, layer, mask := stagetest.New(t), newUnitNoise(0), newUnitNoise(1), newUnitNoise(2)
	premultiplied := stagetest.NewImage(backdrop.Map(func(c reference.Pixel) reference.Pixel {
		return c.RGB(func(v float64) float64 { return v * c[3] })
	}), cudart.RGBA32F)
	premultiplied.Color.Alpha = pixel.Premultiplied
	extras := map[string]stagetest.Image{"extra": layer, "mask": mask}
	for index, name := range stage.BlendNormal.Choices() {
		mode := stage.BlendMode(index)
		got := runWithExtras(t, rig, loadLayer+fmt.Sprintf("blend(with=layer, mode=%s, opacity=0.75, mask=mask)", name), premultiplied, extras)
		expectImage(t, name, got, zipImages(backdrop.Image, layer.Image, func(i int, b, s reference.Pixel) reference.Pixel {
			return blendStraight(mode, b, s, 0.75*mask.Pixels[i][0])
		}), stagetest.Rounding(cudart.RGBA32F))

		got = runWithExtras(t, rig, loadLayer+fmt.Sprintf("blend(with=layer, mode=%s)", name), backdrop, extras)
		expectImage(t, name+" over ignored alpha", got, zipImages(backdrop.Image, layer.Image, func(_ int, b, s reference.Pixel) reference.Pixel {
			c := blendStraight(mode, reference.Pixel{b[0], b[1], b[2], 1}, s, 1)
			return reference.Pixel{c[0], c[1], c[2], b[3]}
		}), stagetest.Rounding(cudart.RGBA32F))
	}
}

func TestBlend_KeepsValuesOutsideUnitRange(t *testing.T) {
	rig, in := stagetest.New(t), newFlatImage(reference.Pixel{8, -0.25, 0.5, 1})
	for mode, neutral := range map[string]float64{"add": 0, "multiply": 1, "screen": 0, "overlay": 0.5, "soft_light": 0.5, "color_dodge": 0, "color_burn": 1} {
		got := runWithExtras(t, rig, loadLayer+"blend(with=layer, mode="+mode+")", in, map[string]stagetest.Image{"extra": newFlatImage(reference.Gray(neutral))})
		expectImage(t, mode, got, in.Image, stagetest.Rounding(cudart.RGBA32F))
	}
}

func TestBlend_ReadsSavedImageInEveryForm(t *testing.T) {
	rig := stagetest.New(t)
	for _, format := range []cudart.Format{cudart.RGBA8, cudart.RGBA32F, cudart.R8} {
		for _, alpha := range []pixel.Alpha{pixel.Ignored, pixel.Straight, pixel.Premultiplied, pixel.PremultipliedEncoded} {
			in := withAlpha(stagetest.Noise(9, 4, format), func(v float64) float64 { return (1 + v) / 2 })
			in.Color.Alpha = alpha
			if format == cudart.RGBA32F {
				in.Pixels[0][0] = math.NaN()
			} else if format == cudart.R8 && alpha != pixel.Ignored {
				continue
			}
			got := rig.Apply(in, parseChain(t, "save(as=a) exposure(stops=-1) blend(with=a, mode=replace, opacity=0.5)")...)
			expected := in.Reference(&stage.Exposure{Stops: float32(math.Log2(0.75))})
			expectImage(t, fmt.Sprint(format, in.Color), got, expected, stagetest.Rounding(format).Plus(stagetest.Rounding(format)))
		}
	}
}

func TestBlend_MixesEncodedValues(t *testing.T) {
	in, layer := stagetest.Noise(9, 4, cudart.RGBA8), stagetest.NewImage(stagetest.Noise(9, 4, cudart.RGBA16F).Image, cudart.RGBA8)
	got := runWithExtras(t, stagetest.New(t), loadLayer+"blend(with=layer, mode=multiply, encoded=true)", in, map[string]stagetest.Image{"extra": layer})
	expectImage(t, "multiply", got, zipImages(in.Image, layer.Image, func(_ int, b, s reference.Pixel) reference.Pixel {
		c := blendStraight(stage.BlendMultiply, reference.Pixel{b[0], b[1], b[2], 1}, s, 1)
		return reference.Pixel{c[0], c[1], c[2], b[3]}
	}), stagetest.Rounding(cudart.RGBA8))
}

func TestBlend_StretchesImagesOfOtherSizes(t *testing.T) {
	rig, black := stagetest.New(t), newFlatImage(reference.Gray(0))
	white := newFlatImage(reference.Gray(1))
	for filter, size := range map[stage.Filter]size{stage.Bilinear: {4, 2}, stage.Area: {40, 12}} {
		in := withAlpha(stagetest.NewImage(stagetest.Noise(size.width, size.height, cudart.RGBA16).Image, cudart.RGBA32F), func(float64) float64 { return 1 })
		expected := in.Reference(&stage.Resize{Width: black.Width, Height: black.Height, Filter: filter})
		extras := map[string]stagetest.Image{"extra": in}
		expectImage(t, "layer", runWithExtras(t, rig, loadLayer+"blend(with=layer)", black, extras), expected, stagetest.Rounding(cudart.RGBA32F))

		extras = map[string]stagetest.Image{"extra": white, "mask": in}
		expected = expected.Map(func(c reference.Pixel) reference.Pixel { return reference.Gray(c[0]) })
		expectImage(t, "mask", runWithExtras(t, rig, loadLayer+"blend(with=layer, mask=mask)", black, extras), expected, stagetest.Rounding(cudart.RGBA32F))
	}
}

func TestBlend_FusesAndSaveCopiesNothing(t *testing.T) {
	rig := stagetest.New(t)
	for _, format := range []cudart.Format{cudart.RGBA8, cudart.RGBA16F} {
		for _, text := range []string{"save(as=a) exposure(stops=1) blend(with=a, mode=screen) tonemap", "save(as=a) blur blend(with=a, opacity=0.5) tonemap", "save(as=a) blur load(from=a) tonemap"} {
			if rig.Apply(stagetest.Noise(9, 4, format), parseChain(t, text)...); countPasses(rig) != 1 {
				t.Errorf("%s takes more than one pass on %v:\n%s", text, format, rig.Explain())
			}
		}
	}
	if rig.Apply(stagetest.Noise(9, 4, cudart.RGBA16F), parseChain(t, "exposure(stops=1) save(as=a) blur blend(with=a) tonemap")...); countPasses(rig) != 2 {
		t.Errorf("expected one pass for the saved image, and one for the rest:\n%s", rig.Explain())
	}
}
