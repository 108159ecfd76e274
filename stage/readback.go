package stage

import "github.com/glcuda/glcuda/internal/framegraph"

// Receiver gets the contents of a buffer that a frame read back.
type Receiver interface {
	// Receive is called inside a later Run or a Flush, on its goroutine, once for each frame and in their order.
	// The time, seed and batch index are that frame's. data is valid until Receive returns.
	Receive(data []byte, time float64, seed uint32, index int)
}

// ReadBack declares that the contents of a [Graph.State] buffer at this point go to receiver, without waiting for the GPU.
func (g *Graph) ReadBack(buffer Resource, receiver Receiver) {
	if receiver == nil || g.resource(buffer).Bytes == 0 {
		g.Fail(invalidf("ReadBack needs a State buffer and a non-nil Receiver"))
	}
	g.addNode(framegraph.ReadBack, nil, nil, &Pass{Reads: []Resource{buffer}}).Operand = len(g.rec.Receivers)
	g.rec.Receivers = append(g.rec.Receivers, receiver)
}
