package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/stage"
)

func TestErrors_PrintOneLineAndChangeNoFile(t *testing.T) {
	f := newTestDirectory(t)
	f.writePNG("in.png", newQuadrantImage(8, 8))
	f.writeFile("cut.png", f.readFile("in.png")[:50])
	f.writeFile("cut.y4m", "YUV4MPEG2 W1 H1\nFRAME\nabcFRAME\na")
	f.writeFile("empty.png", "")
	f.writeFile("text.jpg", "not an image")
	f.writeFile("clip.mp4", "this needs ffmpeg")
	f.writeFile("bad.cube", "LUT_3D_SIZE 999")
	f.writeFile("out.png", "original")
	f.writeFile("out.y4m", "original")
	f.writeFile("locked.png", "original")
	f.requireNoError(os.Chmod(filepath.Join(f.path, "locked.png"), 0o400))
	names := f.listFiles()
	for _, c := range []struct {
		args     string
		status   int
		expected string
	}{
		{"--color", exitUsage, "--color"},
		{"--size 12", exitUsage, "1280x720"},
		{"--size 99999x1", exitUsage, "too large"},
		{"--fx blur --fx sharpen", exitUsage, "once"},
		{"--device auto in.png -o out.mp4", exitFailure, "install ffmpeg"},
		{"--frames 0", exitUsage, "--frames"},
		{"--device gpu", exitUsage, "auto, soft"},
		{"-o out.bmp", exitUsage, ".png"},
		{"--fx blurr -o out.png", exitUsage, `"blur"`},
		{"--fx bad.cube -o out.png", exitUsage, "@FILE"},
		{"--device 99 -o out.png", exitFailure, ""},
		{"--fx lut(file=\"bad.cube\") -o out.png", exitFailure, "bad.cube: line 1"},
		{"--fx @missing.fx -o out.png", exitFailure, "missing.fx"},
		{"missing.png -o out.png", exitFailure, "missing.png: "},
		{"empty.png -o out.png", exitFailure, "empty.png: the file is empty"},
		{"cut.png -o out.png", exitFailure, "truncated"},
		{"text.jpg -o out.png", exitFailure, "not a PNG, JPEG"},
		{"cut.y4m -o out.y4m", exitFailure, "cut.y4m: frame 2: "},
		{"clip.mp4 -o out.y4m", exitFailure, "install ffmpeg"},
		{"in.png -o out.mp4", exitFailure, "install ffmpeg"},
		{"in.png -o missing/out.png", exitFailure, "cannot write missing/out.png"},
		{"in.png -o locked.png", exitFailure, "read-only"},
		{"in.png --fx resize(width=20000) -o in.png", exitFailure, "too large"},
	} {
		command := f.newViewerCommand(strings.Fields(c.args)...)
		command.Env = append(command.Env, "PATH=")
		got := f.runCommand(command)
		if got.status != c.status || !strings.Contains(got.stderr, c.expected) || strings.Count(got.stderr, "\n") != 1 {
			t.Errorf("%s: got status %d and %q, expected %d and one line with %q", c.args, got.status, got.stderr, c.status, c.expected)
		}
	}
	if f.listFiles() != names || f.readFile("out.png") != "original" || f.readFile("out.y4m") != "original" {
		t.Errorf("the directory changed: %s", f.listFiles())
	}
}

func TestWindow_ReportsMissingDisplay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows always has a display")
	}
	f := newTestDirectory(t)
	got := f.runCommand(f.newViewerCommand())
	if got.status != exitFailure || !strings.Contains(got.stderr, "no display") || strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestCommandLine_RejectsEmptyInput(t *testing.T) {
	f := newTestDirectory(t)
	if got := f.runCommand(f.newViewerCommand("", "-o", "out.png")); got.status != exitUsage || f.listFiles() != "" {
		t.Errorf("got %+v, and the files %q", got, f.listFiles())
	}
}

func TestCommandLine_AcceptsNonUTF8Paths(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("file names here are Unicode")
	}
	f := newTestDirectory(t)
	f.writePNG("caf\xe9.png", newQuadrantImage(2, 2))
	f.writeFile("\xe9.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
	f.runViewer("caf\xe9.png", "--fx", "lut(file='\xe9.cube')", "-o", "th\xe9.png")
	f.expectQuadrants("th\xe9.png", 2, 2, 0)
}

func TestInterrupt_LeavesOutputUnchanged(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("os.Process.Signal cannot interrupt a process on Windows")
	}
	f := newTestDirectory(t)
	f.writeFile("out.y4m", "original")
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		command := f.newViewerCommand("-", "-o", "out.y4m")
		stdin, err := command.StdinPipe()
		f.requireNoError(err)
		f.requireNoError(command.Start())
		_, err = io.WriteString(stdin, "YUV4MPEG2 W1 H1\nFRAME\nabc")
		f.requireNoError(err)
		f.waitUntil("the output being written", func() bool { return f.listFiles() != "out.y4m" })
		for range 2 { // timeout(1) sends the signal twice
			_ = command.Process.Signal(signal) // the process may have exited
			time.Sleep(10 * time.Millisecond)
		}
		if err := command.Wait(); command.ProcessState.ExitCode() != exitFailure || f.listFiles() != "out.y4m" || f.readFile("out.y4m") != "original" {
			t.Errorf("%v: got %v, and the files %s", signal, err, f.listFiles())
		}
	}
}

func TestEffects_ListsEveryParameter(t *testing.T) {
	listing := newTestDirectory(t).runViewer("effects")
	for _, effect := range stage.Effects() {
		_, entry, _ := strings.Cut("\n"+listing, "\n"+effect.Name+":")
		entry, _, _ = strings.Cut(entry, "\n\n")
		if !strings.Contains(entry, effect.Help) {
			t.Errorf("%s is not described", effect.Name)
		}
		for _, param := range stage.Params(effect.New()) {
			if !strings.Contains(entry, "  "+param.Name+"="+param.Default) {
				t.Errorf("%s lacks %s:\n%s", effect.Name, param.Name, entry)
			}
		}
	}
}

func TestDoctor_ReportsEachComponent(t *testing.T) {
	report := newTestDirectory(t).runViewer("doctor")
	route := "copied"
	if testdevice.GPU {
		route = "direct"
	}
	substrings := []string{"Driver", "Device", "OpenGL 4.", route, "ffmpeg", "backend cuda works", "backend gl works"}
	if runtime.GOOS != "windows" {
		substrings = append(substrings, "no display", "remedy")
	}
	for _, expected := range substrings {
		if !strings.Contains(strings.Join(strings.Fields(report), " "), expected) { // the longest label sets the column
			t.Errorf("no %q in:\n%s", expected, report)
		}
	}
}

func TestDeviceAuto_FallsBackWithNotice(t *testing.T) {
	f := newTestDirectory(t)
	command := f.newViewerCommand("--device", "auto", "--size", "8x8", "--fx", "", "-o", "out.png")
	command.Env = append(command.Env, "CUDA_VISIBLE_DEVICES=")
	if got := f.runCommand(command); got.status != 0 || !strings.Contains(got.stderr, "software device") || strings.Count(got.stderr, "\n") != 1 {
		t.Errorf("got %+v", got)
	}
}
