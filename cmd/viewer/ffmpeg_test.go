//go:build !gpu

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// runTool runs a command line without quoting, and returns its output on one line.
func (f testDirectory) runTool(commandLine string) string {
	f.Helper()
	words := strings.Fields(commandLine)
	command := exec.CommandContext(f.Context(), words[0], words[1:]...)
	command.Dir = f.path
	got := f.runCommand(command)
	if got.status != 0 {
		f.Fatalf("%s: %s", commandLine, got.stderr)
	}
	return strings.Join(strings.Fields(got.stdout), " ")
}

func TestGrayVideo_EncodesAsColor(t *testing.T) {
	f := newTestDirectory(t)
	f.writeFile("in.y4m", "YUV4MPEG2 W16 H16 Cmono\nFRAME\n"+strings.Repeat("\xff", 16*16))
	f.runViewer("in.y4m", "--fx", "grade(gain=[0, -1, -1])", "-o", "out.webm")
	f.runViewer("out.webm", "-o", "out.png")
	format, got := f.runTool("ffprobe -of csv=p=0 -show_entries stream=pix_fmt out.webm"), f.readImage("out.png").At(8, 8)
	if format != "yuv420p" || !colorsMatch(got, red, 2) {
		t.Errorf("got %v in %s, expected red in yuv420p", got, format)
	}
}

func TestOverwrite_KeepsColorFramesAndAudio(t *testing.T) {
	f := newTestDirectory(t)
	const name = "./-a:%d.mp4"
	f.writeFile("in.y4m", newBarsY4M("709", "LIMITED", 9))
	f.runTool("ffmpeg -i in.y4m -f lavfi -i sine=d=0.3 -qp 0 -vf setparams=colorspace=bt709 " + name)
	const audio = "ffmpeg -i " + name + " -vn -c copy -f md5 -"
	before := f.runTool(audio)
	f.runViewer("--fx", "resize(width=64, height=5)", "--out="+name[2:], "--", name[2:])
	got := f.runTool("ffprobe -count_frames -select_streams v -of csv=p=0 -show_entries stream=width,height,color_space,r_frame_rate,nb_read_frames " + name)
	if expected := "64,5,bt709,30000/1001,9"; got != expected || f.runTool(audio) != before {
		t.Errorf("got %s, expected %s and the same audio", got, expected)
	}
	f.runViewer(name, "-o", "out.png")
	f.expectBars(8) // H.264 is lossy; the wrong matrix differs by about 20 codes
}

// The ffmpeg wrappers simulate a full disk, and exit with status 0 as ffmpeg does when its last flush fails.
func TestOverwrite_KeepsOriginalWhenOutputIsIncomplete(t *testing.T) {
	for fault, script := range map[string]string{
		"silent truncation": `"$real" "$@"; truncate -s $(($(wc -c <"$output") * 3 / 4)) "$output"`,
		"failed write":      `trap '' XFSZ; ulimit -f 4; "$real" "$@"`,
	} {
		for _, name := range []string{"clip.mp4", "clip.mkv"} {
			t.Run(fault+" "+name, func(t *testing.T) {
				f := newTestDirectory(t)
				f.runTool("ffmpeg -f lavfi -i testsrc2=s=64x32:d=1 " + name)
				original, command := f.readFile(name), f.newViewerCommand(name, "--fx", "", "-o", name)
				command.Env = append(command.Env, f.wrapFFmpeg(`for last; do :; done; output=${last#file:}
					case $output in *.viewer-*) `+script+`; exit 0;; esac`))
				got := f.runCommand(command)
				if got.status != 1 || !strings.Contains(got.stderr, "cannot write "+name) || strings.Contains(got.stderr, ".viewer-") {
					t.Errorf("got status %d and %q, expected status 1 and an error that names %s", got.status, got.stderr, name)
				}
				if f.readFile(name) != original || f.listFiles() != name {
					t.Errorf("the original changed, or a temporary file remains among %s", f.listFiles())
				}
			})
		}
	}
}

// wrapFFmpeg returns a PATH setting under which ffmpeg runs script, and then the real program, $real.
func (f testDirectory) wrapFFmpeg(script string) string {
	if runtime.GOOS == "windows" {
		f.Skip("the ffmpeg wrapper is a shell script")
	}
	executable, err := exec.LookPath("ffmpeg")
	f.requireNoError(err)
	directory := f.TempDir()
	source := filepath.Join(directory, "source")
	f.requireNoError(os.WriteFile(source, fmt.Appendf(nil, "#!/bin/sh\nreal='%s'\n%s\nexec \"$real\" \"$@\"\n", executable, script), 0o600))
	// A file that this process has written can be busy while a parallel test forks, so another process creates the executable.
	f.requireNoError(exec.CommandContext(f.Context(), "install", source, filepath.Join(directory, "ffmpeg")).Run())
	return "PATH=" + directory + ":" + os.Getenv("PATH")
}

func TestEncoder_FallsBackWithoutX264(t *testing.T) {
	for missing, expected := range map[string]string{"*libx264*": "", "*264*|*vpx*": "mpeg4"} {
		t.Run(missing, func(t *testing.T) {
			f := newTestDirectory(t)
			path := f.wrapFFmpeg(`for argument; do case $argument in file:*) ;; ` + missing + `) echo Unknown encoder >&2; exit 1;; esac; done`)
			f.writeFile("in.y4m", newBarsY4M("601", "FULL", 2))
			var output string
			for _, args := range [][]string{{"in.y4m", "--fx", "resize(height=16, width=64)", "-o", "out.mp4"}, {"doctor"}} {
				command := f.newViewerCommand(args...)
				command.Env = append(command.Env, path)
				got := f.runCommand(command)
				if output = strings.Join(strings.Fields(got.stdout), " "); got.status != 0 {
					t.Fatalf("%q: %s", args, got.stderr)
				}
			}
			if !strings.Contains(output, ".mp4 encoder "+expected) || strings.Contains(output, "encoder libx264") {
				t.Errorf("doctor does not name the fallback %q: %s", expected, output)
			}
			f.runViewer("out.mp4", "-o", "out.png")
			f.expectBars(8)
		})
	}
}

// ffmpeg command line prefixes that generate a short clip.
const (
	makeVideo = "ffmpeg -f lavfi -i testsrc2=s=64x32:r=30000/1001:d=0.4 "
	makeClip  = makeVideo + "-f lavfi -i sine=d=0.4 "
)

// probe returns the values of entries for the selected streams of a file, separated by spaces.
func (f testDirectory) probe(name, streams, entries string) string {
	f.Helper()
	if streams != "" {
		streams = "-select_streams " + streams
	}
	return f.runTool("ffprobe -count_frames " + streams + " -of default=nw=1:nk=1 -show_entries " + entries + " " + name)
}

func (f testDirectory) expectProbe(name, streams, entries, expected string) {
	f.Helper()
	if got := f.probe(name, streams, entries); got != expected {
		f.Errorf("%s, %s:\ngot      %s\nexpected %s", name, entries, got, expected)
	}
}

func TestInvalidVideo_GetsOneLineError(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool(makeClip + "whole.mkv -vn audio.mp4 -vf setparams=color_trc=log100 log.mp4 -c:v mjpeg -an intra.avi")
	f.writeFile("truncated.mkv", f.readFile("whole.mkv")[:3000])
	f.writeFile("playlist.mp4", "ffconcat version 1.0\nfile whole.mkv\n")
	intra := f.readFile("intra.avi")
	middle := len(intra) - len(intra)/4
	f.writeFile("corrupt.avi", intra[:middle]+strings.Replace(intra[middle:], "\xff\xc0\x00\x11\x08", "\xff\xc0\x00\x11\x00", 1))
	for name, expected := range map[string]string{
		"truncated.mkv": "truncated", "audio.mp4": "no video", "log.mp4": "--transfer", "playlist.mp4": "not an image or a video", "corrupt.avi": "11 of 12 frames",
	} {
		f.expectOneLine(1, expected, []string{name, "-o", "out.y4m"})
	}
}

func TestConcealedDamage_GetsNotice(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool(makeVideo + "-c:v mpeg2video -g 1 -q 2 in.avi")
	file := []byte(f.readFile("in.avi"))
	lastSlice := strings.LastIndex(string(file), "\x00\x00\x01\x02")
	copy(file[lastSlice+8:], strings.Repeat("\x00\x10", 20))
	f.writeFile("in.avi", string(file))
	f.expectNotice("concealed", "in.avi", "-o", "out.y4m")
}
