package stage

import (
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"

	"github.com/glcuda/glcuda/internal/framegraph"
)

// Limits of [Graph.Run].
const (
	// MaxDepth is the maximum nesting depth of child stages.
	MaxDepth = 16
	// MaxChildStages is the maximum number of child stages in one frame.
	MaxChildStages = 1024
)

// scope is the state of the Declare that is running.
type scope struct {
	stage Stage
	depth int // 0 for a stage of the chain
	// firstChild is the index in storage.children of the stage's first child.
	firstChild int
	// space and spaceIndex describe the stage's last call to Color. spaceIndex is 0 before the first.
	space      Space
	spaceIndex spaceIndex
}

// childKey identifies a child stage from frame to frame. It has no address, so a child may be a temporary value.
type childKey struct {
	parent int // the parent's Owner.Occurrence
	kind   reflect.Type
	// offset is 1 + the child's offset in its parent's struct, or 0 if it is not a field. Only then is name set.
	offset uintptr
	name   string
	// ordinal counts the earlier children that are equal in the other fields.
	ordinal int
}

var childSeed = maphash.MakeSeed()

// Run declares child stages at this point, as if they were in the chain: each is validated, is skipped if
// Disabled, and has its own history and state. The names that they save are visible until the caller's Declare returns.
//
// A child that is a field of its parent is identified by that field. Any other is identified by its type,
// its Name, and its position among the children that have the same two; so to omit one, set Disabled.
func (g *Graph) Run(children ...Stage) {
	for _, child := range children {
		if g.err != nil {
			return
		}
		if err := g.runChild(child); err != nil {
			g.err = fmt.Errorf("child stage %s: %w", NameOf(child), err)
		}
	}
}

// Redirect reports whether another stage called the Declare of s directly. If so, it has passed s to [Graph.Run], and
// that Declare must return. Every built-in stage starts with it, so embedding one or calling its Declare is safe.
func (g *Graph) Redirect(s Stage) bool {
	if g.scope.stage == s {
		return false
	}
	g.Run(s)
	return true
}

func (g *Graph) runChild(child Stage) error {
	switch g.childCount++; {
	case g.scope.depth == MaxDepth:
		return invalidf("child stages are nested deeper than the limit of %d", MaxDepth)
	case g.childCount > MaxChildStages:
		return invalidf("the number of child stages exceeds the limit of %d", MaxChildStages)
	}
	if err := checkStage(child); err != nil {
		return err
	}
	if owner := g.identifyChild(child); !child.Common().Disabled {
		g.declareInScope(child, owner, g.scope.depth+1)
	}
	return g.err
}

func (g *Graph) identifyChild(child Stage) framegraph.Owner {
	key, parent := childKey{parent: g.owner.Occurrence, kind: reflect.TypeOf(child)}, reflect.ValueOf(g.scope.stage)
	if offset := reflect.ValueOf(child).Pointer() - parent.Pointer(); offset < parent.Type().Elem().Size() {
		key.offset = offset + 1
	} else {
		key.name = child.Common().Name
	}
	siblings := g.storage.children[g.scope.firstChild:]
	g.storage.children = append(g.storage.children, key)
	key.ordinal = countEqual(siblings, key)
	return framegraph.Owner{Stage: g.owner.Stage, Occurrence: int(maphash.Comparable(childSeed, key))}
}

func countEqual[T comparable](values []T, value T) (count int) {
	for _, v := range values {
		if v == value {
			count++
		}
	}
	return count
}

// declareInScope calls a stage's Declare, and then restores the scope of its parent.
func (g *Graph) declareInScope(s Stage, owner framegraph.Owner, depth int) {
	if g.rec.Unfused && g.isLastWritten(g.color.image) {
		g.settle()
	}
	parent, parentOwner, parentInputSize := g.scope, g.owner, g.inputSize
	g.scope, g.owner = scope{stage: s, depth: depth, firstChild: len(g.storage.children)}, owner
	g.inputSize = framegraph.TableKey{Numbers: [4]int{g.size[0], g.size[1]}}
	firstResource, firstNode, working, dither := len(g.rec.Resources), len(g.rec.Nodes), g.working, g.dither

	s.Declare(g)

	g.checkWritten(firstResource, g.rec.Nodes[firstNode:])
	if g.ended && len(g.rec.Nodes) > firstNode { // a later Load continues as if the sink were not there
		g.working, g.dither = working, dither
	}
	g.removeNamesDeeperThan(depth)
	g.storage.children = g.storage.children[:g.scope.firstChild]
	g.scope, g.owner, g.inputSize = parent, parentOwner, parentInputSize
}

// isLastWritten reports whether an image has four channels and is the result of the last node.
func (g *Graph) isLastWritten(image Resource) bool {
	nodes := g.rec.Nodes
	return len(nodes) > 0 && slices.Contains(nodes[len(nodes)-1].WriteIDs(), image.id) && g.Format(image).Channels == 4
}
