package framegraph

import "github.com/glcuda/glcuda/cudart"

// IsExternal reports whether resources of a role are buffers that the frame does not own. Recording.Buffers describes them.
func (r Role) IsExternal() bool { return r == BatchBuffer || r == DeviceBuffer || r == GLBuffer }

// isMutable reports whether a pass that reads a resource of this role may also write it.
func (r Role) isMutable() bool { return r == State || r.IsExternal() }

// ExternalBuffer is the part of an external resource that may change without a new plan.
type ExternalBuffer struct {
	ID    ID
	Bytes int
	// Device is the memory of a DeviceBuffer, and GL the *gltex.Buffer of a GLBuffer.
	Device cudart.Buffer
	GL     any
	// Recording.Floats[FloatsStart:FloatsEnd] is the contents of a BatchBuffer that the host fills.
	FloatsStart, FloatsEnd int
}

// IsBatched reports whether all frames of a batch meet at a pass.
func (p *Plan) IsBatched(pass int) bool {
	return p.Passes[pass].Node >= 0 && p.Nodes[p.Passes[pass].Node].Batched
}

// GetBuffer returns the description of an external resource.
func (r *Recording) GetBuffer(id ID) *ExternalBuffer {
	for i := range r.Buffers {
		if r.Buffers[i].ID == id {
			return &r.Buffers[i]
		}
	}
	return nil
}
