package session

import (
	"errors"
	"image"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cmd/viewer/internal/atomicfile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/overlay"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
)

var background = [3]float32{0.012, 0.012, 0.014}

// Draw advances time by elapsed, and draws into the default framebuffer. It reports false, and draws nothing,
// if the screen has no pixels or nothing has changed.
func (s *Session) Draw(screen overlay.Screen, elapsed time.Duration) (drawn bool, err error) {
	if screen.Size.X < 1 || screen.Size.Y < 1 {
		return false, nil
	}
	if screen != s.screen {
		s.screen, s.request.Size, s.needsRedraw = screen, screen.Size, true
		if s.file.IsScene() {
			s.Invalidate()
		}
	}
	s.reloadSavedFiles(elapsed)
	if s.noticeTimeout -= elapsed; s.noticeTimeout <= 0 && s.notice != "" {
		s.notice, s.needsRedraw = "", true
	}
	processed := !s.paused || s.pendingFrames > 0
	if !s.paused {
		s.request.Time += elapsed.Seconds()
	}
	if processed {
		s.pendingFrames, s.needsRedraw = max(s.pendingFrames-1, 0), true
		if err := s.processFrame(s.source, s.chain); err != nil {
			s.reportError(err)
		}
	}
	s.panel.updateRate(elapsed, processed)
	if !s.needsRedraw {
		return false, nil
	}
	s.needsRedraw = false
	return true, s.present()
}

// processFrame runs the pipeline, which holds the chain's stages, on the source's next frame.
func (s *Session) processFrame(source input.Source, c *input.Chain) (err error) {
	s.request.Jitter, s.result = c.GetJitter(s.request.Index, s.request.Size), nil
	s.frame, err = source.Frame(s.request)
	s.request.Index++
	if err != nil {
		return err
	}
	s.frame.Format, s.frame.Encoding = gltex.RGBA8, pixel.SRGB
	if s.panel.frames > 0 && !s.paused {
		s.result, err = s.pipeline.Run(s.frame)
		return err
	}
	return s.runAndMeasure()
}

// runAndMeasure runs the frame alone on the GPU, to measure its whole cost: planning, the map or the copies, and the kernels.
// That drains the GL queue, so it is done once for each update of the frame rate.
func (s *Session) runAndMeasure() (err error) {
	gl.Finish()
	startTime := time.Now()
	if s.result, err = s.pipeline.Run(s.frame); err != nil {
		return err
	}
	err = s.bridge.Stream().Synchronize()
	gl.Finish()
	s.panel.frameCost, s.panel.timings = time.Since(startTime), slices.Clone(s.pipeline.Timings())
	return err
}

func (s *Session) present() error {
	gl.BindFramebuffer(gl.FRAMEBUFFER, 0)
	gl.Clear(gl.COLOR_BUFFER_BIT)
	bounds := image.Rectangle{Max: s.screen.Size}
	before, after := bounds, bounds
	content := overlay.Content{Rows: s.buildRows(), Message: s.notice, Split: -1}
	if s.menu != nil {
		content.Message = s.menu.effects[s.menu.selected].Help
	} else if s.notice == "" && s.errorMessage != "" {
		content.Message, content.IsError = s.errorMessage, true
	}
	if s.result != nil {
		before.Max.X = 0
		if s.showSplit {
			content.Split = s.splitColumn()
			before.Max.X, after.Min.X = content.Split, content.Split
		}
	}
	if err := errors.Join(s.presentTexture(s.frame.Color, before), s.presentTexture(s.result, after)); err != nil {
		s.reportError(err)
	}
	if err := s.overlay.Draw(s.screen, content); err != nil {
		return err
	}
	if s.screenshotRequested {
		s.screenshotRequested = false
		s.saveScreenshot()
	}
	return nil
}

func (s *Session) presentTexture(t *gltex.Texture, clip image.Rectangle) error {
	if t == nil || clip.Empty() {
		return nil
	}
	view := gltex.View{Width: s.screen.Size.X, Height: s.screen.Size.Y, Clip: clip, Background: background, PixelAspect: s.file.PixelAspect()}
	if t == s.result {
		view.PixelAspect = s.chain.ResultPixelAspect(view.PixelAspect, s.file.Size(s.runsOnCPU), image.Pt(t.Width(), t.Height()))
	}
	view.PixelAspect = min(max(view.PixelAspect, 0.001), 1000) // the range that Present accepts
	return s.bridge.Present(t, view)
}

func (s *Session) splitColumn() int { return int(s.split * float64(s.screen.Size.X)) }

// RequestScreenshot schedules saving the next frame in the working directory, under a new name.
func (s *Session) RequestScreenshot() {
	s.screenshotRequested, s.notice, s.needsRedraw = true, "", true
}

func (s *Session) saveScreenshot() {
	for number := 1; ; number++ {
		path := "screenshot-" + strconv.Itoa(number) + ".png"
		if _, err := os.Lstat(path); err == nil {
			continue
		} else if !errors.Is(err, fs.ErrNotExist) {
			s.reportError(err)
		} else if err := s.Screenshot(path); err != nil {
			s.reportError(err)
		} else {
			s.showNotice("saved " + path)
		}
		return
	}
}

// Screenshot saves what Draw has just drawn, as a PNG file.
func (s *Session) Screenshot(path string) error {
	size := s.screen.Size
	if err := imagefile.CheckSize(size.X, size.Y); err != nil {
		return err
	}
	p := imagefile.New(size.X, size.Y, imagefile.Uint8)
	gl.ReadPixels(0, 0, int32(size.X), int32(size.Y), gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(p.Pixels))
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := imagefile.PNG.Encode(file, p); err != nil {
		return err
	}
	return file.Commit()
}
