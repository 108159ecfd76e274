package stage

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Save names the current image, so that later stages can read it. It copies nothing.
type Save struct {
	Base
	As string `help:"the name that later stages read the image by"`
}

func (s *Save) check() error { return checkImageName(s.As) }

// Declare implements [Stage].
func (s *Save) Declare(g *Graph) {
	if g.Redirect(s) {
		return
	}
	g.Save(s.As)
}

// InputKind is the meaning of the values of an image that has no color space.
type InputKind uint8

// Every kind but InputData is color, with one of the alpha modes of package pixel: linear in a float format, and else sRGB.
const (
	InputData InputKind = iota
	InputOpaque
	InputStraight
	InputPremultiplied
	InputPremultipliedEncoded
)

// Choices implements [Chooser].
func (InputKind) Choices() []string {
	return []string{"data", "opaque", "straight", "premultiplied", "premultiplied_encoded"}
}

var inputColors = [...]pixel.Color{
	InputData:                 {Encoding: pixel.Data},
	InputStraight:             {Alpha: pixel.Straight},
	InputPremultiplied:        {Alpha: pixel.Premultiplied},
	InputPremultipliedEncoded: {Alpha: pixel.PremultipliedEncoded},
}

// Load makes a named image current, with its size and color space. It may follow a sink.
type Load struct {
	Base
	From string    `help:"a saved image, a static image, or one of the frame's extra images"`
	Kind InputKind `help:"for one of the frame's extra images: data, or color with this alpha mode"`
}

func (l *Load) check() error {
	if l.From == "" {
		return invalidf("From is empty: expected the name of an image, as in load(from=scene)")
	}
	return nil
}

// Declare implements [Stage].
func (l *Load) Declare(g *Graph) {
	if g.Redirect(l) {
		return
	}
	state, isColor := g.findNamedColor(l.From)
	switch {
	case isColor && l.Kind != InputData:
		g.Fail(invalidf("Kind (%s) is set, but the image %q has its own color space", l.Kind.Choices()[l.Kind], l.From))
	case isColor:
		if g.resource(state.image).Role == framegraph.Table {
			g.needPrecision(g.Format(state.image))
		}
		g.color, g.ended = state, false
		g.setColor(state.image)
	case l.From == framegraph.ColorInput:
		g.SetSource(g.Input(l.From), g.rec.Color)
	default:
		input := g.Input(l.From)
		g.SetSource(input, inputColors[l.Kind].Resolve(g.Format(input).IsFloat()))
	}
	g.loaded = true
}

// namedImage is a saved image, or a static one.
type namedImage struct {
	name  string
	depth int // of the stage that named it
	saved colorState
	// data is set instead of saved by SaveData.
	data Resource
	// static is declared only by the stages that read it. Its source is nil for a saved image.
	static staticImage
	// converted is the last result of Input, for space.
	converted colorState
	space     Space
}

func checkImageName(name string) error {
	switch name {
	case "":
		return invalidf("As is empty: expected a name for the image, as in as=scene")
	case framegraph.ColorInput, "depth", "motion":
		return invalidf("the image name %q is reserved for one of the frame's inputs", name)
	}
	return nil
}

// Save names the current image, for [Graph.Input] and for later stages. The name hides any earlier image that has it.
func (g *Graph) Save(name string) {
	// Color reports a missing image. It also gives a shared image, which a callback may overwrite, a separate identity.
	if id := g.color.image.id; id == 0 || g.rec.Resources[id].Role == framegraph.Shared {
		g.Color(Linear)
	}
	g.addName(namedImage{name: name, saved: g.color})
	g.sourceStage = -1
}

// SaveData names an image that has no color space, such as a mask. Later stages read it as one of the frame's extra images.
func (g *Graph) SaveData(name string, image Resource) {
	if !g.resource(image).IsImage() {
		g.Fail(invalidf("the resource given to SaveData for %q is a buffer, not an image", name))
	}
	g.addName(namedImage{name: name, data: image})
}

func (n *namedImage) isData() bool { return n.static.isData || n.data.id != 0 }

func (g *Graph) addName(image namedImage) {
	if err := checkImageName(image.name); err != nil {
		g.Fail(err)
	}
	image.depth = g.scope.depth
	g.storage.names = append(g.storage.names, image)
}

func (g *Graph) removeNamesDeeperThan(depth int) {
	g.storage.names = slices.DeleteFunc(g.storage.names, func(image namedImage) bool { return image.depth > depth })
}

// findName returns nil if no stage has named such an image. After a failure, it finds nothing.
func (g *Graph) findName(name string) *namedImage {
	for i := len(g.storage.names) - 1; i >= 0 && g.err == nil; i-- {
		if g.storage.names[i].name == name {
			return &g.storage.names[i]
		}
	}
	return nil
}

// findNamedColor returns a named image that has a color space. For any other name, use Input.
func (g *Graph) findNamedColor(name string) (state colorState, found bool) {
	switch image := g.findName(name); {
	case image == nil || image.isData():
		return colorState{}, false
	case image.static.source != nil:
		return g.declareStaticColor(name, image.static), true
	default:
		return image.saved, true
	}
}

// readName is Input for an image that a stage has named.
func (g *Graph) readName(image *namedImage) Resource {
	if image.data.id != 0 {
		return image.data
	}
	if image.static.isData {
		return g.declareStatic(image.name, image.static, staticData)
	}
	space := g.scope.space
	if space > EncodedStraight {
		space = Linear
	}
	if image.converted.image.id == 0 || image.space != space {
		image.converted, _ = g.findNamedColor(image.name)
		image.converted.convertTo(g, space)
		image.space = space
	}
	if id := image.converted.image.id; id != g.color.image.id {
		g.setSpaceIndex(id, -g.recordSpace(image.converted))
	}
	return image.converted.image
}

// describeSideImage is newColorState for an image that does not become current, and so does not raise the chain's precision.
func (g *Graph) describeSideImage(image Resource, color pixel.Color) colorState {
	working := g.working
	state := g.newColorState(image, color)
	g.working = working
	return state
}

// describeNames completes the message about a missing input.
func (g *Graph) describeNames() string {
	var names []string
	for _, image := range g.storage.names {
		names = append(names, image.name)
	}
	if names == nil {
		return ", and no earlier stage names an image"
	}
	return fmt.Sprintf(", and earlier stages name only %q", names)
}
