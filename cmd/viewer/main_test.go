package main

import (
	"bytes"
	"image"
	"image/color"
	_ "image/jpeg"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/glcuda/glcuda/internal/testutil/testdevice"
)

// runAsViewerVariable is the environment variable that makes the test binary run main, so the tests need no Go toolchain.
const runAsViewerVariable = "GLCUDA_TEST_AS_VIEWER"

func TestMain(m *testing.M) {
	if os.Getenv(runAsViewerVariable) != "" {
		main()
		return
	}
	m.Run()
}

// testDirectory is a test's own working directory.
type testDirectory struct {
	*testing.T
	path string
}

func newTestDirectory(t *testing.T) testDirectory {
	t.Parallel()
	return testDirectory{t, t.TempDir()}
}

func (f testDirectory) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f testDirectory) writeFile(name, content string) {
	f.requireNoError(os.WriteFile(filepath.Join(f.path, name), []byte(content), 0o600))
}

func (f testDirectory) readFile(name string) string {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(f.path, name))
	f.requireNoError(err)
	return string(content)
}

func (f testDirectory) listFiles() string {
	entries, err := os.ReadDir(f.path)
	f.requireNoError(err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func (f testDirectory) writePNG(name string, m image.Image) {
	var file bytes.Buffer
	f.requireNoError(png.Encode(&file, m))
	f.writeFile(name, file.String())
}

func (f testDirectory) readImage(name string) image.Image {
	f.Helper()
	m, _, err := image.Decode(strings.NewReader(f.readFile(name)))
	f.requireNoError(err)
	return m
}

// newViewerCommand returns a command that runs the viewer on the test device, with no display.
func (f testDirectory) newViewerCommand(args ...string) *exec.Cmd {
	self, err := os.Executable()
	f.requireNoError(err)
	device := "soft"
	if testdevice.GPU {
		device = "0"
	}
	command := exec.CommandContext(f.Context(), self, append([]string{"--device", device}, args...)...)
	command.Dir, command.Env = f.path, append(os.Environ(), runAsViewerVariable+"=1", "DISPLAY=", "GORACE=atexit_sleep_ms=0")
	return command
}

type commandResult struct {
	status         int
	stdout, stderr string
}

func (f testDirectory) runCommand(command *exec.Cmd) commandResult {
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		f.Fatal(err)
	}
	return commandResult{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// runViewer runs the viewer, requires status 0 and an empty standard error, and returns its standard output.
func (f testDirectory) runViewer(args ...string) string {
	f.Helper()
	got := f.runCommand(f.newViewerCommand(args...))
	if got.status != 0 || got.stderr != "" {
		f.Fatalf("viewer %q: status %d: %s", args, got.status, got.stderr)
	}
	return got.stdout
}

// waitUntil polls condition. The timeout only prevents a hang.
func (f testDirectory) waitUntil(description string, condition func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatal("timed out waiting for " + description)
		}
	}
}

var red, green, blue, gray = color.NRGBA{255, 0, 0, 255}, color.NRGBA{0, 255, 0, 255}, color.NRGBA{0, 0, 255, 255}, color.NRGBA{128, 128, 128, 255}

// newQuadrantImage returns red and green above blue and gray.
func newQuadrantImage(width, height int) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			m.SetNRGBA(x, y, []color.NRGBA{red, green, blue, gray}[2*x/width+2*y/height*2])
		}
	}
	return m
}

// colorsMatch reports whether two colors differ by at most tolerance 8-bit codes.
func colorsMatch(a, b color.Color, tolerance uint8) bool {
	x, _ := color.NRGBAModel.Convert(a).(color.NRGBA)
	y, _ := color.NRGBAModel.Convert(b).(color.NRGBA)
	distance := func(a, b uint8) uint8 { return max(a, b) - min(a, b) }
	return max(distance(x.R, y.R), distance(x.G, y.G), distance(x.B, y.B), distance(x.A, y.A)) <= tolerance
}

func (f testDirectory) expectQuadrants(name string, width, height int, tolerance uint8) {
	f.Helper()
	got, expected := f.readImage(name), newQuadrantImage(width, height)
	if got.Bounds() != expected.Rect {
		f.Fatalf("%s is %v, expected %v", name, got.Bounds(), expected.Rect)
	}
	for _, p := range []image.Point{{0, 0}, {width - 1, 0}, {0, height - 1}, {width - 1, height - 1}} {
		if !colorsMatch(got.At(p.X, p.Y), expected.At(p.X, p.Y), tolerance) {
			f.Errorf("%s at %v: got %v, expected %v", name, p, got.At(p.X, p.Y), expected.At(p.X, p.Y))
		}
	}
}
