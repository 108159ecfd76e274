package gltex

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/imageconv"
	"github.com/glcuda/glcuda/internal/parallel"
)

// rowWork is the CPU's part of a transfer.
type rowWork interface {
	// VisitRow fills or uses the texels of row y. It runs for several rows at once.
	VisitRow(y int, texels []byte)
}

type rowFunc func(y int, texels []byte)

func (f rowFunc) VisitRow(y int, texels []byte) { f(y, texels) }

// pixelBuffer stages a bridge's uploads and downloads. It grows to the largest of them.
type pixelBuffer struct {
	globject.Staging
	inUse  globject.Fence
	runner parallel.Runner
	// These are fields so that a download does not allocate.
	task   bandTask
	loader imageconv.RowLoader
}

// bandTask applies work to the rows of a band.
type bandTask struct {
	work               rowWork
	texels             []byte
	firstRow, rowBytes int
}

func (t *bandTask) ProcessRange(from, to int) {
	for y := t.firstRow + from; y < t.firstRow+to; y++ {
		t.work.VisitRow(y, t.texels[y*t.rowBytes:][:t.rowBytes])
	}
}

// reserve ensures size bytes that no pending GL command uses.
func (p *pixelBuffer) reserve(size int) (err error) {
	if err = p.inUse.Wait(); err == nil && len(p.Bytes) < size {
		p.Delete()
		p.Staging, err = globject.NewStaging(size)
	}
	return err
}

func (p *pixelBuffer) eachRow(band globject.Band, rowBytes int, work rowWork) {
	p.task = bandTask{work, p.Bytes, band.From, rowBytes}
	p.runner.Run(&p.task, band.To-band.From, rowBytes)
	p.task = bandTask{}
}

func (p *pixelBuffer) upload(texture *globject.Image, fill rowWork) error {
	if err := p.reserve(texture.Bytes(0)); err != nil {
		return err
	}
	for i := range texture.BandCount() {
		band := texture.Band(i)
		p.eachRow(band, texture.RowBytes(), fill)
		texture.WriteBand(band, p.Name)
		p.inUse.Set()
		gl.Flush()
	}
	return nil
}

func (p *pixelBuffer) download(texture *globject.Image, use rowWork) error {
	if err := p.reserve(texture.Bytes(0)); err != nil {
		return err
	}
	var fences [globject.MaxBandCount]globject.Fence
	defer func() {
		for i := range fences {
			fences[i].Delete()
		}
	}()
	for i := range texture.BandCount() {
		texture.ReadBand(texture.Band(i), p.Name)
		fences[i].Set()
	}
	for i := range texture.BandCount() {
		if err := fences[i].Wait(); err != nil {
			return err
		}
		p.eachRow(texture.Band(i), texture.RowBytes(), use)
	}
	return nil
}

func (p *pixelBuffer) delete() {
	p.inUse.Delete()
	p.Delete()
}
