// Package window shows a session in a GLFW window, and passes it the user's input. It must run on the main thread.
package window

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"log"
	"time"

	"github.com/go-gl/glfw/v3.3/glfw"

	"github.com/glcuda/glcuda/cmd/viewer/internal/device"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/overlay"
	"github.com/glcuda/glcuda/cmd/viewer/internal/session"
	"github.com/glcuda/glcuda/gltex"
)

// Options describe a window.
type Options struct {
	Session    session.Options
	Device     device.Choice
	Size       image.Point // zero to derive it from the input
	Frames     int         // close after this many; 0 for never
	Screenshot string      // a PNG file to save the last frame in
	Started    func()      // called as the window opens
}

// idleSeconds is the interval at which an idle window polls for changed files and signals.
const idleSeconds = 0.05

// Run shows the window until the user closes it or ctx ends.
func Run(ctx context.Context, options Options) error {
	return withWindow(options.Device, func(w *glfw.Window, bridge *gltex.Bridge) error {
		options.Session.Device = options.Device
		s, err := session.New(ctx, bridge, options.Session)
		if err != nil {
			return err
		}
		defer s.Close()
		size := options.Size
		if size == (image.Point{}) {
			size = computeInitialSize(w, options.Session.Input, options.Device.RunsOnCPU(bridge))
		}
		w.SetSize(size.X, size.Y)
		registerCallbacks(w, s)
		options.Started()
		w.Show()
		glfw.SwapInterval(1)
		return runEventLoop(ctx, w, s, options)
	})
}

func runEventLoop(ctx context.Context, w *glfw.Window, s *session.Session, options Options) error {
	var title string
	var swappedScreen overlay.Screen
	for frameCount, last := 0, time.Now(); ; {
		glfw.PollEvents()
		if title != s.Title() {
			title = s.Title()
			w.SetTitle(title + " - glcuda viewer")
		}
		now := time.Now()
		closing := w.ShouldClose() || ctx.Err() != nil || frameCount+1 == options.Frames
		if options.Frames > 0 {
			s.Invalidate()
		} else if closing {
			s.RequestRedraw()
		}
		screen := getScreen(w)
		drawn, err := s.Draw(screen, now.Sub(last))
		last = now
		switch {
		case err != nil:
			return err
		case drawn && screen != swappedScreen: // Mesa resizes its buffers only at a swap, so this frame may be cropped
			w.SwapBuffers()
			swappedScreen = screen
			s.RequestRedraw()
		case closing && options.Screenshot != "":
			return s.Screenshot(options.Screenshot)
		case closing:
			return nil
		case drawn:
			w.SwapBuffers()
			frameCount++
		default:
			glfw.WaitEventsTimeout(idleSeconds)
		}
	}
}

// getScreen returns the zero Screen while the window is minimized, because on X11 the framebuffer keeps its size.
func getScreen(w *glfw.Window) overlay.Screen {
	if w.GetAttrib(glfw.Iconified) == glfw.True {
		return overlay.Screen{}
	}
	scale, _ := w.GetContentScale()
	return overlay.Screen{Size: image.Pt(w.GetFramebufferSize()), Scale: float64(scale)}
}

// computeInitialSize returns a size with the input's aspect ratio that holds the panel and fits the monitor.
func computeInitialSize(w *glfw.Window, file *input.File, runsOnCPU bool) image.Point {
	size := file.Size(runsOnCPU)
	if file.IsScene() && runsOnCPU {
		return image.Pt(800, 450) // to keep the frame rate interactive
	}
	size.X = max(int(float64(size.X)*file.PixelAspect()), 1)
	scale, _ := w.GetContentScale()
	maxSize := image.Pt(1280, 800).Mul(int(100 * scale)).Div(100)
	if monitor := glfw.GetPrimaryMonitor(); monitor != nil {
		_, _, width, height := monitor.GetWorkarea()
		maxSize = image.Pt(min(maxSize.X, width*9/10), min(maxSize.Y, height*9/10))
	}
	scaleFactor := min(1, float64(maxSize.X)/float64(size.X), float64(maxSize.Y)/float64(size.Y))
	return image.Pt(max(int(float64(size.X)*scaleFactor), maxSize.X/2), max(int(float64(size.Y)*scaleFactor), maxSize.Y/2))
}

// Probe runs work with a bridge to a hidden window.
func Probe(choice device.Choice, work func(*gltex.Bridge) error) error {
	return withWindow(choice, func(_ *glfw.Window, bridge *gltex.Bridge) error { return work(bridge) })
}

func withWindow(choice device.Choice, work func(*glfw.Window, *gltex.Bridge) error) error {
	log.SetOutput(io.Discard) // go-gl/glfw logs platform errors, and continues
	if glfw.Init() != nil || !isGLFWInitialized() {
		return errors.New("no display is available for a window: write the result to a file with -o")
	}
	defer glfw.Terminate()
	glfw.WindowHint(glfw.Visible, glfw.False)
	glfw.WindowHint(glfw.DepthBits, 0)
	glfw.WindowHint(glfw.StencilBits, 0)
	glfw.WindowHint(glfw.OpenGLProfile, glfw.OpenGLCoreProfile)
	glfw.WindowHint(glfw.ContextVersionMajor, 4)
	glfw.WindowHint(glfw.ContextVersionMinor, 5) // drivers provide their newest version that is compatible
	w, err := glfw.CreateWindow(640, 360, "glcuda viewer", nil, nil)
	if err != nil {
		return fmt.Errorf("cannot open a window with OpenGL 4.5: %w", err)
	}
	w.MakeContextCurrent()
	bridge, err := choice.Bridge()
	if err != nil {
		return err
	}
	defer bridge.Close()
	return work(w, bridge)
}

// isGLFWInitialized reports whether glfw.Init succeeded. Without a display it returns nil, and the next call panics.
func isGLFWInitialized() (ok bool) {
	defer func() { ok = recover() == nil }()
	glfw.GetPrimaryMonitor()
	return true
}
