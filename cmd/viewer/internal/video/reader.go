package video

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// queueLength is the number of frame buffers in a Reader or a Writer.
const queueLength = 3

// defaultRate applies to a stream that declares no frame rate.
var defaultRate = Ratio{25, 1}

var (
	errNoVideo        = errors.New("the file has no video stream")
	errNoFrames       = errors.New("the video has no frames")
	errDamaged        = errors.New("the video is truncated or damaged")
	errTruncatedFrame = errors.New("the frame data is truncated")
)

// Options control how a video is read.
type Options struct {
	Frames int             // the maximum frame count; 0 for all
	Matrix yuv.Matrix      // overrides the file's YUV matrix
	Codes  colorspace.CICP // the nonzero fields override the file's
	HDR    HDRMetadata     // likewise
	Timed  bool            // scan the whole file first, for the frame count, duration and transparency that a conversion needs
}

// Frame is one frame's packed planes.
type Frame struct {
	Pixels []byte
	Time   time.Duration // since the first frame; strictly increasing
}

// decoder produces frames in display order.
type decoder interface {
	// decode fills pixels and returns the frame's time, or io.EOF after the last frame.
	decode(pixels []byte) (time.Duration, error)
	// warning describes damage that did not stop decoding, or is "". It is valid after io.EOF.
	warning() string
	// close may be called during decode.
	close()
}

// Reader decodes frames ahead of their use. It is not safe for concurrent use.
type Reader struct {
	Info Info

	decoder          decoder
	decoded, free    chan Frame
	current, pending Frame
	err              error  // set before decoded closes
	warning          string // likewise
	cancel           context.CancelFunc
}

func startReader(ctx context.Context, info Info, options Options, d decoder) *Reader {
	if info.Height < minInterlacedHeight {
		info.Field = yuv.Progressive
	}
	if options.Frames > 0 && (info.FrameCount == 0 || info.FrameCount > options.Frames) {
		info.limitFrames(options.Frames)
	}
	r := &Reader{Info: info, decoder: d, decoded: make(chan Frame, queueLength), free: make(chan Frame, queueLength)}
	for range queueLength {
		r.free <- Frame{}
	}
	ctx, r.cancel = context.WithCancel(ctx)
	go func() {
		defer close(r.decoded)
		r.err = r.decodeFrames(ctx, info.Bytes(), options.Frames)
	}()
	return r
}

// decodeFrames returns io.EOF after maxCount frames or, if that is 0, after the last.
func (r *Reader) decodeFrames(ctx context.Context, frameBytes, maxCount int) (err error) {
	for count := 0; maxCount == 0 || count < maxCount; count++ {
		var frame Frame
		select {
		case frame = <-r.free:
		case <-ctx.Done():
			return ctx.Err()
		}
		if frame.Pixels == nil {
			frame.Pixels = make([]byte, frameBytes)
		}
		switch frame.Time, err = r.decoder.decode(frame.Pixels); {
		case err == nil:
			r.decoded <- frame
		case ctx.Err() != nil:
			return ctx.Err()
		case !errors.Is(err, io.EOF):
			return err
		case count == 0:
			return errNoFrames
		default:
			r.warning = r.decoder.warning()
			return io.EOF
		}
	}
	return io.EOF
}

// Peek reports whether Next would return without blocking. If so, t is the next frame's time,
// or the end time of the video.
func (r *Reader) Peek() (t time.Duration, ready bool) {
	if r.pending.Pixels == nil {
		select {
		case frame, ok := <-r.decoded:
			if r.pending = frame; !ok {
				return r.current.Time + r.Info.LastFrameDuration(), true
			}
		default:
			return 0, false
		}
	}
	return r.pending.Time, true
}

// Next returns the next frame, or io.EOF after the last. The frame is valid until Next returns another.
func (r *Reader) Next() (Frame, error) {
	frame := r.pending
	if frame.Pixels == nil {
		var ok bool
		if frame, ok = <-r.decoded; !ok {
			return Frame{}, r.err
		}
	}
	if r.current.Pixels != nil {
		r.free <- r.current
	}
	r.current, r.pending = frame, Frame{}
	return frame, nil
}

// Warning describes damage that did not stop decoding, or is "". It is valid after Next has returned io.EOF.
func (r *Reader) Warning() string { return r.warning }

// Close stops decoding.
func (r *Reader) Close() {
	r.cancel()
	r.decoder.close()
}
