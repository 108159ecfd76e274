package stage

import (
	"image"

	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/framegraph"
)

func checkRect(name string, rect image.Rectangle, owner string, shape framegraph.Shape) error {
	switch {
	case rect == image.Rectangle{}:
	case shape.Width == 0:
		return invalidf("Frame.%s (%v) is set, but Frame.%s is not", name, rect, owner)
	case rect.Empty() || !rect.In(image.Rect(0, 0, shape.Width, shape.Height)):
		return invalidf("Frame.%s (%v) must be non-empty and inside Frame.%s (%d×%d)", name, rect, owner, shape.Width, shape.Height)
	}
	return nil
}

// cropInput returns the source rectangle of an input that has the size of Frame.Color, and any other input whole.
func (g *Graph) cropInput(input Resource) Resource {
	rect := g.rec.SourceRect
	if rect.Empty() || g.err != nil || input.Width != g.colorInput.Width || input.Height != g.colorInput.Height {
		return input
	}
	for i := range g.rec.Nodes {
		if node := &g.rec.Nodes[i]; node.Reads[0] == input.id && node.Function == builtin.CopyFromRect.Function().Linkable() {
			return Resource{rect.Dx(), rect.Dy(), node.Writes[0], g.frame}
		}
	}
	cropped := g.NewImage(rect.Dx(), rect.Dy(), g.Format(input))
	g.resource(cropped).Unclamped = true // its readers replace NaN if it is color
	g.Launch(builtin.CopyFromRect, builtin.RectArgs{X: int32(rect.Min.X), Y: int32(rect.Min.Y)}, Pass{Reads: []Resource{input}, Writes: []Resource{cropped}})
	g.rec.Nodes[len(g.rec.Nodes)-1].Converts = true
	return cropped
}

// storeInRect writes an image to a rectangle of an output.
func (g *Graph) storeInRect(source, output Resource, rect image.Rectangle) {
	g.Launch(builtin.CopyToRect, builtin.RectArgs{X: int32(rect.Min.X), Y: int32(rect.Min.Y)},
		Pass{Reads: []Resource{source}, Writes: []Resource{output}, Width: rect.Dx(), Height: rect.Dy()})
}
