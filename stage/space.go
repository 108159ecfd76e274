package stage

import (
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// spaceIndex is 1 + an index in storage.states, so a later state has a greater one. It is negated
// for a named image that a stage reads, and is 0 for an image that has no color space.
type spaceIndex int32

// SetColor replaces the current image, which keeps its color space. An image from [Graph.Color] or [Graph.Input] has the
// space that it was returned in. A pass's output has the space of its input that Color returned last, or else of
// its first named input. Any other image is in the space of the stage's last call to Color.
// In color, NaN counts as 0, and an infinity as the largest finite value.
func (g *Graph) SetColor(image Resource) {
	g.resource(image)
	index := g.getSpaceIndex(image.id)
	if index == 0 {
		index = g.scope.spaceIndex
	}
	// A stage that never called Color may have assumed the space of the current image. Only plain linear RGB is unambiguous.
	isLinear := g.color.image.id != 0 && g.color.form == linearStraight && g.color.alpha == pixel.Ignored && g.color.primaries == pixel.BT709 && g.color.maxCode == 0
	if index != 0 {
		g.color = g.storage.states[max(index, -index)-1]
	}
	if g.setColor(image); index == 0 && !isLinear {
		g.Fail(invalidf("the image given to SetColor has no color space: call Color first, or use SetSource"))
	}
	g.color.needsSanitize, g.ended = true, false
}

// recordRequest notes that Color returns the current image for a space.
func (g *Graph) recordRequest(space Space) {
	g.scope.space, g.scope.spaceIndex = space, g.recordSpace(g.color)
}

// recordSpace attaches a state to its image.
func (g *Graph) recordSpace(state colorState) spaceIndex {
	g.storage.states = append(g.storage.states, state)
	index := spaceIndex(len(g.storage.states))
	g.setSpaceIndex(state.image.id, index)
	return index
}

// inheritSpace gives a node's outputs the color space of its inputs.
func (g *Graph) inheritSpace(node *framegraph.Node) {
	var inherited spaceIndex
	for _, id := range node.ReadIDs() {
		if index := g.getSpaceIndex(id); inherited == 0 || index > max(inherited, 0) {
			inherited = index
		}
	}
	for _, id := range node.WriteIDs() {
		g.setSpaceIndex(id, inherited)
	}
}

func (g *Graph) getSpaceIndex(id framegraph.ID) spaceIndex {
	if int(id) >= len(g.storage.spaces) {
		return 0
	}
	return g.storage.spaces[id]
}

func (g *Graph) setSpaceIndex(id framegraph.ID, index spaceIndex) {
	for int(id) >= len(g.storage.spaces) {
		g.storage.spaces = append(g.storage.spaces, 0)
	}
	g.storage.spaces[id] = index
}
