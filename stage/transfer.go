package stage

import (
	"cmp"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Upload declares that every frame fills a new image from linear memory, first row first, at the pitch of
// [cudart.Place.Strided]. Unlike a [Graph.Call], it runs on either backend if the memory is the host's.
func (g *Graph) Upload(image Resource, source cudart.Place) {
	g.addTransfer(framegraph.Upload, image, source, &Pass{Writes: []Resource{image}})
}

// Download is the inverse of [Graph.Upload]. The image is copied in its own format: see [Graph.Store].
func (g *Graph) Download(destination cudart.Place, image Resource) {
	g.addTransfer(framegraph.Download, image, destination, &Pass{Reads: []Resource{image}})
}

func (g *Graph) addTransfer(kind framegraph.Kind, image Resource, memory cudart.Place, pass *Pass) {
	location, rowBytes := framegraph.DeviceMemory, image.Width*g.Format(image).Bytes()
	if data, pitch, pinned, ok := memory.HostMemory(); ok {
		if location = framegraph.PageableMemory; pinned {
			location = framegraph.PinnedMemory
		}
		if pitch = cmp.Or(pitch, rowBytes); rowBytes == 0 || pitch < rowBytes || len(data) < rowBytes || (len(data)-rowBytes)/pitch < image.Height-1 {
			g.Fail(invalidf("%d rows of %d bytes at a pitch of %d do not fit in %d bytes", image.Height, rowBytes, pitch, len(data)))
		}
	}
	g.addNode(kind, nil, nil, pass).Operand = len(g.rec.Transfers)
	g.rec.Nodes[len(g.rec.Nodes)-1].Memory = location
	g.rec.Transfers = append(g.rec.Transfers, memory.At(0, 0, 0))
}
