// Package cuda is the backend that runs linked PTX on a CUDA device.
package cuda

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// Backend queues work on one stream at a time.
type Backend struct {
	context             *cudart.Context
	capability          int // 10·major + minor
	multiprocessorCount int
	stream              cudart.Stream
	copiers             map[cudart.Format]*copier
	zeros               cudart.Buffer  // the source of clearing an image
	staging             *cudart.Pinned // a ring of table updates
	stagingOffset       int
	uploads, downloads  stagingRing
	batchArgs           [link.MaxPassBytes]byte
}

// New allocates nothing on the device.
func New(context *cudart.Context) (*Backend, error) {
	if context == nil {
		return nil, fmt.Errorf("the CUDA context is nil: %w", cudart.ErrInvalid)
	}
	if err := context.Health(); err != nil {
		return nil, err
	}
	info := context.Device().Info()
	return &Backend{context: context, capability: 10*info.Major + info.Minor, multiprocessorCount: info.Multiprocessors, copiers: map[cudart.Format]*copier{}}, nil
}

// Caps implements backend.Backend.
func (b *Backend) Caps() framegraph.Caps {
	return framegraph.Caps{
		SharedBytes: 48 << 10, SubgroupSize: 32, HalfArithmetic: b.capability >= 80, TensorCores: b.capability >= 80,
		MultiprocessorCount: b.multiprocessorCount,
		Limits:              framegraph.Usage{ArgsBytes: link.MaxPassBytes, Textures: math.MaxInt32, Buffers: math.MaxInt32},
	}
}

// Context is the backend's CUDA context.
func (b *Backend) Context() *cudart.Context { return b.context }

// Stream is the stream of the last SetStream.
func (b *Backend) Stream() cudart.Stream { return b.stream }

// SetStream selects the stream for a new frame, and orders it after the previous one, whose memory it reuses.
func (b *Backend) SetStream(stream cudart.Stream) error {
	if stream.Context() != b.context {
		return fmt.Errorf("the stream is the zero value or belongs to another context: %w", cudart.ErrInvalid)
	}
	if b.stream != stream && b.stream.Context() != nil {
		if err := b.waitForPreviousStream(stream); err != nil {
			return err
		}
	}
	b.stream = stream
	b.uploads.usedCount, b.downloads.usedCount = 0, 0 // also drops the downloads of a frame that failed
	return nil
}

func (b *Backend) waitForPreviousStream(stream cudart.Stream) error {
	event, err := b.context.NewEvent()
	if err != nil {
		return err
	}
	if err = event.Record(b.stream); err == nil {
		err = stream.Wait(event)
	} else if errors.Is(err, cudart.ErrClosed) {
		err = b.context.Synchronize()
	}
	return errors.Join(err, event.Close())
}

// Synchronize implements backend.Backend.
func (b *Backend) Synchronize() error { return b.stream.Synchronize() }

// Close implements backend.Backend.
func (b *Backend) Close() (err error) {
	for _, c := range b.copiers {
		err = errors.Join(err, b.DeleteProgram(c.program))
	}
	clear(b.copiers)
	return errors.Join(err, b.zeros.Close(), b.staging.Close(), b.uploads.close(), b.downloads.close())
}

type timestamp struct {
	*cudart.Event
	backend *Backend
}

// NewTimestamp implements backend.Backend.
func (b *Backend) NewTimestamp() (backend.Timestamp, error) {
	event, err := b.context.NewTimedEvent()
	return &timestamp{event, b}, err
}

func (t *timestamp) Record() error { return t.Event.Record(t.backend.stream) }

func (t *timestamp) Since(start backend.Timestamp) (time.Duration, error) {
	return t.Event.Since(start.(*timestamp).Event)
}
