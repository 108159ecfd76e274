package stage

import (
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/kernels"
)

// BatchSize is the number of frames in the frame's batch.
func (g *Graph) BatchSize() int { return max(g.rec.BatchSize, 1) }

// LaunchBatch declares a kernel as a batch pass: it runs once every frame of the batch has reached it, so each
// frame must declare the same sequence of batch passes. On CUDA one launch serves all frames, each with its own
// arguments and resources. Its grid is the largest of theirs, so the kernel must test its position.
func (g *Graph) LaunchBatch[A any](f kernels.Typed[A], args A, pass Pass) {
	g.declareBatched(false, func() { g.Launch(f, args, pass) })
}

// CallBatch is [Graph.Call] as a batch pass. The runner runs once, with the first frame's resources.
func (g *Graph) CallBatch(runner Runner, pass Pass) {
	g.declareBatched(false, func() { g.Call(runner, pass) })
}

// CallHost is a batch pass that waits for earlier transfers, and runs the runner once with a nil Call. It works on either backend.
func (g *Graph) CallHost(runner Runner) { g.declareBatched(true, func() { g.Call(runner, Pass{}) }) }

func (g *Graph) declareBatched(onHost bool, declare func()) {
	count := len(g.rec.Nodes)
	if declare(); len(g.rec.Nodes) > count {
		node := &g.rec.Nodes[len(g.rec.Nodes)-1]
		node.Batched, node.OnHost = true, onHost
	}
}

// UploadBatch is a batch pass that fills a [Graph.BatchBuffer] from host memory.
func (g *Graph) UploadBatch(buffer Resource, source cudart.Place) {
	g.addBatchTransfer(framegraph.Upload, buffer, source)
}

// DownloadBatch is the inverse of [Graph.UploadBatch].
func (g *Graph) DownloadBatch(destination cudart.Place, buffer Resource) {
	g.addBatchTransfer(framegraph.Download, buffer, destination)
}

func (g *Graph) addBatchTransfer(kind framegraph.Kind, buffer Resource, memory cudart.Place) {
	data, _, pinned, ok := memory.HostMemory()
	switch desc := g.rec.GetBuffer(buffer.id); {
	case g.resource(buffer).Role != framegraph.BatchBuffer:
		g.Fail(invalidf("the resource of a batch transfer is not from BatchBuffer"))
	case !ok || len(data) < desc.Bytes:
		g.Fail(invalidf("the transfer needs %d bytes of open host memory, but has %d", desc.Bytes, len(data)))
	default:
		location := framegraph.PinnedMemory
		if !pinned {
			location, memory = framegraph.PageableMemory, cudart.Host(data)
		}
		g.declareBatched(false, func() { g.addNode(kind, nil, nil, &Pass{Reads: []Resource{buffer}}).Operand = len(g.rec.Transfers) })
		g.rec.Nodes[len(g.rec.Nodes)-1].Memory, g.rec.Transfers = location, append(g.rec.Transfers, memory.At(0, 0, 0).Strided(0, 0))
	}
}

// BatchBuffer is a buffer that all frames of the batch share, with undefined initial contents. Its key is a pointer,
// and each frame declares the same size for it. Like a State, it goes in Pass.Reads, and may also be written.
func (g *Graph) BatchBuffer(name string, key any, bytes int) Resource {
	return g.addExternal(framegraph.BatchBuffer, name, key, 0, framegraph.ExternalBuffer{Bytes: bytes})
}

// DeviceBuffer is [Graph.BatchBuffer] for the caller's memory. A frame that uses it runs on CUDA.
func (g *Graph) DeviceBuffer(name string, key any, memory cudart.Buffer) Resource {
	memory, err := memory.Slice(0, memory.Size()) // the frame must not own it
	if err != nil {
		g.Fail(invalidf("the device memory of %q: %w", name, err))
	}
	return g.addExternal(framegraph.DeviceBuffer, name, key, 0, framegraph.ExternalBuffer{Bytes: memory.Size(), Device: memory})
}

// DeclareGLBuffer declares the first bytes of buffer, a *gltex.Buffer, as memory that kernels write on either backend.
func DeclareGLBuffer(g *Graph, name string, buffer any, bytes int) Resource {
	if !g.rec.HasGL {
		g.Fail(invalidf("a GL buffer needs a pipeline: an engine has no GL"))
	}
	return g.addExternal(framegraph.GLBuffer, name, g.owner.Stage, 0, framegraph.ExternalBuffer{Bytes: bytes, GL: buffer})
}

// FindBuffer returns the frame's last buffer with this key, and its size.
func (g *Graph) FindBuffer(key any) (buffer Resource, bytes int, ok bool) {
	if desc := g.findExternal(key); desc != nil {
		return Resource{id: desc.ID, frame: g.frame}, desc.Bytes, true
	}
	return Resource{}, 0, false
}

// NewValues is a constant buffer of count floats, which may differ in each frame.
// The stage fills values, which are zero, before its next call of NewValues.
func (g *Graph) NewValues(name string, key any, count int) (buffer Resource, values []float32) {
	start := len(g.rec.Floats)
	g.rec.Floats = slices.Grow(g.rec.Floats, count)[:start+count]
	clear(g.rec.Floats[start:])
	desc := framegraph.ExternalBuffer{Bytes: 4 * count, FloatsStart: start, FloatsEnd: start + count}
	return g.addExternal(framegraph.BatchBuffer, name, key, g.Index(), desc), g.rec.Floats[start:]
}

// FindValues returns the values of the frame's last [Graph.NewValues] with this key, or nil.
func (g *Graph) FindValues(key any) []float32 {
	if desc := g.findExternal(key); desc != nil {
		return g.rec.Floats[desc.FloatsStart:desc.FloatsEnd]
	}
	return nil
}

func (g *Graph) findExternal(key any) *framegraph.ExternalBuffer {
	for i := range slices.Backward(g.rec.Buffers) {
		if g.rec.Resources[g.rec.Buffers[i].ID].Owner.Stage == key {
			return &g.rec.Buffers[i]
		}
	}
	return nil
}

// addExternal always adds a resource. Frames share the memory of those whose name, key, occurrence and order are equal.
func (g *Graph) addExternal(role framegraph.Role, name string, key any, occurrence int, desc framegraph.ExternalBuffer) Resource {
	if desc.Bytes < 0 {
		g.Fail(invalidf("the size of %q (%d bytes) is negative", name, desc.Bytes))
	}
	r := framegraph.Resource{Role: role, Name: name, Owner: framegraph.Owner{Stage: key, Occurrence: occurrence}}
	for g.find(r) != 0 {
		r.Owner.Ordinal++
	}
	buffer := g.add(r, framegraph.Extent{})
	desc.ID = buffer.id
	g.rec.Buffers = append(g.rec.Buffers, desc)
	return buffer
}
