//go:build !gpu

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image/color"
	"slices"
	"strings"
	"testing"
)

const (
	masteringDisplay = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
	colorEntries     = "stream=pix_fmt,color_space,color_transfer,color_primaries"
)

// writeYUVRows writes in.y4m: a 10-bit 4:4:4 frame with 16 copies of a row of limited-range codes.
func (f testDirectory) writeYUVRows(row [][3]uint16) {
	file := fmt.Appendf(nil, "YUV4MPEG2 W%d H16 F25:1 Ip A1:1 C444p10\nFRAME\n", len(row))
	for i := range 3 * 16 * len(row) {
		file = binary.LittleEndian.AppendUint16(file, row[i%len(row)][i/(16*len(row))])
	}
	f.writeFile("in.y4m", string(file))
}

// newGrayRamp returns 64 luma codes from black to white.
func newGrayRamp(white int) (row [][3]uint16) {
	for x := range 64 {
		row = append(row, [3]uint16{uint16(64 + (white-64)*x/63), 512, 512})
	}
	return row
}

func (f testDirectory) tagVideo(input, output, primaries, transfer string) {
	f.runTool("ffmpeg -y -i " + input + " -qp 0 -vf setparams=colorspace=bt2020nc:range=tv:color_primaries=" + primaries + ":color_trc=" + transfer + " " + output)
}

func TestVideo_ConvertsWideGamutSDR(t *testing.T) {
	forEachBackend(t, func(f testDirectory, backendFlag string) {
		// The BT.2020 codes of BT.709 colors, by ITU-R BT.2087.
		f.writeYUVRows([][3]uint16{{491, 400, 625}, {491, 400, 625}, {466, 391, 734}, {466, 391, 734}})
		f.tagVideo("in.y4m", "in.mp4", "bt2020", "bt2020-10")
		f.runViewer(backendFlag, "in.mp4", "-o", "out.png")
		for x, expected := range map[int]color.NRGBA{0: {200, 100, 50, 255}, 2: {255, 30, 30, 255}} {
			if got := f.readImage("out.png").At(x, 8); !colorsMatch(got, expected, 2) {
				f.Errorf("got %v, expected %v", color.NRGBAModel.Convert(got), expected)
			}
		}
		f.runViewer(backendFlag, "in.mp4", "--fx", "exposure(stops=-1)", "-o", "out.mp4")
		f.expectProbe("out.mp4", "v", colorEntries, "yuv444p10le bt2020nc bt2020-10 bt2020")
	})
}

func TestHDR_ToneMapsForSDROutputs(t *testing.T) {
	forEachBackend(t, func(f testDirectory, backendFlag string) {
		// A gray of 20 cd/m², which is below the curve's knee, and the code of 1000 cd/m².
		for transfer, codes := range map[string][2]int{"arib-std-b67": {361, 940}, "smpte2084": {377, 723}} {
			f.writeYUVRows(append(newGrayRamp(codes[1]), [3]uint16{uint16(codes[0]), 512, 512}, [3]uint16{64, 512, 512}))
			f.tagVideo("in.y4m", "in.mov", "bt2020", transfer)
			f.runViewer(backendFlag, "in.mov", "-o", "out.png")
			m := f.readImage("out.png")
			getCode := func(x int) uint32 { code, _, _, _ := m.At(x, 0).RGBA(); return code / 257 }
			if getCode(0) != 0 || getCode(63) < 253 || getCode(52) >= getCode(57) || getCode(64) < 86 || getCode(64) > 90 {
				f.Errorf("%s: got black %d, gray %d and highlights %d, %d, %d", transfer, getCode(0), getCode(64), getCode(52), getCode(57), getCode(63))
			}
		}
		f.runViewer(backendFlag, "in.mov", "--out-color=sdr", "-o", "out.mp4")
		f.expectProbe("out.mp4", "v", colorEntries, "yuv444p bt709 bt709 bt709")
	})
}

func TestHDR_RampSurvivesEffectsAndPipe(t *testing.T) {
	forEachBackend(t, func(f testDirectory, backendFlag string) {
		for _, transfer := range []string{"pq", "hlg"} {
			ramp := newGrayRamp(940)
			f.writeYUVRows(ramp)
			f.expectNotice("transfer function", backendFlag, "in.y4m", "--transfer", transfer, "--fx", "exposure(stops=-1)", "-o", "dark.y4m")
			f.expectNotice("transfer function", backendFlag, "dark.y4m", "--fx", "exposure(stops=0.5) exposure(stops=0.5)", "-o", "out.y4m")
			_, samples, _ := strings.Cut(f.readFile("out.y4m"), "FRAME\n")
			for x, expected := range ramp {
				const tolerance = 2 // one code for each quantization
				if got := int(binary.LittleEndian.Uint16([]byte(samples[2*x:]))); max(got-int(expected[0]), int(expected[0])-got) > tolerance {
					f.Errorf("%s: got %d, expected %d", transfer, got, expected[0])
				}
			}
		}
	})
}

func TestHDR_KeepsMasteringMetadata(t *testing.T) {
	f := newTestDirectory(t)
	f.writeYUVRows(newGrayRamp(723))
	f.runViewer("in.y4m", "--transfer=pq", "--mastering-display", masteringDisplay, "--content-light=900,300", "-o", "a.mp4")
	f.runViewer("a.mp4", "--fx", "blur(sigma=1)", "-o", "b.mkv")
	f.expectProbe("b.mkv", "v", colorEntries, "yuv444p10le bt2020nc smpte2084 bt2020")
	f.expectNotice("--mastering-display '"+masteringDisplay+"' --content-light '900,300'", "b.mkv", "-o", "c.y4m")

	// Only a recent ffmpeg can attach the metadata to VP9.
	got := f.runCommand(f.newViewerCommand("b.mkv", "-o", "d.webm"))
	if isKept := strings.Contains(f.runTool("ffprobe -show_streams d.webm"), "max_content=900"); got.status != 0 || isKept == strings.Contains(got.stderr, "HDR mastering metadata") {
		t.Errorf("metadata kept: %t, but got %+v", isKept, got)
	}
}

func TestHDR_EncodesLinearImages(t *testing.T) {
	f := newTestDirectory(t)
	f.writeYUVRows([][3]uint16{{723, 512, 512}})
	f.runViewer("in.y4m", "--transfer=pq", "-o", "a.exr")
	f.runViewer("a.exr", "--out-color=pq", "-o", "b.png")
	f.expectCenter("b.png", 192, 192, 192, 1)
	f.expectNotice("16-bit depth", "b.png", "-o", "c.jpg")
	f.expectCenter("c.jpg", 255, 255, 255, 2)
}

func TestY4M_LongHeaderIsReadableByFFmpeg(t *testing.T) {
	f := newTestDirectory(t)
	f.writeFile("in.y4m", "YUV4MPEG2 W1000 H100 F60000:1001 A1:1 C420p10 XCHROMALOC=TOPLEFT\nFRAME\n"+strings.Repeat("\x00\x02", 1000*100*3/2))
	f.expectNotice("smpte2084", "in.y4m", "--transfer=pq", "-o", "out.y4m")
	f.expectProbe("out.y4m", "v", "stream=width", "1000")
}

func TestColorFlags_RejectInvalidUse(t *testing.T) {
	f := newTestDirectory(t)
	f.writeYUVRows(newGrayRamp(940))
	f.writePNG("in.png", newQuadrantImage(2, 2))
	for commandLine, c := range map[string]struct {
		status  int
		message string
	}{
		"in.y4m --out-color=pq -o out.jpg":           {exitUsage, "need a video or a PNG"},
		"in.y4m --mastering-display=1000 -o out.mp4": {exitUsage, "not a mastering display"},
		"in.y4m --content-light=900,300 -o out.mp4":  {exitFailure, "need HDR video"},
		"in.png --primaries=p3 -o out.png":           {exitFailure, "apply to video"},
	} {
		f.expectOneLine(c.status, c.message, strings.Fields(commandLine))
	}
}

func TestVideo_AppliesICCProfile(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool("ffmpeg -f lavfi -i color=0x2f2f2f:s=16x16:d=0.04 -qp 0 plain.mov")
	file, profile := []byte(f.readFile("plain.mov")), buildProPhotoProfile(1)
	colr := packBigEndian(uint32(12+len(profile)), []byte("colrprof"), profile)
	for _, ancestor := range []string{"moov", "trak", "mdia", "minf", "stbl", "stsd", "avc1"} {
		size := file[bytes.LastIndex(file, []byte(ancestor))-4:]
		binary.BigEndian.PutUint32(size, binary.BigEndian.Uint32(size)+uint32(len(colr)))
	}
	f.writeFile("in.mov", string(slices.Insert(file, bytes.LastIndex(file, []byte("avcC"))-4, colr...)))
	f.expectNotice("ICC profile", "in.mov", "-o", "out.mp4")
	for _, name := range []string{"in.mov", "out.mp4"} {
		f.runViewer(name, "-o", "out.png")
		f.expectCenter("out.png", 119, 119, 119, 2)
	}
}
