package session_test

import (
	"image"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/overlay"
	"github.com/glcuda/glcuda/cmd/viewer/internal/session"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

var screen = overlay.Screen{Size: image.Pt(900, 700), Scale: 1}

// fixture is a session of one white pixel and no effects, drawing off screen.
type fixture struct {
	*testing.T
	*session.Session
	printed  strings.Builder
	failures []error
}

func (f *fixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) writeFile(name, content string) string {
	f.requireNoError(os.WriteFile(name, []byte(content), 0o600))
	return name
}

const onePixel = "#?RADIANCE\n\n-Y 1 +X 1\n"

func newFixture(t *testing.T) *fixture {
	t.Chdir(t.TempDir())
	f := &fixture{T: t}
	cuda := testdevice.Context(t)
	context, err := headless.New(headless.Options{Device: cuda.Device(), Width: screen.Size.X, Height: screen.Size.Y})
	f.requireNoError(err)
	t.Cleanup(func() { f.requireNoError(context.Close()) })
	bridge, err := gltex.Open(gltex.Options{Context: cuda})
	f.requireNoError(err)
	t.Cleanup(func() { f.requireNoError(bridge.Close()) })
	file, err := input.Open(t.Context(), f.writeFile("white.hdr", onePixel+"\x80\x80\x80\x81"), video.Options{})
	f.requireNoError(err)
	f.Session, err = session.New(t.Context(), bridge, session.Options{
		Input: file, Chain: &input.Chain{}, Output: &f.printed, Report: func(err error) { f.failures = append(f.failures, err) },
	})
	f.requireNoError(err)
	t.Cleanup(f.Close)
	return f
}

// readPixel draws, and reads a pixel counted from the top left.
func (f *fixture) readPixel(target overlay.Screen, x, y int) (rgb [3]uint8) {
	f.Helper()
	f.RequestRedraw()
	_, err := f.Draw(target, time.Millisecond)
	f.requireNoError(err)
	var rgba [4]uint8
	gl.ReadPixels(int32(x), int32(target.Size.Y-1-y), 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, gl.Ptr(&rgba[0]))
	return [3]uint8(rgba[:])
}

func (f *fixture) readCenterPixel() [3]uint8 { return f.readPixel(screen, 450, 350) }

func TestDrop_LoadsFilesAndKeepsStateOnError(t *testing.T) {
	quotedName := `it's "blue".cube`
	if runtime.GOOS == "windows" { // which forbids double quotes in file names
		quotedName = "it's blue.cube"
	}
	f := newFixture(t)
	for _, step := range []struct {
		name, content string
		expected      [3]uint8
		failures      int
	}{
		{"red.hdr", onePixel + "\x80\x00\x00\x81", [3]uint8{255, 0, 0}, 0},
		{"broken.png", "\x89PNG", [3]uint8{255, 0, 0}, 1},
		{quotedName, "LUT_1D_SIZE 2\n0 0 1\n0 0 1\n", [3]uint8{0, 0, 255}, 1},
		{"invert.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n", [3]uint8{0, 255, 255}, 1},
		{"broken.ptx", "invalid", [3]uint8{0, 255, 255}, 2},
		{"needs depth.fx", "ao", [3]uint8{0, 255, 255}, 3},
		{"dark.fx", "exposure(stops=-2)", [3]uint8{137, 0, 0}, 3},
		{"white.y4m", "YUV4MPEG2 W1 H1 Cmono\nFRAME\n\xff", [3]uint8{137, 137, 137}, 3},
	} {
		f.Drop([]string{f.writeFile(step.name, step.content)})
		if got := f.readCenterPixel(); got != step.expected || len(f.failures) != step.failures {
			t.Errorf("after %s: got %v, expected %v; errors %q, expected %d", step.name, got, step.expected, f.failures, step.failures)
		}
	}
	if f.PrintChain(); f.printed.String() != "exposure(stops=-2)\n" || f.Title() != "white.y4m" {
		t.Errorf("got the chain %q on %s", f.printed.String(), f.Title())
	}
}

func TestToggleStage_RevertsInvalidStage(t *testing.T) {
	f := newFixture(t)
	f.Drop([]string{f.writeFile("a.fx", "ao(enabled=false) exposure(stops=-2)")})
	f.ToggleStage(0)
	if got := f.readCenterPixel(); got != [3]uint8{137, 137, 137} || len(f.failures) != 1 {
		t.Errorf("got %v and the errors %q", got, f.failures)
	}
}

func TestDraw_SkipsMinimizedScreen(t *testing.T) {
	f := newFixture(t)
	if drawn, err := f.Draw(overlay.Screen{}, time.Second); drawn || err != nil {
		t.Errorf("got %v, %v", drawn, err)
	}
	if got := f.readCenterPixel(); got != [3]uint8{255, 255, 255} || f.failures != nil {
		t.Errorf("restored: got %v and the errors %q", got, f.failures)
	}
}

func TestDraw_ScalesPanel(t *testing.T) {
	f := newFixture(t)
	for scale, covered := range map[float64]bool{1: false, 2: true} {
		if got := f.readPixel(overlay.Screen{Size: screen.Size, Scale: scale}, 450, 16); (got[0] < 255) != covered {
			t.Errorf("scale %v: got %v", scale, got)
		}
	}
}

func TestControls_AcceptEmptyChain(t *testing.T) {
	f := newFixture(t)
	f.readCenterPixel()
	f.MoveCursor(-1)
	f.NextStage(1)
	f.ToggleSelected()
	f.AdjustParam(1)
	f.ResetParam()
	f.PressMouse(image.Pt(20, 20))
	f.Scroll(image.Pt(20, 40), 1)
	if got := f.readCenterPixel(); got != [3]uint8{255, 255, 255} || f.failures != nil {
		t.Errorf("got %v and the errors %q", got, f.failures)
	}
}

func TestSwitchBackend_KeepsTheImage(t *testing.T) {
	f := newFixture(t)
	f.Drop([]string{f.writeFile("dark.fx", "exposure(stops=-2)")})
	for range 2 {
		if f.SwitchBackend(); f.readCenterPixel() != [3]uint8{137, 137, 137} || f.failures != nil {
			t.Errorf("got %v; errors %q", f.readCenterPixel(), f.failures)
		}
	}
}

func TestDraw_ShowsThePixelAspect(t *testing.T) {
	f := newFixture(t)
	f.Drop([]string{f.writeFile("wide.y4m", "YUV4MPEG2 W1 H1 A3:1 Cmono\nFRAME\n\xff")})
	for _, preset := range []string{"", "resize(width=2, height=8)"} {
		f.Drop([]string{f.writeFile("a.fx", preset)})
		// The image covers 900×300 pixels of the screen.
		if inside, outside := f.readPixel(screen, 898, 201), f.readPixel(screen, 450, 198); inside[0] != 255 || outside[0] == 255 || f.failures != nil {
			t.Errorf("%q: got %v inside and %v outside; errors %q", preset, inside, outside, f.failures)
		}
	}
}
