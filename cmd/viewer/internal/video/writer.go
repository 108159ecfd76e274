package video

import (
	"cmp"
	"io"
	"sync"
	"time"
)

// Writer encodes frames concurrently with their production. It is not safe for concurrent use.
type Writer struct {
	queued, free chan Frame
	done         chan struct{} // closed once err is set
	err          error
	finish       func() error
	kill         func()
}

// frameWriter writes one frame with its container's framing.
type frameWriter func(w io.Writer, frame Frame) error

func writeAll(w io.Writer, header, pixels []byte) error {
	_, err := w.Write(header)
	if err == nil {
		_, err = w.Write(pixels)
	}
	return err
}

// startWriter writes header and then each frame to stream. It calls end after the last frame or the first error.
func startWriter(stream io.Writer, info Info, header []byte, write frameWriter, end func(frameCount int) error, kill func()) *Writer {
	w := &Writer{queued: make(chan Frame, queueLength), free: make(chan Frame, queueLength), done: make(chan struct{}), kill: kill}
	for range queueLength {
		w.free <- Frame{Pixels: make([]byte, info.Bytes())}
	}
	go func() {
		defer close(w.done)
		_, err := stream.Write(header)
		count := 0
		for ; err == nil; count++ {
			frame, ok := <-w.queued
			if !ok {
				break
			}
			err = write(stream, frame)
			w.free <- frame
		}
		w.err = cmp.Or(end(count), err) // ffmpeg's error is the cause of a broken pipe
	}()
	w.finish = sync.OnceValue(func() error {
		close(w.queued)
		<-w.done
		return w.err
	})
	return w
}

// Write queues the frame that fill produces, to be displayed at time t. A later Write, or Finish, returns an encoder's error.
func (w *Writer) Write(t time.Duration, fill func(pixels []byte) error) error {
	select {
	case frame := <-w.free:
		if err := fill(frame.Pixels); err != nil {
			w.free <- frame
			return err
		}
		w.queued <- Frame{frame.Pixels, t}
		return nil
	case <-w.done:
		return w.err
	}
}

// Finish waits until every frame is written and the file is complete.
func (w *Writer) Finish() error { return w.finish() }

// Close aborts a video that was not finished.
func (w *Writer) Close() {
	w.kill()
	_ = w.finish() // the caller has its own error to report
}
