package main

import (
	"fmt"
	"image/color"
	"math"
	"strings"
	"testing"
)

var bars = []color.NRGBA{
	{191, 191, 191, 255}, {191, 191, 0, 255}, {0, 191, 191, 255}, {0, 191, 0, 255},
	{191, 0, 191, 255}, {191, 0, 0, 255}, {0, 0, 191, 255}, {0, 0, 0, 255},
}

const barWidth = 8

// newBarsY4M returns 4:2:0 frames of color bars, four rows high, by the standard's own equations.
func newBarsY4M(matrix, colorRange string, frames int) string {
	kr, kb := 0.299, 0.114
	if matrix == "709" {
		kr, kb = 0.2126, 0.0722
	}
	black, lumaSpan, chromaSpan := 16.0, 219.0, 224.0
	if colorRange == "FULL" {
		black, lumaSpan, chromaSpan = 0, 255, 255
	}
	var rows [3]string
	for _, bar := range bars {
		r, g, b := float64(bar.R)/255, float64(bar.G)/255, float64(bar.B)/255
		y := kr*r + (1-kr-kb)*g + kb*b
		for plane, code := range []float64{black + lumaSpan*y, 128 + chromaSpan*(b-y)/(2-2*kb), 128 + chromaSpan*(r-y)/(2-2*kr)} {
			rows[plane] += strings.Repeat(string([]byte{byte(math.Round(code))}), barWidth>>min(plane, 1))
		}
	}
	frame := "FRAME\n" + strings.Repeat(rows[0], 4) + strings.Repeat(rows[1], 2) + strings.Repeat(rows[2], 2)
	return fmt.Sprintf("YUV4MPEG2 W%d H4 F30000:1001 Ip A1:1 C420mpeg2 XCOLORRANGE=%s\n", barWidth*len(bars), colorRange) + strings.Repeat(frame, frames)
}

// expectBars checks that out.png has the color bars, to within codes.
func (f testDirectory) expectBars(codes uint8) {
	f.Helper()
	const name = "out.png"
	m := f.readImage(name)
	for i, expected := range bars {
		if got := m.At(barWidth*i+barWidth/2, 1); !colorsMatch(got, expected, codes) {
			f.Errorf("%s, bar %d: got %v, expected %v", name, i, got, expected)
		}
	}
}

func TestY4M_DecodesColorBars(t *testing.T) {
	for _, matrix := range []string{"601", "709"} {
		for _, colorRange := range []string{"LIMITED", "FULL"} {
			t.Run(matrix+colorRange, func(t *testing.T) {
				f := newTestDirectory(t)
				f.writeFile("in.y4m", newBarsY4M(matrix, colorRange, 2))
				f.runViewer("in.y4m", "--matrix", matrix, "-o", "out.png")
				f.expectBars(2)
			})
		}
	}
}

func TestY4M_PipesWithoutFFmpeg(t *testing.T) {
	f := newTestDirectory(t)
	expected := newBarsY4M("601", "LIMITED", 7)
	command := f.newViewerCommand("-", "--fx", "exposure(stops=1) exposure(stops=-1)", "-o", "-")
	command.Stdin, command.Env = strings.NewReader(expected), append(command.Env, "PATH=")
	got := f.runCommand(command)
	header, _, _ := strings.Cut(expected, "\n")
	if got.status != 0 || len(got.stdout) != len(expected) || !strings.HasPrefix(got.stdout, header) {
		t.Fatalf("got status %d, %q and %d bytes from %.80q", got.status, got.stderr, len(got.stdout), got.stdout)
	}
	f.writeFile("out.y4m", got.stdout)
	f.runViewer("out.y4m", "-o", "out.png")
	f.expectBars(2)
}

func TestY4M_KeepsOrientationAndFrameOrder(t *testing.T) {
	f := newTestDirectory(t)
	f.writePNG("in.png", newQuadrantImage(33, 17))
	f.runViewer("in.png", "--frames", "2", "-o", "a.y4m")
	if luma := strings.SplitN(f.readFile("a.y4m"), "FRAME\n", 2)[1][0]; luma != 81 {
		t.Errorf("the first sample is %d, expected red's 81", luma)
	}
	f.runViewer("a.y4m", "--fx", "resize(width=21, height=13, filter=linear)", "-o", "b.y4m")
	f.runViewer("b.y4m", "-o", "out.png")
	f.expectQuadrants("out.png", 21, 13, 2)

	ramp := "YUV4MPEG2 W1 H1 F25:1 Ip A0:0 Cmono XCOLORRANGE=FULL\n"
	for i := range 100 {
		ramp += "FRAME\n" + string(rune(i))
	}
	f.writeFile("ramp.y4m", ramp)
	if got, expected := f.runViewer("ramp.y4m", "--frames", "99", "-o", "-"), ramp[:len(ramp)-7]; got != expected {
		t.Errorf("got  %q\nwant %q", got, expected)
	}
}

// Every code appears in each plane, including those above white and outside the RGB cube.
func TestEmptyChain_KeepsEverySample(t *testing.T) {
	f := newTestDirectory(t)
	samples := make([]byte, 32*32*3/2)
	for index := range samples {
		samples[index] = byte(index * 37)
	}
	for _, fieldOrder := range []string{"p", "b"} {
		expected := "YUV4MPEG2 W32 H32 F25:1 I" + fieldOrder + " A1:1 C420jpeg XCOLORRANGE=LIMITED\nFRAME\n" + string(samples)
		f.writeFile("in.y4m", expected)
		if got := f.runViewer("in.y4m", "--fx", "", "-o", "-"); got != expected {
			t.Errorf("field order %s: the samples changed", fieldOrder)
		}
	}
}

func TestInterlaced_ProcessesFieldsSeparately(t *testing.T) {
	f := newTestDirectory(t)
	// stripes returns a 4:2:0 frame with a red top field and a blue bottom field.
	stripes := func(size int) string {
		plane := func(top, bottom string, size int) string {
			return strings.Repeat(strings.Repeat(top, size)+strings.Repeat(bottom, size), size/2)
		}
		return fmt.Sprintf("YUV4MPEG2 W%d H%[1]d F25:1 It A1:1 C420mpeg2 XCOLORRANGE=LIMITED\nFRAME\n", size) +
			plane("\x51", "\x29", size) + plane("\x5a", "\xf0", size/2) + plane("\xf0", "\x6e", size/2)
	}
	f.writeFile("in.y4m", stripes(8))
	if got, expected := f.runViewer("in.y4m", "--fx", "resize(height=12) blur(sigma=1)", "-o", "-"), stripes(12); got != expected {
		t.Errorf("got      %q\nexpected %q", got, expected)
	}
	f.runViewer("in.y4m", "-o", "out.png")
	for y, expected := range []color.NRGBA{red, blue, red, blue} {
		if got := f.readImage("out.png").At(3, y); !colorsMatch(got, expected, 2) {
			t.Errorf("row %d: got %v, expected %v", y, got, expected)
		}
	}
}

func TestY4M_KeepsMatrixAcrossResize(t *testing.T) {
	f := newTestDirectory(t)
	f.writeFile("in.y4m", newBarsY4M("709", "LIMITED", 1))
	f.expectNotice("matrix is bt709", "in.y4m", "--matrix", "709", "--fx", "resize(width=64, height=2)", "-o", "out.y4m")
	f.runViewer("out.y4m", "-o", "out.png")
	f.expectBars(2)
}

// expectNotice runs the viewer, which must succeed and print one line that contains expected.
func (f testDirectory) expectNotice(expected string, args ...string) {
	f.Helper()
	f.expectOneLine(0, expected, args)
}

func (f testDirectory) expectOneLine(status int, expected string, args []string) {
	f.Helper()
	if got := f.runCommand(f.newViewerCommand(args...)); got.status != status || !strings.Contains(got.stderr, expected) || strings.Count(got.stderr, "\n") != 1 {
		f.Errorf("viewer %q: got status %d and %q, expected %d and one line with %q", args, got.status, got.stderr, status, expected)
	}
}

// expectOverwriteRejected converts name over itself, which must fail, name the loss, and change no file.
func (f testDirectory) expectOverwriteRejected(name, loss string, args ...string) {
	f.Helper()
	content, names := f.readFile(name), f.listFiles()
	if f.expectOneLine(1, loss, append(args, name, "-o", name)); f.readFile(name) != content || f.listFiles() != names {
		f.Errorf("%s or its directory changed: %s", name, f.listFiles())
	}
}

func TestSequence_WritesOneImagePerFrame(t *testing.T) {
	f := newTestDirectory(t)
	f.writeFile("in.y4m", "YUV4MPEG2 W1 H1 Cmono\nFRAME\n\x10FRAME\n\x20FRAME\n\x30")
	f.runViewer("in.y4m", "-o", "100%-%04d.png")
	if got, expected := f.listFiles(), "100%-0001.png 100%-0002.png 100%-0003.png in.y4m"; got != expected {
		t.Fatalf("got %s, expected %s", got, expected)
	}
	for number := 1; number <= 3; number++ {
		if got := f.readImage(fmt.Sprintf("100%%-%04d.png", number)).At(0, 0); !colorsMatch(got, color.Gray{Y: uint8(16 * number)}, 0) {
			t.Errorf("frame %d: got %v", number, got)
		}
	}
	f.expectOverwriteRejected("in.y4m", "frames after frame 2", "--frames", "2")
}
