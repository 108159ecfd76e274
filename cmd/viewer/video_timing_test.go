//go:build !gpu

package main

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

// probeTimes returns the decoded frames' times in seconds.
func (f testDirectory) probeTimes(name, streams string) (times []float64) {
	f.Helper()
	for text := range strings.FieldsSeq(f.probe(name, streams, "frame=best_effort_timestamp_time")) {
		value, err := strconv.ParseFloat(text, 64)
		f.requireNoError(err)
		times = append(times, value)
	}
	return times
}

func (f testDirectory) expectDuration(name string, expected float64) {
	f.Helper()
	if got, _ := strconv.ParseFloat(f.probe(name, "v", "format=duration"), 64); math.Abs(got-expected) > 0.002 {
		f.Errorf("%s lasts %v s, expected %v s", name, got, expected)
	}
}

func TestTiming_KeepsEveryFrameTime(t *testing.T) {
	const passthrough = " -fps_mode passthrough "
	for name, c := range map[string]struct{ options, input, output string }{
		"gaps":                {`-vf select=lt(n\,4)+eq(mod(n\,3)\,0)` + passthrough, "in.mp4", "out.mkv"},
		"off the frame grid":  {`-vf settb=1/90000,setpts=N*3000-mod(N\,3)*1400 -enc_time_base 1:90000` + passthrough, "in.mp4", "out.mp4"},
		"repeated timestamp":  {`-c:v libvpx -bsf:v setts=ts=if(eq(N\,5)\,PREV_OUTPTS\,PTS)` + passthrough, "in.webm", "out.mp4"},
		"millisecond rounded": {"", "in.mkv", "out.mov"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newTestDirectory(t)
			f.runTool(makeVideo + c.options + " " + c.input)
			f.runViewer(c.input, "-o", c.output)
			got, expected := f.probeTimes(c.output, "v"), f.probeTimes(c.input, "v")
			if len(got) != len(expected) {
				t.Fatalf("got %v, expected %v", got, expected)
			}
			for index := range got {
				if math.Abs(got[index]-expected[index]) > 0.0015 {
					t.Fatalf("got %v, expected %v", got, expected)
				}
			}
		})
	}
}

func TestTiming_JoinsConcatenatedStreams(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool("ffmpeg -f lavfi -i testsrc2=s=64x32:d=0.4 -f lavfi -i sine=d=0.4 -c:v libx264 -c:a aac part.ts")
	f.writeFile("in.ts", strings.Repeat(f.readFile("part.ts"), 2))
	f.runViewer("in.ts", "-o", "out.mp4")
	f.expectProbe("out.mp4", "v", "stream=duration,nb_read_frames", "0.800000 20")
}

// The packets before the second keyframe cannot be decoded, so the first frame comes 0.4 s after the start of the audio.
func TestTiming_KeepsSyncWhenStartingInsideGOP(t *testing.T) {
	for _, input := range []string{"in.mkv", "in.ts"} {
		t.Run(input, func(t *testing.T) {
			f := newTestDirectory(t)
			f.runTool("ffmpeg -f lavfi -i testsrc2=s=64x32:d=1 -f lavfi -i sine=d=1 -c:v libx264 -g 12 -sc_threshold 0 -bf 0 -c:a ac3 whole.mkv")
			f.runTool("ffmpeg -i whole.mkv -ss 0.08 -c copy -copyinkf " + input)
			f.runViewer(input, "-o", "out.mkv")
			getOffset := func(name string) float64 { return f.probeTimes(name, "v")[0] - f.probeTimes(name, "a")[0] }
			if got, expected := getOffset("out.mkv"), getOffset(input); expected < 0.3 || math.Abs(got-expected) > 0.01 {
				t.Errorf("the video starts %v s after the audio, expected %v s", got, expected)
			}
		})
	}
}

func TestTiming_KeepsLastFrameDuration(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool("ffmpeg -f lavfi -i testsrc2=s=64x32:r=10:d=0.5 -final_delay 200 in.gif")
	input := "in.gif"
	for _, output := range []string{"a.mp4", "b.webm", "c.mov"} {
		f.runViewer(input, "-o", output)
		f.expectDuration(output, 2.4)
		input = output
	}
	f.expectProbe(input, "v", "stream=nb_read_frames", "5")
}

func TestFramesFlag_CutsAudio(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool("ffmpeg -f lavfi -i testsrc2=s=64x32:d=1 -f lavfi -i sine=d=1:samples_per_frame=441 -c:a pcm_s16le in.mkv")
	f.runViewer("in.mkv", "--frames", "5", "-o", "out.mkv")
	f.expectDuration("out.mkv", 0.2)
}

func TestTiming_KeepsExactNTSCRate(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool("ffmpeg -f lavfi -i testsrc2=s=64x32:r=60000/1001:d=0.2 in.mkv")
	f.runViewer("in.mkv", "-o", "out.mp4")
	f.expectProbe("out.mp4", "v", "stream=r_frame_rate", "60000/1001")
}
