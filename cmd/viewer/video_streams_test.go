//go:build !gpu

package main

import (
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"math"
	"strings"
	"testing"
)

func TestConversion_KeepsFormatAndTags(t *testing.T) {
	const entries = "stream=codec_name,width,height,sample_aspect_ratio,pix_fmt,color_range,color_space,color_primaries,chroma_location,r_frame_rate,nb_read_frames"
	for name, c := range map[string]struct{ options, input, output string }{
		"special characters": {"-vf setparams=colorspace=bt709:range=tv,setsar=4/3", "./-a:b%d'c'.mp4", "./-concat:%03d.mp4"},
		"full range":         {"-vf format=yuvj422p,setparams=colorspace=smpte170m", "in.mov", "out.mov"},
		"10 bits, top left": {
			"-vf format=yuv420p10le,setparams=colorspace=bt2020nc:range=tv:color_primaries=bt2020 -bsf:v h264_metadata=chroma_sample_loc_type=2", "in.mp4", "out.mp4",
		},
		"WebM": {"-vf setparams=colorspace=bt709:range=tv -chroma_sample_location left", "in.webm", "out.webm"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newTestDirectory(t)
			f.runTool(makeClip + c.options + " " + c.input)
			f.runViewer("--out="+strings.TrimPrefix(c.output, "./"), "--", strings.TrimPrefix(c.input, "./"))
			f.expectProbe(c.output, "", entries, f.probe(c.input, "", entries))
		})
	}
}

func TestConversion_KeepsSamplingAndSiting(t *testing.T) {
	for options, expected := range map[string]string{
		"-c:v rawvideo -pix_fmt nv12":    "yuv420p left",
		"-c:v rawvideo -pix_fmt yuyv422": "yuv422p left",
		"-c:v mjpeg -pix_fmt yuvj422p":   "yuvj422p center",
	} {
		t.Run(options, func(t *testing.T) {
			f := newTestDirectory(t)
			f.runTool(makeVideo + options + " in.avi")
			f.runViewer("in.avi", "-o", "out.mp4")
			f.expectProbe("out.mp4", "v", "stream=pix_fmt,chroma_location", expected)
			f.runViewer("in.avi", "-o", "out.y4m")
			hash := " -pix_fmt " + strings.Fields(expected)[0] + " -f md5 -"
			if f.runTool("ffmpeg -i in.avi"+hash) != f.runTool("ffmpeg -i out.y4m"+hash) {
				t.Error("the samples changed")
			}
		})
	}
}

func TestConversion_KeepsFieldOrder(t *testing.T) {
	for order, expected := range map[string]string{"tff": "1 1 tt", "bff": "1 0 bb"} {
		t.Run(order, func(t *testing.T) {
			f := newTestDirectory(t)
			f.runTool(makeVideo + "-vf setfield=" + order + " -flags +ildct -frames:v 1 in.mp4")
			f.runViewer("in.mp4", "--fx", "exposure(stops=-1)", "-o", "out.mp4")
			f.expectProbe("out.mp4", "v", "frame=interlaced_frame,top_field_first:stream=field_order", expected)
		})
	}
}

func TestResize_KeepsDisplayAspectOfAnamorphicVideo(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool("ffmpeg -f lavfi -i testsrc2=s=72x48:d=0.08 -aspect 16:9 in.mp4")
	f.runViewer("in.mp4", "--fx", "resize(width=128, height=72)", "-o", "out.mp4")
	f.expectProbe("out.mp4", "v", "stream=display_aspect_ratio", "16:9")
	f.runViewer("in.mp4", "-o", "out.png")
	_, density, _ := strings.Cut(f.readFile("out.png"), "pHYs")
	if x, y := binary.BigEndian.Uint32([]byte(density)), binary.BigEndian.Uint32([]byte(density[4:])); math.Abs(72*float64(y)/(48*float64(x))-16.0/9) > 1e-3 {
		t.Errorf("the PNG has %d×%d pixels per unit, expected a 16:9 display", x, y)
	}
}

func TestRotation_IsAppliedOnce(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool(makeVideo + "in.mp4")
	file := []byte(f.readFile("in.mp4"))
	const one, zero, minusOne = "\x00\x01\x00\x00", "\x00\x00\x00\x00", "\xff\xff\x00\x00"
	copy(file[strings.Index(string(file), "tkhd")+44:], zero+one+zero+minusOne+zero) // a 90° display matrix
	f.writeFile("in.mp4", string(file))
	f.runViewer("in.mp4", "-o", "out.mp4")
	f.expectProbe("out.mp4", "v", "stream=width,height:stream_side_data=rotation", "32 64")
}

func TestAudio_ReachesEveryContainer(t *testing.T) {
	for _, c := range []struct{ options, input, output, expected string }{
		{"-c:a ac3 -ac 6", "film.mkv", "film.webm", "opus 6"},
		{"-c:a pcm_s24le -ac 4", "camera.mov", "camera.webm", "opus 5"},
		{"-c:a pcm_dvd -ac 2 -ar 48000", "dvd.vob", "dvd.mkv", "flac 2"},
		{"-c:a aac", "phone.mp4", "phone.mkv", "aac 1"},
		{"-c:a mp3 -ar 8000", "old.avi", "old.mp4", "mp3 1"},
	} {
		t.Run(c.input, func(t *testing.T) {
			f := newTestDirectory(t)
			f.runTool(makeClip + c.options + " " + c.input)
			f.runViewer(c.input, "-o", c.output)
			f.expectProbe(c.output, "a", "stream=codec_name,channels", c.expected)
		})
	}
}

func TestStreams_AreCarriedOrReported(t *testing.T) {
	f := newTestDirectory(t)
	f.writeFile("in.srt", "1\n00:00:00,000 --> 00:00:00,300\nHello\n")
	f.runTool(makeClip + "-i in.srt -map 0 -map 1 -map 0 -map 2 -c:a aac -c:s copy -metadata:s language=fra -attach in.srt -metadata:s:t mimetype=text/plain in.mkv")
	const entries = "stream=codec_name:stream_tags=language"
	expected := f.probe("in.mkv", "", entries)
	f.runViewer("in.mkv", "-o", "in.mkv")
	f.expectProbe("in.mkv", "", entries, expected)
	f.expectNotice("attachment stream 4", "in.mkv", "-o", "out.mp4")
	f.expectProbe("out.mp4", "", entries, "h264 fra aac fra h264 fra mov_text fra")
	f.runViewer("out.mp4", "-o", "out.webm")
	f.expectProbe("out.webm", "", "stream=codec_name", "vp9 opus vp9 webvtt")
	f.expectNotice("audio stream 1 (opus), video stream 2 (vp9), subtitle stream 3 (webvtt)", "out.webm", "-o", "out.y4m")

	f.writeFile("misnamed.mp4", f.readFile("in.mkv"))
	f.expectOverwriteRejected("misnamed.mp4", "attachment stream 4")
}

func TestAlphaAndTimecode_AreCarriedOrReported(t *testing.T) {
	f := newTestDirectory(t)
	expected := color.NRGBA{200, 100, 50, 128}
	still := image.NewNRGBA(image.Rect(0, 0, 16, 16))
	for index := range 16 * 16 {
		still.SetNRGBA(index%16, index/16, expected)
	}
	f.writePNG("in.png", still)
	f.runViewer("in.png", "--frames", "2", "-o", "plain.mov")
	f.runTool("ffmpeg -i plain.mov -c copy -timecode 01:00:00:05 in.mov")
	f.runViewer("in.mov", "-o", "in.mov")
	f.runViewer("in.mov", "-o", "a.mkv")
	f.expectNotice("cannot hold: 16-bit depth, 4:4:4 chroma", "a.mkv", "-o", "b.webm")
	f.runViewer("b.webm", "-o", "c.png")
	if got := f.readImage("c.png").At(8, 8); !colorsMatch(got, expected, 2) {
		t.Errorf("got %v, expected %v", got, expected)
	}
	f.expectNotice("cannot hold: alpha, 12-bit depth\n", "in.mov", "-o", "out.mp4")
	f.expectProbe("out.mp4", "d", "stream_tags=timecode", "01:00:00:05")
}

func TestAnimation_KeepsFramesInPNG(t *testing.T) {
	const source = "ffmpeg -f lavfi -i testsrc=s=24x16:r=10:d=0.5,format=rgba,geq=r='r(X,Y)':g='g(X,Y)':b='40*N':a=255-X*10 -vf format=rgba "
	for input, options := range map[string]string{"in.png": "-f apng -plays 3", "in.gif": "-loop 2", "in.webp": "-c:v libwebp_anim -lossless 1 -loop 3"} {
		t.Run(input, func(t *testing.T) {
			f := newTestDirectory(t)
			f.runTool(source + options + " " + input)
			const hash = " -pix_fmt rgba -f md5 -"
			reference := "ffmpeg -i " + input
			if input == "in.webp" { // ffmpeg 5.1 cannot decode it
				reference = source
			}
			expected := f.runTool(reference + hash)
			f.expectNotice("animation frames", input, "-o", "out.jpg")
			f.runViewer(input, "-o", "in.png")
			if f.runTool("ffmpeg -i in.png"+hash) != expected {
				t.Error("the frames changed")
			}
			f.expectProbe("in.png", "v", "packet=duration_time", strings.TrimSpace(strings.Repeat("0.100000 ", 5)))
			if !strings.Contains(f.readFile("in.png"), "acTL\x00\x00\x00\x05\x00\x00\x00\x03") {
				t.Error("the header does not declare 5 frames and 3 plays")
			}
			f.expectOverwriteRejected("in.png", "other frames", "--frames", "1")
		})
	}
}

func TestAnimation_KeepsPNGMetadata(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool("ffmpeg -f lavfi -i testsrc=s=16x16:r=10:d=0.2 -f apng in.png")
	var chunks []byte
	for _, body := range []string{"gAMA\x00\x00\xb1\x8f", "tEXtAuthor\x00name", "pHYs\x00\x00\x2e\x23\x00\x00\x2e\x23\x01"} {
		chunks = append(binary.BigEndian.AppendUint32(chunks, uint32(len(body)-4)), body...)
		chunks = binary.BigEndian.AppendUint32(chunks, crc32.ChecksumIEEE([]byte(body)))
	}
	original := f.readFile("in.png")
	start := strings.Index(original, "pHYs") - 4
	f.writeFile("in.png", original[:start]+string(chunks)+original[start+21:])
	f.runViewer("in.png", "--fx", "exposure(stops=1)", "-o", "in.png")
	if got := f.readFile("in.png"); !strings.Contains(got, string(chunks)) || strings.Count(got, "pHYs") != 1 {
		t.Errorf("the file starts with %.200q, expected %q and no other pHYs chunk", got, chunks)
	}
}

func TestOverwrite_KeepsVendorTags(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool(makeVideo + "-metadata com.example.model=A1 -metadata title=Trip -movflags use_metadata_tags in.mp4")
	f.runViewer("in.mp4", "-o", "in.mp4")
	f.expectProbe("in.mp4", "v", "format_tags=com.example.model", "A1")
	f.expectProbe("in.mp4", "v", "format_tags=title", "Trip")
}

func TestOverwrite_RejectsLossOfSideData(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool(makeVideo + "-c:v libx264 -bf 0 plain.h264 -metadata:s:v stereo_mode=left_right stereo.mkv")
	const keyframe, captionSEI = "\x00\x00\x01\x65", "\x00\x00\x01\x06\x04\x0e\xb5\x00\x31GA94\x03\x41\xff\xfc\x94\x20\xff\x80"
	f.writeFile("captions.h264", strings.Replace(f.readFile("plain.h264"), keyframe, captionSEI+keyframe, 1))
	f.runTool("ffmpeg -i captions.h264 -c copy captions.mp4")
	f.expectOverwriteRejected("captions.mp4", "closed captions")
	f.expectOverwriteRejected("stereo.mkv", "stereo 3D layout")
}
