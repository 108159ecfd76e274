package framegraph

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
)

// hasInitialContents reports whether a resource can be read before any node writes it.
func (r *Resource) hasInitialContents() bool {
	return r.Role == Input || r.Role == Previous || r.Role == Table || r.Role.isMutable()
}

// validate checks every node, including those that will be culled.
func (p *Plan) validate() error {
	written := make([]bool, len(p.Resources))
	for id := range p.Resources {
		written[id] = p.Resources[id].hasInitialContents()
	}
	for i := range p.Nodes {
		node := &p.Nodes[i]
		if err := p.validateNode(node, written); err != nil {
			return &Error{node.Stage, err}
		}
		for _, id := range node.WriteIDs() {
			written[id] = true
		}
	}
	return nil
}

func (p *Plan) validateNode(node *Node, written []bool) error {
	reads, writes := node.ReadIDs(), node.WriteIDs()
	for i, id := range reads {
		if !written[id] {
			return fmt.Errorf("the resource Pass.Reads[%d] is read before anything writes it: %w", i, cudart.ErrInvalid)
		}
	}
	for i, id := range writes {
		inPlace := node.Kind == Call && p.Resources[id].Role == Shared
		if written[id] && !inPlace || slices.Contains(writes[:i], id) {
			return fmt.Errorf("the resource Pass.Writes[%d] is not a new image, and a pass cannot overwrite one: %w", i, cudart.ErrInvalid)
		}
	}
	switch {
	case node.Function == nil:
		return nil
	case signatureOf(node).PerPixel && node.Kind != Pixel:
		return fmt.Errorf("%s is a per-pixel function: use Map, not Launch: %w", node.Function.Name(), cudart.ErrInvalid)
	case !signatureOf(node).PerPixel && node.Kind == Pixel:
		return fmt.Errorf("%s is a kernel: use Launch, not Map: %w", node.Function.Name(), cudart.ErrInvalid)
	case node.Kind == Pixel:
		reads, writes = reads[1:], nil
	}
	return node.Function.CheckSlots(p.formatsOf(reads), p.formatsOf(writes))
}

func (p *Plan) formatsOf(ids []ID) (formats []cudart.Format) {
	for _, id := range ids {
		formats = append(formats, p.Resources[id].Format)
	}
	return formats
}
