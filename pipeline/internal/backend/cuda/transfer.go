package cuda

import (
	"cmp"
	"errors"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/parallel"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// maxStagedBytes limits the pinned memory of one transfer. The driver stages a larger image itself.
const maxStagedBytes = 32 << 20

// rowCopy copies rows between host memory of two pitches.
type rowCopy struct {
	destination, source           []byte
	destinationPitch, sourcePitch int
	rowBytes, rowCount            int
}

// ProcessRange implements parallel.Task.
func (c *rowCopy) ProcessRange(from, to int) {
	if c.destinationPitch == c.rowBytes && c.sourcePitch == c.rowBytes {
		parallel.CopyUncached(c.destination[from*c.rowBytes:to*c.rowBytes], c.source[from*c.rowBytes:])
		return
	}
	for y := from; y < to; y++ {
		copy(c.destination[y*c.destinationPitch:][:c.rowBytes], c.source[y*c.sourcePitch:])
	}
}

// stagingBuffer is pinned memory between a Go slice and an image. The driver's own staging copies on one core, and waits for each transfer.
type stagingBuffer struct {
	memory      *cudart.Pinned
	transferred *cudart.Event // follows the GPU's last access to memory
	rows        rowCopy       // the CPU's part of the current transfer
}

// stagingRing reuses its buffers in turn. It has one for each plane of a video frame.
type stagingRing struct {
	buffers [4]stagingBuffer
	// usedCount buffers have been used since the ring was rewound.
	usedCount int
	runner    parallel.Runner
}

// acquireBuffer returns the next buffer, idle and with at least the given size.
func (r *stagingRing) acquireBuffer(context *cudart.Context, bytes int) (s *stagingBuffer, err error) {
	s = &r.buffers[r.usedCount%len(r.buffers)]
	if s.transferred == nil {
		s.transferred, err = context.NewEvent()
	} else {
		err = s.transferred.Synchronize()
	}
	if size := len(s.memory.Bytes()); err == nil && size < bytes {
		if err = s.memory.Close(); err == nil {
			s.memory, err = context.AllocPinned(max(bytes, min(size+size/2, maxStagedBytes)))
		}
	}
	if err == nil {
		r.usedCount++
	}
	return s, err
}

func (r *stagingRing) copyRows(s *stagingBuffer) {
	r.runner.ThreadLimit = 4 // more threads copy no faster
	r.runner.Run(&s.rows, s.rows.rowCount, s.rows.rowBytes)
	s.rows = rowCopy{}
}

func (r *stagingRing) close() (err error) {
	for _, s := range &r.buffers {
		err = errors.Join(err, s.memory.Close(), s.transferred.Close())
	}
	clear(r.buffers[:])
	return err
}

// describeRows returns the copy from a Go slice to packed rows of an image. ok is false if the transfer is not staged,
// which includes a slice that is too small: cudart reports that.
func describeRows(host cudart.Place, image backend.Memory) (rows rowCopy, ok bool) {
	data, pitch, pinned, ok := host.HostMemory()
	if !ok || pinned || !image.IsImage() {
		return rows, false
	}
	rowBytes := image.Width * image.Format.Bytes()
	rows = rowCopy{source: data, sourcePitch: cmp.Or(pitch, rowBytes), destinationPitch: rowBytes, rowBytes: rowBytes, rowCount: image.Height}
	fits := rows.sourcePitch >= rowBytes && len(data) >= rowBytes && (len(data)-rowBytes)/rows.sourcePitch >= image.Height-1
	return rows, fits && rowBytes*image.Height <= maxStagedBytes
}

// Upload implements backend.Backend. A Go slice may be reused when it returns.
func (b *Backend) Upload(destination backend.Memory, source cudart.Place) error {
	place, size := placeOf(destination, source)
	rows, isStaged := describeRows(source, destination)
	if !isStaged {
		return cudart.Copy(b.stream, place, source, size)
	}
	s, err := b.uploads.acquireBuffer(b.context, rows.rowBytes*rows.rowCount)
	if err != nil {
		return err
	}
	rows.destination = s.memory.Bytes()
	s.rows = rows
	b.uploads.copyRows(s)
	return errors.Join(cudart.Copy(b.stream, place, s.memory.Place(), size), s.transferred.Record(b.stream))
}

// Download implements backend.Backend. When it returns, it has filled its Go slice and those of QueueDownload.
func (b *Backend) Download(destination cudart.Place, source backend.Memory) error {
	err := b.QueueDownload(destination, source)
	return errors.Join(err, b.finishDownloads())
}

// QueueDownload is Download, but may leave a Go slice unfilled until the next Download of the same frame.
// The CPU then copies one image while the bus transfers the next.
func (b *Backend) QueueDownload(destination cudart.Place, source backend.Memory) error {
	place, size := placeOf(source, destination)
	rows, isStaged := describeRows(destination, source)
	if !isStaged || b.downloads.usedCount == len(b.downloads.buffers) {
		if err := b.finishDownloads(); err != nil {
			return err
		}
	}
	if !isStaged {
		return cudart.Copy(b.stream, destination, place, size)
	}
	s, err := b.downloads.acquireBuffer(b.context, rows.rowBytes*rows.rowCount)
	if err != nil {
		return err
	}
	rows.destination, rows.source = rows.source, s.memory.Bytes()
	rows.destinationPitch, rows.sourcePitch = rows.sourcePitch, rows.destinationPitch
	if err = errors.Join(cudart.Copy(b.stream, s.memory.Place(), place, size), s.transferred.Record(b.stream)); err != nil {
		b.downloads.usedCount--
		return err
	}
	s.rows = rows
	return nil
}

func (b *Backend) finishDownloads() error {
	queued := b.downloads.buffers[:b.downloads.usedCount]
	b.downloads.usedCount = 0
	for i := range queued {
		if err := queued[i].transferred.Synchronize(); err != nil {
			return err
		}
		b.downloads.copyRows(&queued[i])
	}
	return nil
}

// placeOf describes a whole image or buffer. The other end of a buffer's copy may be larger if its unit is the byte.
func placeOf(memory backend.Memory, other cudart.Place) (cudart.Place, cudart.Dim) {
	if memory.IsImage() {
		return memory.Array.Place(), cudart.Dim{X: memory.Width, Y: memory.Height}
	}
	if other.Size() > memory.Buffer.Size() {
		return memory.Buffer.Place(), cudart.Dim{X: memory.Buffer.Size()}
	}
	return memory.Buffer.Place(), cudart.Dim{}
}
