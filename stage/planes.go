package stage

import (
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Planes describes the YUV samples that the current image is decoded from, for a stage that resamples them directly.
// The top row is first.
type Planes struct {
	// Resources are Y, U and V: images, or with InBuffers buffers of 8-bit samples that start at the first sample.
	Resources [3]Resource
	framegraph.PlaneLayout
}

// SetPlanes offers the planes of the image that a source stage has just made current.
func (g *Graph) SetPlanes(planes Planes) {
	g.rec.Planes = framegraph.Planes{Image: g.color.image.id, PlaneLayout: planes.PlaneLayout}
	for i, r := range planes.Resources {
		g.rec.Planes.IDs[i] = r.id
	}
}

// FindPlanes returns the planes of [Graph.SetPlanes], if no stage has changed the current image since.
func (g *Graph) FindPlanes() (planes Planes, ok bool) {
	offered := &g.rec.Planes
	planes.PlaneLayout = offered.PlaneLayout
	for i, id := range offered.IDs {
		planes.Resources[i] = g.makeResource(id)
	}
	return planes, offered.Image != 0 && offered.Image == g.color.image.id
}

// SetOrigin records the images that a source stage has just decoded the current image from, with a pointer to their description.
func (g *Graph) SetOrigin(description any, stored [4]Resource) {
	g.rec.Origin = framegraph.Origin{Image: g.color.image.id, Description: description}
	for i, r := range stored {
		g.rec.Origin.IDs[i] = r.id
	}
}

// FindOrigin returns the arguments of [Graph.SetOrigin], or a nil description if a stage has changed the current image since.
// A sink with the same description can copy those images, and lose nothing.
func (g *Graph) FindOrigin() (description any, stored [4]Resource) {
	if g.rec.Origin.Image != g.color.image.id {
		return nil, stored
	}
	for i, id := range g.rec.Origin.IDs {
		stored[i] = g.makeResource(id)
	}
	return g.rec.Origin.Description, stored
}

func (g *Graph) makeResource(id framegraph.ID) Resource {
	return Resource{Width: g.rec.Extents[id].Width, Height: g.rec.Extents[id].Height, id: id, frame: g.frame}
}

// PeekSDRColor is [Graph.Color] for a stage that only reads, and needs values up to 1: HDR content is tone mapped
// as for an SDR output. The current image is unchanged.
func (g *Graph) PeekSDRColor(space Space) Resource {
	current := g.color
	g.color.fitPeak(g, pixel.BT709, pixel.ReferenceWhite)
	converted := g.Color(space)
	g.color = current
	return converted
}

// DiscardColor drops the current image. Unless a source follows, the frame has no result.
func (g *Graph) DiscardColor() { g.color.image, g.ended, g.sourceStage = Resource{}, true, -1 }
