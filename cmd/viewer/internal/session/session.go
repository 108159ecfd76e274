// Package session is the viewer's interactive state: the input, the chain, and the user's edits.
// It draws into the current GL context, and does not depend on a window system.
package session

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/device"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/overlay"
	"github.com/glcuda/glcuda/cmd/viewer/internal/watch"
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
)

// Options are a session's initial state.
type Options struct {
	Input  *input.File  // the session closes it
	Chain  *input.Chain // nil for the input's default
	Device device.Choice
	Split  bool
	Output io.Writer   // receives printed chains
	Report func(error) // receives each error that is shown on screen
}

// Session belongs to the thread of its bridge.
type Session struct {
	ctx       context.Context // of the whole session: it cancels the decoding of dropped files
	options   Options
	bridge    *gltex.Bridge
	runsOnCPU bool
	pipeline  *device.Pipeline
	overlay   *overlay.Overlay
	watcher   *watch.Watcher

	file        *input.File
	source      input.Source
	chain       *input.Chain
	customChain bool   // chosen by the user, so it is kept when the input changes
	retry       func() // repeats a failed load, which may succeed once a file changes
	retryDelay  time.Duration

	screen        overlay.Screen
	request       input.FrameRequest
	frame         pipeline.Frame // the last one from the source
	result        *gltex.Texture // nil if the chain could not run
	paused        bool
	pendingFrames int  // still to process while paused
	needsRedraw   bool // the screen needs drawing, even with no new frame

	panel               panel
	menu                *effectMenu // nil unless it is open
	mouse               mouse
	split               float64 // across the screen, from 0 to 1
	showSplit           bool
	screenshotRequested bool // save the next frame
	errorMessage        string
	fatalError          error // the sticky error that invalidated the CUDA context
	notice              string
	noticeTimeout       time.Duration
}

// New starts a session. It fails if the chain cannot run on the input.
func New(ctx context.Context, bridge *gltex.Bridge, options Options) (_ *Session, err error) {
	s := &Session{
		ctx: ctx, options: options, bridge: bridge, runsOnCPU: options.Device.RunsOnCPU(bridge),
		chain: options.Chain, customChain: options.Chain != nil,
		request: input.FrameRequest{Size: image.Pt(64, 64)}, split: 0.5, showSplit: options.Split,
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if s.overlay, err = overlay.New(); err != nil {
		return nil, err
	}
	if s.watcher, err = watch.New(); err != nil {
		return nil, err
	}
	if s.pipeline, err = options.Device.NewPipeline(bridge); err != nil {
		return nil, err
	}
	s.pipeline.SetTiming(true)
	if err := s.setInput(options.Input); err != nil {
		return nil, err
	}
	return s, nil
}

// Close releases the session's resources.
func (s *Session) Close() {
	if s.pipeline != nil {
		_ = s.pipeline.Close()
	}
	if s.source != nil {
		s.source.Close()
		s.file.Close()
	}
	if s.watcher != nil {
		s.watcher.Close()
	}
	if s.overlay != nil {
		s.overlay.Close()
	}
}

// Title names the input.
func (s *Session) Title() string { return s.file.Name() }

// RequestRedraw schedules a redraw.
func (s *Session) RequestRedraw() { s.needsRedraw = true }

// Invalidate schedules enough frames for the result to converge, even while paused.
func (s *Session) Invalidate() { s.pendingFrames = s.chain.ConvergenceFrameCount(s.request.Size) }

// TogglePause pauses or resumes playback.
func (s *Session) TogglePause() {
	s.paused = !s.paused
	s.Invalidate()
}

// SwitchBackend moves the chain to the backend that did not run the last frame, unless it cannot run there.
func (s *Session) SwitchBackend() {
	previous, next := s.pipeline.Backend(), pipeline.BackendGL
	if s.pipeline.LastBackend() == next {
		next = pipeline.BackendCUDA
	}
	s.Invalidate()
	err := s.pipeline.SetBackend(next)
	if err == nil {
		err = s.processFrame(s.source, s.chain)
	}
	if err != nil {
		s.reportError(errors.Join(err, s.pipeline.SetBackend(previous)))
	}
}

// ToggleSplit shows or hides the input beside the result.
func (s *Session) ToggleSplit() { s.showSplit, s.needsRedraw = !s.showSplit, true }

// TogglePanel shows or hides the panel.
func (s *Session) TogglePanel() { s.panel.hidden, s.needsRedraw = !s.panel.hidden, true }

// ShowHelp lists the keys on screen.
func (s *Session) ShowHelp() {
	s.showNotice(`1-9, Enter  toggle a stage     Space  pause
↑ ↓, Tab    select             B      before/after
← →         adjust (Shift ×10) S      screenshot
Backspace   default value      P      print the chain
A, Delete   add, remove stage  G      CUDA or GL
Shift ↑ ↓   move the stage     H      hide the panel
Drag, wheel orbit, or adjust   Q      quit
Drop a file to open it`)
	s.noticeTimeout *= 3
}

func (s *Session) showNotice(text string) {
	s.notice, s.noticeTimeout, s.needsRedraw = text, 4*time.Second, true
}

// reportError shows an error until the next successful change. A sticky CUDA error is shown permanently, since every later call fails.
func (s *Session) reportError(err error) {
	if errors.Is(err, cudart.ErrSticky) {
		if s.fatalError == nil {
			s.fatalError = fmt.Errorf("%w\nThe CUDA context is unusable after this error: restart the viewer. P prints the chain", err)
		}
		err = s.fatalError
	}
	if err.Error() != s.errorMessage {
		s.options.Report(err)
		s.errorMessage, s.notice, s.needsRedraw = err.Error(), "", true
	}
}
