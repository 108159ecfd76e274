package stage

import (
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
)

// BlendMode is how a [Blend] combines two colors where both are opaque.
type BlendMode uint8

// The modes of W3C Compositing and Blending Level 1, with BlendAdd, and BlendReplace, which interpolates color and alpha.
// Those from BlendScreen on are defined from 0 to 1, and leave the current image's part outside that range unchanged.
const (
	BlendNormal BlendMode = iota
	BlendReplace
	BlendAdd
	BlendMultiply
	BlendDarken
	BlendLighten
	BlendDifference
	BlendScreen
	BlendOverlay
	BlendHardLight
	BlendSoftLight
	BlendColorDodge
	BlendColorBurn
	BlendExclusion
	BlendHue
	BlendSaturation
	BlendColor
	BlendLuminosity
)

// Choices implements [Chooser].
func (BlendMode) Choices() []string {
	return []string{
		"normal", "replace", "add", "multiply", "darken", "lighten", "difference",
		"screen", "overlay", "hard_light", "soft_light", "color_dodge", "color_burn", "exclusion",
		"hue", "saturation", "color", "luminosity",
	}
}

// Blend composites a named image over the current one. That image and the mask are stretched to the current size.
// In a literal, set Opacity: 0 leaves the current image unchanged.
type Blend struct {
	Base
	With    string    `help:"a saved or static image"`
	Mode    BlendMode `help:"how the two colors combine"`
	Opacity float32   `range:"0,1" default:"1" help:"multiplies the alpha of the named image"`
	Mask    string    `help:"an image that multiplies the opacity: its luminance times its alpha, or the first channel of data"`
	Encoded bool      `help:"blend sRGB-encoded values, as CSS and image editors do, not linear RGB"`
}

func (b *Blend) check() error {
	if b.With == "" {
		return invalidf("With is empty: expected the name of an image, as in blend(with=scene)")
	}
	return nil
}

// Declare implements [Stage].
func (b *Blend) Declare(g *Graph) {
	if g.Redirect(b) {
		return
	}
	space := Linear
	if b.Encoded {
		space = Encoded
	}
	layer, found := g.findNamedColor(b.With)
	if !found {
		g.Input(b.With) // reports a missing image
		g.Fail(invalidf("With (%q) has no color space: declare one with load(from=%[1]s, kind=straight), and save that", b.With))
	}
	backdrop := g.Color(space)
	if layer.isData() != g.IsData() {
		g.Fail(invalidf("one of With (%q) and the current image is data, and the other is color", b.With))
	}
	if g.err != nil {
		return
	}
	args := builtin.BlendArgs{
		Mode: int32(b.Mode), Opacity: b.Opacity,
		LayerIsOpaque: toFlag(layer.alpha == pixel.Ignored), BackdropIsOpaque: toFlag(g.color.alpha == pixel.Ignored),
	}
	source := g.prepareLayer(layer, space, &args)
	mask := source
	if b.Mask != "" {
		mask = g.prepareMask(b.Mask, &args)
	}
	function := builtin.BlendUnbounded
	if b.Mode >= BlendHue {
		function = builtin.BlendNonseparable
	} else if b.Mode >= BlendScreen {
		function = builtin.BlendSeparable
	}
	g.setColor(g.Map(function, args, backdrop, source, mask))
	g.color.needsSanitize = g.color.needsSanitize || b.Mode == BlendMultiply
	g.color.gainStops = max(g.color.gainStops, layer.gainStops)
	g.recordGain(2)
	if layer.peak > g.color.peak {
		g.color.peak, g.color.pqSource = layer.peak, layer.pqSource
	}
}

func toFlag(value bool) int32 {
	if value {
		return 1
	}
	return 0
}

// prepareLayer returns the image that a blend reads. Converting it would take a pass, so args takes over the usual conversions.
func (g *Graph) prepareLayer(layer colorState, space Space, args *builtin.BlendArgs) Resource {
	if g.differsInSize(layer.image) {
		args.StretchesLayer = 1
		layer = g.limitReduction(layer)
		return layer.convertTo(g, space)
	}
	stored, firstNode := layer.image, len(g.rec.Nodes)
	converted, folded := layer.convertTo(g, space), *args
	for _, node := range g.rec.Nodes[firstNode:] {
		switch {
		case folded.Premultiplies != 0:
			return converted
		case node.Function == builtin.Premultiply.Function().Linkable():
			folded.Premultiplies = 1
		case folded.Decodes != 0:
			return converted
		case node.Function == builtin.DecodeSRGB.Function().Linkable():
			folded.Decodes = 1
		case node.Function == builtin.Sanitize.Function().Linkable():
			folded.Limit = 0x1p16
		case node.Function == builtin.SanitizeFloat.Function().Linkable():
			folded.Limit = 0x1p40
		default:
			return converted
		}
	}
	*args = folded
	return stored // the planner culls the conversions
}

// prepareMask returns the image whose channels, weighted by args, are a mask's values.
func (g *Graph) prepareMask(name string, args *builtin.BlendArgs) Resource {
	args.HasMask, args.MaskWeights = 1, [3]float32{1, 0, 0}
	var mask colorState
	switch named := g.findName(name); {
	case named == nil || named.isData():
		mask = g.describeSideImage(g.Input(name), pixel.Color{Encoding: pixel.Linear})
	case named.static.source != nil:
		mask = g.describeSideImage(g.declareStatic(name, named.static, staticMask), pixel.Color{Encoding: pixel.Linear})
	default:
		mask = named.saved
		if mask.convertTo(g, Linear); !mask.isData() {
			args.MaskWeights = luminanceWeights
		}
	}
	args.StretchesMask = toFlag(g.differsInSize(mask.image))
	return g.limitReduction(mask).image
}

func (g *Graph) differsInSize(image Resource) bool {
	return [2]int{image.Width, image.Height} != g.size
}

// limitReduction resizes an image that is over twice the current size, since bilinear sampling would skip some of its pixels.
func (g *Graph) limitReduction(state colorState) colorState {
	width, height := state.image.Width, state.image.Height
	if g.err != nil || width <= 2*g.size[0] && height <= 2*g.size[1] {
		return state
	}
	current := g.cursor
	g.storage.resize = Resize{Width: min(width, g.size[0]), Height: min(height, g.size[1]), Filter: Area}
	g.color = state
	g.setColor(state.image)
	g.Run(&g.storage.resize)
	state, g.cursor = g.color, current
	return state
}
