package tensor

import (
	"cmp"
	"image/color"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/stage"
)

// defaultColors are distinct hues for the classes of boxes.
var defaultColors = []color.NRGBA{
	{255, 64, 64, 255}, {64, 224, 64, 255}, {64, 128, 255, 255}, {255, 224, 32, 255}, {224, 64, 255, 255}, {32, 224, 224, 255},
	{255, 144, 32, 255}, {160, 255, 128, 255}, {144, 96, 255, 255}, {255, 160, 192, 255}, {0, 144, 128, 255},
}

// defaultClassColors leaves class 0, the background, as it is, and tints the next 255.
var defaultClassColors = func() []color.NRGBA {
	palette := make([]color.NRGBA, 256)
	for i := 1; i < len(palette); i++ {
		palette[i] = defaultColors[(i-1)%len(defaultColors)]
		palette[i].A = 128
	}
	return palette
}()

// declarePalette returns a table of premultiplied colors, and their number.
func declarePalette(g *stage.Graph, key any, palette, fallback []color.NRGBA) (stage.Resource, int32) {
	if len(palette) == 0 {
		palette = fallback
	}
	table, values := g.NewValues("palette", key, 4*len(palette))
	for i, c := range palette {
		alpha := float32(c.A) / 255
		*(*[4]float32)(values[4*i:]) = [4]float32{float32(c.R) / 255 * alpha, float32(c.G) / 255 * alpha, float32(c.B) / 255 * alpha, alpha}
	}
	return table, int32(len(palette))
}

// ClassMap colors each pixel of the current image by its class. It undoes the letterbox of the frame's last [Pack].
type ClassMap struct {
	stage.Base
	// Tensor has one channel of class indexes, or a channel of scores for each class: the highest wins, after interpolation.
	Tensor *Tensor
	// Palette is composited over the image, and repeats. A negative class is not drawn.
	// The default leaves class 0 as it is, and tints the others by half.
	Palette []color.NRGBA
}

// MaxClasses is the maximum number of channels of a [ClassMap]'s tensor.
const MaxClasses = 1024

// Declare implements [stage.Stage].
func (c *ClassMap) Declare(g *stage.Graph) { declareStage(g, c) }

func (c *ClassMap) declare(g *stage.Graph) error {
	shape, err := c.Tensor.describeImage()
	if err != nil {
		return err
	}
	if shape.channels > MaxClasses {
		return invalidf("Tensor.Shape (%v) has %d channels in the order of Tensor.Layout; the limit is %d", c.Tensor.Shape, shape.channels, MaxClasses)
	}
	current := g.Color(stage.Encoded)
	s, err := c.Tensor.declareSampler(g, shape, current.Width, current.Height)
	if err != nil {
		return err
	}
	palette, paletteSize := declarePalette(g, c, c.Palette, defaultClassColors)
	s.args.PaletteSize = paletteSize
	g.SetColor(g.Map(builtin.TensorClassMap, s.args, current, s.buffer, palette))
	return nil
}

// Boxes draws the outlines of boxes over the current image. Where outlines overlap, the first box is on top.
type Boxes struct {
	stage.Base
	// Tensor has the shape {boxes, columns}. The columns are left, top, right and bottom, then optionally a score and a class.
	// Coordinates are pixels of the item of the frame's last [Pack], or without one pixels of the image.
	// A row with an empty box, such as zeros, or with a negative class is not drawn.
	Tensor *Tensor
	// InImage makes the coordinates pixels of the image, whatever Pack precedes.
	InImage bool
	// MinScore hides the boxes whose score does not exceed it.
	MinScore float32
	// LineWidth is in pixels of the image, inside the box. The default is 2.
	LineWidth float32
	// Palette has a color for each class, and repeats.
	Palette []color.NRGBA
}

// MaxBoxes is the maximum number of boxes in one frame.
const MaxBoxes = 2048

// Declare implements [stage.Stage].
func (b *Boxes) Declare(g *stage.Graph) { declareStage(g, b) }

func (b *Boxes) declare(g *stage.Graph) error {
	t := b.Tensor
	switch err := t.validate(); {
	case err != nil:
		return err
	case len(t.Shape) != 2 || t.Shape[0] > MaxBoxes || t.Shape[1] < 4:
		return invalidf("Tensor.Shape (%v) must be {boxes, columns}, with at most %d boxes and at least 4 columns", t.Shape, MaxBoxes)
	case !isFinite(b.MinScore) || !isFinite(b.LineWidth) || b.LineWidth < 0:
		return invalidf("MinScore (%g) must be finite, and LineWidth (%g) finite and not negative", b.MinScore, b.LineWidth)
	}
	current := g.Color(stage.Encoded)
	p, err := findPlacement(g, current.Width, current.Height)
	if b.InImage {
		p = newFullPlacement(current.Width, current.Height)
	} else if err != nil {
		return err
	}
	args := builtin.TensorBoxesArgs{
		ElementType: int32(t.Type), BoxCount: int32(t.Shape[0]), ColumnCount: int32(t.Shape[1]), MinScore: b.MinScore, LineWidth: cmp.Or(b.LineWidth, 2),
	}
	for axis, length := range [...]int{current.Width, current.Height} {
		scale := float64(length) / p.length[axis]
		args.Scale[axis], args.Offset[axis] = float32(scale), float32(-p.start[axis]*scale)
	}
	var buffer, palette stage.Resource
	if buffer, args.First, err = t.declareFrameItem(g); err != nil {
		return err
	}
	palette, args.PaletteSize = declarePalette(g, b, b.Palette, defaultColors)
	result := g.NewImage(current.Width, current.Height, cudart.Format{})
	g.Launch(builtin.TensorBoxes, args, stage.Pass{Reads: []stage.Resource{buffer, palette, current}, Writes: []stage.Resource{result}})
	g.SetColor(result)
	return nil
}
