//go:build !gpu && linux

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// desktop is a private X server, with the viewer's window at its top left.
type desktop struct {
	testDirectory
	display, window string
	viewer          *exec.Cmd
}

const screenWidth, screenHeight = 800, 600

func (f testDirectory) openWindow(args ...string) *desktop {
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", fmt.Sprintf("%dx%dx24", screenWidth, screenHeight), "-fbdir", f.path)
	serverOutput, err := server.StdoutPipe()
	f.requireNoError(err)
	f.requireNoError(server.Start())
	f.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	number, err := bufio.NewReader(serverOutput).ReadString('\n')
	f.requireNoError(err)
	d := &desktop{testDirectory: f, display: "DISPLAY=:" + strings.TrimSpace(number), viewer: f.newViewerCommand(args...)}
	log, err := os.Create(filepath.Join(f.path, "log"))
	f.requireNoError(err)
	defer log.Close()
	d.viewer.Env, d.viewer.Stdout, d.viewer.Stderr = append(d.viewer.Env, d.display), log, log
	f.requireNoError(d.viewer.Start())
	f.Cleanup(func() {
		_ = d.viewer.Wait()
		if f.Failed() {
			f.Log(f.readFile("log"))
		}
	})
	d.window = f.runTool("env " + d.display + " timeout 60 xdotool search --sync --onlyvisible --name glcuda")
	d.runXdotool("windowmove %[1]s 0 0 windowfocus --sync %[1]s", d.window)
	return d
}

func (d *desktop) runXdotool(format string, args ...any) {
	d.Helper()
	d.runTool("env " + d.display + " xdotool " + fmt.Sprintf(format, args...))
}

// captureScreen reads the server's framebuffer, which ends its XWD file.
func (d *desktop) captureScreen() *image.NRGBA {
	file := d.readFile("Xvfb_screen0")
	m := image.NewNRGBA(image.Rect(0, 0, screenWidth, screenHeight))
	copy(m.Pix, file[len(file)-len(m.Pix):])
	for i := 0; i < len(m.Pix); i += 4 {
		m.Pix[i], m.Pix[i+2], m.Pix[i+3] = m.Pix[i+2], m.Pix[i], 255
	}
	return m
}

type pixels map[image.Point]color.NRGBA

func (d *desktop) waitForPixels(description string, expected pixels) {
	d.Helper()
	d.waitUntil(description, func() bool {
		screen := d.captureScreen()
		for p, c := range expected {
			if !colorsMatch(screen.At(p.X, p.Y), c, 1) {
				return false
			}
		}
		return true
	})
}

func (d *desktop) quit() {
	d.runXdotool("key q")
	d.requireNoError(d.viewer.Wait())
}

// The error background, gray at -1 and +1 stops, and positions in a 640×400 window of the quadrant image.
var (
	errorColor              = color.NRGBA{150, 20, 30, 255}
	darker, brighter        = color.NRGBA{92, 92, 92, 255}, color.NRGBA{176, 176, 176, 255}
	grayPoint, messagePoint = image.Pt(600, 250), image.Pt(10, 390)
)

func TestWindow_HandlesKeysAndMouse(t *testing.T) {
	f := newTestDirectory(t)
	f.writePNG("in.png", newQuadrantImage(64, 40))
	d := f.openWindow("in.png", "--size", "640x400", "--fx", "exposure(stops=-1) vignette(enabled=false)")
	accent, firstCheckbox := color.NRGBA{255, 184, 84, 255}, image.Pt(18, 52)
	d.waitForPixels("the chain and the panel", pixels{grayPoint: darker, firstCheckbox: accent})
	d.runXdotool("key 1 h")
	d.waitForPixels("the corners", pixels{{2, 2}: red, firstCheckbox: red, {637, 2}: green, {2, 397}: blue, {637, 397}: gray})
	d.runXdotool("key s")
	d.waitUntil("a screenshot", func() bool { return strings.Contains(d.listFiles(), "screenshot-1.png") })
	d.expectQuadrants("screenshot-1.png", 640, 400, 0)

	d.runXdotool("key h")
	d.waitUntil("the panel", func() bool { return d.captureScreen().NRGBAAt(firstCheckbox.X, firstCheckbox.Y) != red })
	d.runXdotool("mousemove %d %d click 1", firstCheckbox.X, firstCheckbox.Y)
	d.waitForPixels("the stage enabled by a click", pixels{grayPoint: darker, firstCheckbox: accent})
	d.runXdotool("key b mousemove 320 300 mousedown 1 mousemove 500 300 mouseup 1")
	d.waitForPixels("the split", pixels{{480, 250}: gray, {520, 250}: darker})

	d.runXdotool("key b Down BackSpace")
	d.waitForPixels("the default exposure", pixels{grayPoint: gray})
	d.runXdotool("key shift+Right")
	d.waitUntil("a brighter image", func() bool { return d.captureScreen().NRGBAAt(grayPoint.X, grayPoint.Y).R > gray.R })
	d.runXdotool("mousemove 250 70 mousedown 1 mousemove 50 70 mouseup 1 key p")
	d.waitUntil("the printed chain", func() bool { return strings.Contains(d.readFile("log"), "exposure(stops=-") })

	d.runXdotool("key 1 h windowsize %s 800 300", d.window)
	d.waitForPixels("the image letterboxed", pixels{{165, 2}: red, {635, 2}: green, {635, 297}: gray, {790, 150}: {28, 28, 31, 255}})
	d.quit()
}

// openPreset shows quadrants through look.fx, which darkens them.
func (f testDirectory) openPreset() *desktop {
	f.writePNG("in.png", newQuadrantImage(64, 40))
	f.writeFile("look.fx", "exposure(stops=-1)")
	d := f.openWindow("in.png", "--size", "640x400", "--fx", "@look.fx")
	d.waitForPixels("the preset", pixels{grayPoint: darker})
	return d
}

func TestWindow_ReloadsSavedFiles(t *testing.T) {
	f := newTestDirectory(t)
	d := f.openPreset()
	f.writeFile("look.fx", "exposur(stops=1)")
	d.waitForPixels("an error over the last good chain", pixels{grayPoint: darker, messagePoint: errorColor})
	f.writeFile("look.tmp", "exposure(stops=1)")
	f.requireNoError(os.Rename(filepath.Join(f.path, "look.tmp"), filepath.Join(f.path, "look.fx")))
	d.waitForPixels("a preset saved by renaming", pixels{grayPoint: brighter})

	f.requireNoError(os.Mkdir(filepath.Join(f.path, "tables"), 0o700))
	f.writeFile("look.fx", `lut(file="tables/flat.cube")`)
	d.waitForPixels("a missing table", pixels{grayPoint: brighter, messagePoint: errorColor})
	f.writeFile("tables/flat.cube", "LUT_1D_SIZE 2\n1 0 0\n1 0 0\n")
	d.waitForPixels("the table once it exists", pixels{grayPoint: red})
	f.writeFile("tables/flat.cube", "LUT_1D_SIZE 2\n1 0 0\n")
	d.waitForPixels("a broken table", pixels{grayPoint: red, messagePoint: errorColor})
	f.writeFile("tables/flat.cube", "LUT_1D_SIZE 2\n0 1 0\n0 1 0\n")
	d.waitForPixels("the corrected table", pixels{grayPoint: green})
	d.quit()
}

// buildTintPTX returns a per-pixel function whose body may change the color %c0 to %c3.
func buildTintPTX(body string) string {
	return `.version 8.0
.target sm_60
.address_size 64
.visible .entry tint(.param .align 4 .b8 args[4]) {
	.reg .f32 %c<4>;
	.reg .b32 %at<4>;
	call (%c0,%c1,%c2,%c3,%at0,%at1,%at2,%at3), glcuda_enter;
	` + body + `
	call glcuda_leave, (%c0,%c1,%c2,%c3);
	ret;
}`
}

func TestWindow_ReloadsKernels(t *testing.T) {
	f := newTestDirectory(t)
	d := f.openPreset()
	f.writeFile("tint.ptx", buildTintPTX("invalid.f32 %c0, %c1;"))
	f.writeFile("look.fx", `kernel(file="tint.ptx", args=[0])`)
	d.waitForPixels("PTX that the device rejects", pixels{grayPoint: darker, messagePoint: errorColor})
	f.writeFile("tint.ptx", buildTintPTX("mov.f32 %c0, 0f00000000;"))
	d.waitForPixels("the corrected kernel", pixels{grayPoint: {0, 128, 128, 255}})
	f.writeFile("tint.ptx", buildTintPTX("mov.f32 %c1, 0f00000000;"))
	d.waitForPixels("the changed kernel", pixels{grayPoint: {128, 0, 128, 255}})

	f.writeFile("tint.ptx", buildTintPTX("trap;"))
	d.waitForPixels("a fault over the input", pixels{grayPoint: gray, messagePoint: errorColor})
	d.runXdotool("key p")
	d.quit()
	if log := d.readFile("log"); !strings.Contains(log, "kernel(file=") || strings.Contains(log, "name=") {
		t.Error("expected the chain printed, with no name that the preset did not set")
	}
	if log := d.readFile("log"); strings.Count(log, "restart the viewer") != 1 || strings.Count(log, "viewer:") != 2 {
		t.Error("expected the load error, then the fault once with its remedy")
	}
}

func TestWindow_LoopsVideo(t *testing.T) {
	f := newTestDirectory(t)
	f.writeFile("in.y4m", "YUV4MPEG2 W1 H1 F4:1 Cmono\nFRAME\n\x5cFRAME\n\xb0")
	d := f.openWindow("in.y4m", "--size", "400x400")
	for _, c := range []color.NRGBA{darker, brighter, darker} {
		d.waitForPixels("the next frame", pixels{{390, 390}: c})
	}
	d.quit()
}

func TestWindow_PausesAndOrbitsScene(t *testing.T) {
	d := newTestDirectory(t).openWindow("--size", "160x90", "--fx", "tonemap")
	var last []byte
	hasChanged := func() bool {
		before := last
		last = d.captureScreen().Pix
		return before != nil && !bytes.Equal(before, last)
	}
	d.runXdotool("key h")
	for range 3 {
		d.waitUntil("movement", hasChanged)
	}
	screenshotCount := 0
	takeScreenshot := func() string {
		screenshotCount++
		name := fmt.Sprintf("screenshot-%d.png", screenshotCount)
		d.runXdotool("key s")
		d.waitUntil(name, func() bool { return strings.Contains(d.listFiles(), name) })
		return d.readFile(name)
	}
	d.runXdotool("key space")
	paused := takeScreenshot()
	if takeScreenshot() != paused {
		t.Error("the scene moved while paused")
	}
	d.runXdotool("mousemove 100 40 mousedown 1 mousemove 20 60 mouseup 1")
	if takeScreenshot() == paused {
		t.Error("dragging did not move the camera")
	}
	d.quit()
}
