package main

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/stage"
)

// againstNPP times a stage and each of NPP's ways. The peer is the fastest of those that give our result.
func (r *rig) againstNPP(c nppCase, encoding pixel.Encoding) result {
	ways := must(r.npp())[c.operation]
	inputs := r.textures("input", cmp.Or(c.from, fourK), gltex.RGBA8, rotation)
	outputs := r.textures("output", cmp.Or(c.to, fourK), gltex.RGBA8, rotation)
	probe := r.textures("probe", cmp.Or(c.from, fourK), gltex.RGBA8, 1)
	for _, textures := range [][]*gltex.Texture{inputs, outputs, probe} {
		setColor(pixel.Color{Encoding: encoding}, textures...)
	}
	if resize, ok := c.stage.(*stage.Resize); ok {
		resize.Width, resize.Height = outputs[0].Width(), outputs[0].Height()
	}
	e := r.engine(c.stage)
	measured := result{ours: r.engineTime(e, inputs, outputs), floor: r.copyFloor(inputs[0], outputs[0])}

	noise := download(inputs[0])
	peer := r.newNPPPeer(c, sizeOf(inputs[0]), sizeOf(outputs[0]))
	peer.upload(noise, peer.sources[:]...)
	timed := peer.timeWays(ways)

	ours, nppPixels := newProbeImages(noise, sizeOf(probe[0]), c.image, encoding)
	check(probe[0].UploadBytes(ours, 0))
	r.runEngine(e, probe[0], outputs[0])
	peer.upload(nppPixels, peer.sources[0])
	result := download(outputs[0])
	for i, way := range timed {
		check(peer.targets[0].Fill(r.stream, 0))
		check(r.ctx.Do(func() error { return peer.run(way.nppWay, 0) }))
		difference := c.difference(result, peer.download(), peer.to, encoding)
		if difference <= tolerance || i == len(timed)-1 {
			measured.peer = way.us
			r.checkDifference(difference, "against "+way.name)
			break
		}
		r.notef("NPP %s gives another result: it differs by %d", way.name, difference)
	}
	return measured
}

type timedWay struct {
	nppWay
	us float64
}

// timeWays gives the ways that NPP accepts, the fastest first.
func (p *nppPeer) timeWays(ways []nppWay) (timed []timedWay) {
	check(p.ctx.Do(func() error {
		for _, way := range ways {
			if err := p.run(way, 0); errors.Is(err, errNotOffered) {
				continue
			} else if err != nil {
				p.notef("NPP %s rejects: %v", way.name, err)
				continue
			}
			us := p.streamTime(func(i int) { check(p.run(way, i)) })
			p.notef("NPP %s: %.1f µs", way.name, us)
			timed = append(timed, timedWay{way, us})
		}
		if timed == nil {
			return errors.New("NPP has no way to this result")
		}
		return nil
	}))
	slices.SortFunc(timed, func(a, b timedWay) int { return cmp.Compare(a.us, b.us) })
	return timed
}

// margin is the pixels around NPP's source, which its filters read past the edges.
const margin = 32

// nppPeer is the linear memory of one case.
type nppPeer struct {
	*rig
	job              nppJob
	channels         int
	from, to         size
	sources, targets [rotation]cudart.Buffer
}

func (r *rig) newNPPPeer(c nppCase, from, to size) *nppPeer {
	p := &nppPeer{rig: r, channels: 4, from: from, to: to}
	if c.rgb {
		p.channels = 3
	}
	pitch := func(width int) int { return ceilDiv(width*p.channels, 512) * 512 }
	alloc := func(bytes int) cudart.Buffer { return closeAfterCase(r, must(r.ctx.Alloc(bytes))) }
	sourcePitch, targetPitch := pitch(from.width+2*margin), pitch(to.width)
	for i := range rotation {
		p.sources[i], p.targets[i] = alloc(sourcePitch*(from.height+2*margin)), alloc(targetPitch*to.height)
	}
	scratch := alloc(8 * p.sources[0].Size())
	p.job = nppJob{
		scratch: scratch.Pointer(), scratchBytes: uint64(scratch.Size()),
		stream: uint64(r.stream.Handle()), radius: int32(c.radius), values: c.values,
		sourcePitch: int32(sourcePitch), width: int32(from.width), height: int32(from.height),
		targetPitch: int32(targetPitch), targetWidth: int32(to.width), targetHeight: int32(to.height),
	}
	if len(c.weights) > 0 {
		fixed := make([]int32, len(c.weights))
		for i, weight := range c.weights {
			fixed[i] = int32(math.Round(float64(weight) * 65536))
		}
		floats, integers := alloc(4*len(fixed)), alloc(4*len(fixed))
		check(cudart.Copy(r.stream, floats.Place(), cudart.Host(c.weights), cudart.Dim{}))
		check(cudart.Copy(r.stream, integers.Place(), cudart.Host(fixed), cudart.Dim{}))
		p.job.floats, p.job.integers = floats.Pointer(), integers.Pointer()
	}
	return p
}

func (p *nppPeer) run(way nppWay, i int) error {
	p.job.source = p.sources[i%rotation].Pointer() + uint64(margin*(int(p.job.sourcePitch)+p.channels))
	p.job.target = p.targets[i%rotation].Pointer()
	return way.run(&p.job)
}

// upload gives RGBA pixels a margin that repeats their edges, and puts them in each buffer.
func (p *nppPeer) upload(pixels []byte, buffers ...cudart.Buffer) {
	padded, n := make([]byte, buffers[0].Size()), p.channels
	for y := range p.from.height + 2*margin {
		from, to := pixels[min(max(y-margin, 0), p.from.height-1)*4*p.from.width:], padded[y*int(p.job.sourcePitch):]
		repack(to[margin*n:], n, from, 4, p.from.width)
		for x := range margin {
			copy(to[x*n:], from[:n])
			copy(to[(margin+p.from.width+x)*n:], from[4*(p.from.width-1):][:n])
		}
	}
	check(buffers[0].Upload(p.stream, padded))
	for _, buffer := range buffers[1:] {
		check(cudart.Copy(p.stream, buffer.Place(), buffers[0].Place(), cudart.Dim{}))
	}
}

// download gives the first target as RGBA pixels.
func (p *nppPeer) download() []byte {
	rows, pixels := make([]byte, p.targets[0].Size()), make([]byte, 4*p.to.width*p.to.height)
	check(p.targets[0].Download(p.stream, rows))
	for y := range p.to.height {
		repack(pixels[4*y*p.to.width:], 4, rows[y*int(p.job.targetPitch):], p.channels, p.to.width)
	}
	return pixels
}

// repack copies a row between layouts of three or four channels.
func repack(to []byte, toChannels int, from []byte, fromChannels, width int) {
	if toChannels == fromChannels {
		copy(to, from[:width*fromChannels])
		return
	}
	for x := range width {
		*(*[3]byte)(to[x*toChannels:]) = [3]byte(from[x*fromChannels:])
	}
}
