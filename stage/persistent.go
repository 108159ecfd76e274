package stage

import (
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// History is a pair of images: what the stage writes to next, it reads as previous in the following frame.
// The contents of previous are undefined unless valid is true. It is false after a reset, a resize or a frame without the stage.
func (g *Graph) History(name string, width, height int, format cudart.Format) (previous, next Resource, valid bool) {
	r := framegraph.Resource{Format: g.checkImage(width, height, format), Role: framegraph.Previous, Name: name, Owner: g.owner}
	extent := framegraph.Extent{Width: width, Height: height, Key: g.inputSize}
	previous = g.findOrAdd(r, extent)
	valid = slices.Contains(g.rec.Valid, framegraph.Persistent{Resource: *g.resource(previous), Extent: extent})
	r.Role = framegraph.Next
	return previous, g.findOrAdd(r, extent), valid
}

// ResizableHistory is a [Graph.History] that stays valid across a change of size. Previous then
// has the size that next had in the previous frame, and the stage resamples it.
func (g *Graph) ResizableHistory(name string, width, height int, format cudart.Format) (previous, next Resource, valid bool) {
	r := framegraph.Resource{Format: g.checkImage(width, height, format), Role: framegraph.Previous, Name: name, Owner: g.owner}
	extent := framegraph.Extent{Width: width, Height: height}
	previousExtent := extent
	if i := slices.IndexFunc(g.rec.Valid, func(p framegraph.Persistent) bool { return p.Resource == r }); i >= 0 {
		previousExtent, valid = g.rec.Valid[i].Extent, true
	}
	previous = g.findOrAdd(r, previousExtent)
	r.Role = framegraph.Next
	return previous, g.findOrAdd(r, extent), valid
}

// State is a buffer that persists between frames. It is zero at first, and whenever a History would not be valid.
func (g *Graph) State(name string, bytes int) Resource { return g.newState(name, bytes, g.inputSize) }

// persistentState is a State that also survives a resize.
func (g *Graph) persistentState(name string, bytes int) Resource {
	return g.newState(name, bytes, framegraph.TableKey{})
}

func (g *Graph) newState(name string, bytes int, key framegraph.TableKey) Resource {
	if bytes < 1 {
		g.Fail(invalidf("the size of state %q (%d bytes) must be positive", name, bytes))
	}
	return g.findOrAdd(framegraph.Resource{Bytes: bytes, Role: framegraph.State, Name: name, Owner: g.owner}, framegraph.Extent{Key: key})
}
