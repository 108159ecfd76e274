package framegraph

import (
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/kernels"
)

// A run of per-pixel functions is split at these lengths, which keeps a pass quick to compile.
const (
	maxSteps     = 32
	maxLoadSteps = 16 // a kernel's loads are unrolled many times
)

// deferredImage is a resource whose pixels are those of base, after the pending Pixel nodes.
type deferredImage struct {
	base    ID
	pending []int
}

type planner struct {
	*Plan
	limits     Usage
	mode       Mode
	stepInputs [][]ID // for each Pixel node, the resources that hold its inputs in memory

	// For each resource:
	images      []deferredImage
	readerCount []int
	unreadCount []int  // the readers that are not planned yet
	lastWriter  []int  // the last pass that may have written it; -1 for none
	isSideInput []bool // a Pixel node reads it as an input, so it will be in memory
	pinned      []bool // the target of a Copy node, which must stay in memory
}

// fuse turns nodes into passes. A per-pixel function goes into the store of the preceding kernel; failing that,
// into the loads of the following kernels; failing that, into a pass with its neighbors.
func (plan *Plan) fuse(nodes []int, limits Usage, mode Mode) {
	count := len(plan.Resources)
	p := &planner{
		Plan: plan, limits: limits, mode: mode, stepInputs: make([][]ID, len(plan.Nodes)),
		images: make([]deferredImage, count), readerCount: make([]int, count), pinned: make([]bool, count),
		isSideInput: make([]bool, count), lastWriter: slices.Repeat([]int{-1}, count),
	}
	for id := range p.images {
		p.images[id].base = ID(id)
	}
	for _, index := range nodes {
		for i, id := range p.Nodes[index].ReadIDs() {
			p.readerCount[id]++
			p.isSideInput[id] = p.isSideInput[id] || i > 0 && p.Nodes[index].Kind == Pixel
		}
	}
	p.unreadCount = slices.Clone(p.readerCount)
	for _, index := range nodes {
		p.addNode(index)
	}
}

func (p *planner) addNode(index int) {
	node := &p.Nodes[index]
	reads, writes := node.ReadIDs(), node.WriteIDs()
	for _, id := range reads {
		if node.Kind != Pixel && p.Resources[id].Role.isMutable() || slices.Contains(writes, id) {
			p.materializeReadersOf(id)
		}
	}
	for _, id := range reads {
		p.unreadCount[id]--
	}
	switch node.Kind {
	case Pixel:
		p.addPixel(index, reads, writes[0])
	case Copy:
		p.addCopy(reads[0], writes[0])
	case Kernel:
		p.addKernel(index, reads, writes)
	default:
		pass := Pass{Kind: node.Kind, Node: index}
		for _, id := range reads {
			p.addInput(&pass, deferredImage{base: p.materialize(id)}, false)
		}
		p.emit(pass, writes...)
	}
}

// materializeReadersOf runs the pending nodes that read a resource, before a pass modifies it.
func (p *planner) materializeReadersOf(modified ID) {
	for id, image := range p.images {
		reads := image.base == modified || slices.ContainsFunc(image.pending, func(node int) bool { return slices.Contains(p.stepInputs[node], modified) })
		if reads && p.unreadCount[id] > 0 {
			p.materialize(ID(id))
		}
	}
}

func (p *planner) addPixel(index int, reads []ID, result ID) {
	source := reads[0]
	for _, id := range reads[1:] {
		p.stepInputs[index] = append(p.stepInputs[index], p.materialize(id))
	}
	if p.mode == Generic {
		p.addGenericPixel(index, source, result)
		return
	}
	// A full run becomes a pass, whose store has room for as many argument bytes again.
	runLimits := Usage{p.limits.ArgsBytes / 2, p.limits.Textures - carrierUsage.Textures, p.limits.Buffers}
	if run := p.images[source].pending; len(run) == maxSteps || !p.nodeUsage(run...).add(p.nodeUsage(index)).fits(runLimits) {
		p.materialize(source)
	}
	if pass, port := p.findProducer(source); pass != nil && p.preservesValues(source) && len(pass.outputNodes[port]) < maxSteps &&
		p.canFuse(pass, index) && !slices.ContainsFunc(p.stepInputs[index], func(id ID) bool { return p.lastWriter[id] >= p.lastWriter[source] }) {
		pass.Outputs[port].Steps = append(pass.Outputs[port].Steps, p.bindStep(pass, index))
		pass.outputNodes[port] = append(pass.outputNodes[port], index)
		p.redirectStore(source, result)
		return
	}
	p.images[result] = deferredImage{p.images[source].base, append(slices.Clone(p.images[source].pending), index)}
	if p.isSideInput[result] { // a later pass would keep its reader from fusing into the kernel before it
		p.materialize(result)
	}
}

// addGenericPixel stores a function's result as 32-bit floats, as fusion would keep it, unless its reader sees the format.
func (p *planner) addGenericPixel(index int, source, result ID) {
	if !slices.ContainsFunc(p.Nodes[index:], func(n Node) bool { return n.Kind > Copy && slices.Contains(n.Reads[:], result) }) {
		p.Resources[result].Format = cudart.RGBA32F
	}
	p.emitCarrier(deferredImage{source, []int{index}}, result)
}

func (p *planner) addCopy(source, target ID) {
	image, format := p.images[source], p.Resources[target].Format
	switch producer, _ := p.findProducer(source); {
	case p.mode == Generic:
		p.emitCarrier(image, target)
	case producer != nil && (p.preservesValues(source) || p.Resources[source].Format == format):
		p.redirectStore(source, target)
	case len(image.pending) == 0 && p.Resources[image.base].Format == format:
		pass := Pass{Kind: Copy, Node: -1}
		p.addInput(&pass, image, false)
		p.emit(pass, target)
	default:
		p.emitCarrier(image, target)
	}
	p.pinned[target] = true
}

func (p *planner) addKernel(index int, reads, writes []ID) {
	node := &p.Nodes[index]
	pass := Pass{Kind: Kernel, Node: index, Kernel: node.Function}
	for i, id := range reads {
		sampled, image := signatureOf(node).Sampled[i], p.images[id]
		srgb := (sampled || node.Averages && i == 0) && p.startsWith(image, builtin.DecodeSRGB) && p.Resources[image.base].Format == cudart.RGBA8
		if srgb {
			image.pending = image.pending[1:]
		}
		// The texture unit filters before any fused step runs. Only sanitize can be fused, since sample() filters again if it applies.
		onlySanitizes := len(image.pending) == 1 && (p.startsWith(image, builtin.Sanitize) || p.startsWith(image, builtin.SanitizeFloat))
		if sampled && len(image.pending) > 0 && (!onlySanitizes || signatureOf(node).SampledUnchecked[i]) ||
			len(image.pending) > maxLoadSteps || !p.canFuse(&pass, image.pending...) {
			image, srgb = deferredImage{base: p.materialize(id)}, false
		}
		p.addInput(&pass, image, srgb)
	}
	p.emit(pass, writes...)
}

func (p *planner) startsWith(image deferredImage, f kernels.Typed[kernels.NoArgs]) bool {
	return len(image.pending) > 0 && p.Nodes[image.pending[0]].Function == f.Function().Linkable()
}

// materialize puts a resource's pixels in memory, with a separate pass if nodes are pending.
func (p *planner) materialize(id ID) ID {
	if image := p.images[id]; len(image.pending) > 0 {
		p.emitCarrier(image, id)
	}
	return p.images[id].base
}

// emitCarrier adds a pass that only runs per-pixel functions.
func (p *planner) emitCarrier(source deferredImage, target ID) {
	pass := Pass{Kind: Kernel, Node: -1, Kernel: builtin.CopyPixels.Function().Linkable()}
	p.addInput(&pass, source, false)
	p.emit(pass, target)
}

func (p *planner) emit(pass Pass, writes ...ID) {
	for _, id := range pass.IDs {
		if p.Resources[id].Role.isMutable() && pass.Node >= 0 && slices.Contains(p.Nodes[pass.Node].Reads[:], id) {
			p.lastWriter[id] = len(p.Passes)
		}
	}
	for i := range pass.Resources {
		// Every four-channel format but the integers can be read through the texture unit, as RGBA32F is.
		if format := &pass.Resources[i].Format; p.mode == Generic && format.Channels == 4 && !format.IsInteger() {
			*format = cudart.RGBA32F
		}
	}
	for _, id := range writes {
		pass.Outputs, pass.outputNodes = append(pass.Outputs, link.Port{Resource: p.bindOutput(&pass, p.appendResource(&pass, id, false), id)}), append(pass.outputNodes, nil)
		p.images[id], p.lastWriter[id] = deferredImage{base: id}, len(p.Passes)
	}
	p.Passes = append(p.Passes, pass)
}

func (p *planner) addInput(pass *Pass, image deferredImage, srgb bool) {
	port := link.Port{Resource: p.bindInput(pass, image.base, srgb)}
	for _, node := range image.pending {
		port.Steps = append(port.Steps, p.bindStep(pass, node))
	}
	pass.Inputs, pass.inputNodes = append(pass.Inputs, port), append(pass.inputNodes, image.pending)
}

func (p *planner) bindStep(pass *Pass, node int) link.Step {
	step := link.Step{Function: p.Nodes[node].Function}
	for _, id := range p.stepInputs[node] {
		step.Inputs = append(step.Inputs, p.bindInput(pass, id, false))
	}
	return step
}

// bindInput returns a resource's index in pass.Resources, and adds it on first use.
func (p *planner) bindInput(pass *Pass, id ID, srgb bool) int {
	for i := range pass.IDs {
		if pass.IDs[i] == id && pass.Resources[i].SRGB == srgb {
			return i
		}
	}
	return p.appendResource(pass, id, srgb)
}

func (p *planner) appendResource(pass *Pass, id ID, srgb bool) int {
	pass.IDs, pass.Resources = append(pass.IDs, id), append(pass.Resources, link.Resource{Format: p.Resources[id].Format, SRGB: srgb})
	return len(pass.IDs) - 1
}

// bindOutput makes one of a pass's resources the image that it writes.
func (p *planner) bindOutput(pass *Pass, resource int, id ID) int {
	image := &p.Resources[id]
	pass.IDs[resource], pass.Resources[resource] = id, link.Resource{Format: image.Format, Unclamped: image.Unclamped && image.Format.IsFloat()}
	return resource
}

// findProducer returns the kernel and the output that write a resource, if its only reader may take over that store.
func (p *planner) findProducer(id ID) (pass *Pass, port int) {
	index := p.lastWriter[id]
	if index < 0 || p.readerCount[id] != 1 || p.pinned[id] || p.Resources[id].Role != Transient || p.Passes[index].Kind != Kernel {
		return nil, 0
	}
	pass = &p.Passes[index]
	return pass, slices.IndexFunc(pass.Outputs, func(port link.Port) bool { return pass.IDs[port.Resource] == id })
}

// redirectStore makes the producer of source write target instead.
func (p *planner) redirectStore(source, target ID) {
	pass, port := p.findProducer(source)
	p.bindOutput(pass, pass.Outputs[port].Resource, target)
	p.images[target], p.lastWriter[target] = deferredImage{base: target}, p.lastWriter[source]
}

// preservesValues reports whether an image only rounds what it stores. Fusion cannot eliminate one that clamps or drops channels.
func (p *planner) preservesValues(id ID) bool {
	format := p.Resources[id].Format
	return format.IsFloat() && format.Channels == 4
}
