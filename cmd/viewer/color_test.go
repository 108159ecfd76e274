//go:build !gpu

package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
)

// forEachBackend runs test with the flag of each backend.
func forEachBackend(t *testing.T, test func(f testDirectory, backendFlag string)) {
	t.Parallel()
	for _, backend := range []string{"cuda", "gl"} {
		t.Run(backend, func(t *testing.T) { test(newTestDirectory(t), "--backend="+backend) })
	}
}

func (f testDirectory) decodeImage(name string) *imagefile.Image {
	f.Helper()
	m, err := imagefile.Decode(f.Context(), strings.NewReader(f.readFile(name)))
	f.requireNoError(err)
	return m
}

func (f testDirectory) encodeImage(name string, m *imagefile.Image) {
	format, _ := imagefile.FormatOf(name)
	var file strings.Builder
	f.requireNoError(format.Encode(&file, m))
	f.writeFile(name, file.String())
}

// writeTaggedPNG writes m to in.png with chunks, each a type followed by its data.
func (f testDirectory) writeTaggedPNG(m image.Image, chunks ...string) {
	const headerBytes = 33
	var file bytes.Buffer
	f.requireNoError(png.Encode(&file, m))
	tagged := slices.Clone(file.Bytes()[:headerBytes])
	for _, chunk := range chunks {
		tagged = binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(tagged, uint32(len(chunk)-4)), chunk...), crc32.ChecksumIEEE([]byte(chunk)))
	}
	f.writeFile("in.png", string(tagged)+file.String()[headerBytes:])
}

func encodeProfileChunk(profile []byte) string {
	chunk := imagefile.ColorTags{Profile: profile}.EncodePNGChunks()
	return string(chunk[4 : len(chunk)-4])
}

func newUniformImage(red, green, blue uint8) *image.NRGBA {
	m := image.NewNRGBA(image.Rect(0, 0, 16, 16))
	m.Pix = slices.Repeat([]byte{red, green, blue, 255}, 16*16)
	return m
}

// expectCenter checks the stored codes at the center of an image.
func (f testDirectory) expectCenter(name string, red, green, blue, tolerance uint8) {
	f.Helper()
	m, expected := f.readImage(name), color.NRGBA{red, green, blue, 255}
	if got := m.At(m.Bounds().Dx()/2, m.Bounds().Dy()/2); !colorsMatch(got, expected, tolerance) {
		f.Errorf("%s: got %v, expected %v", name, color.NRGBAModel.Convert(got), expected)
	}
}

func packBigEndian(values ...any) (data []byte) {
	for _, value := range values {
		data, _ = binary.Append(data, binary.BigEndian, value)
	}
	return data
}

// buildProfile returns a version 2 input profile with one tag.
func buildProfile(colorModel, connectionSpace, signature string, tag []byte) []byte {
	const tagOffset = 144
	profile := make([]byte, 128)
	copy(profile, slices.Concat(packBigEndian([]uint32{uint32(tagOffset + len(tag)), 0, 0x02100000}), []byte("scnr"+colorModel+connectionSpace)))
	copy(profile[36:], "acsp")
	copy(profile[68:], packBigEndian([]uint32{0xf6d6, 0x10000, 0xd32d}))
	return slices.Concat(profile, packBigEndian(uint32(1), []byte(signature), uint32(tagOffset), uint32(len(tag))), tag)
}

// buildTableProfile returns a profile with a lut16Type of 9 points per axis, whose input curves have an exponent.
func buildTableProfile(colorModel string, exponent float64) []byte {
	const pointCount, curveSize = 9, 256
	channelCount := len(strings.TrimSpace(colorModel))
	tag := packBigEndian([]byte("mft2\x00\x00\x00\x00"), []uint8{uint8(channelCount), 3, pointCount, 0}, []uint32{0: 1 << 16, 4: 1 << 16, 8: 1 << 16}, []uint16{curveSize, 2})
	for i := range channelCount * curveSize {
		tag = binary.BigEndian.AppendUint16(tag, uint16(0xffff*math.Pow(float64(i%curveSize)/(curveSize-1), exponent)))
	}
	for i := range int(math.Pow(pointCount, float64(channelCount))) {
		var v [4]float64
		for c, rest := channelCount-1, i; c >= 0; c, rest = c-1, rest/pointCount {
			v[c] = float64(rest%pointCount) / (pointCount - 1)
		}
		if channelCount == 4 {
			v = [4]float64{(1 - v[0]) * (1 - v[3]), (1 - v[1]) * (1 - v[3]), (1 - v[2]) * (1 - v[3])}
		}
		lightness, a, b := 0.08+0.92*(0.3*v[0]+0.6*v[1]+0.1*v[2]), 50*(v[0]-v[1]), 30*(v[0]+v[1]-2*v[2])
		tag = append(tag, packBigEndian([]uint16{uint16(0xff00 * lightness), uint16(256 * (a + 128)), uint16(256 * (b + 128))})...)
	}
	return buildProfile(colorModel, "Lab ", "A2B0", append(tag, packBigEndian(slices.Repeat([]uint16{0, 0xffff}, 3))...))
}

func buildGrayProfile() []byte {
	const gamma18 = 0x1cd
	return buildProfile("GRAY", "XYZ ", "kTRC", packBigEndian([]byte("curv"), []uint32{0, 1, gamma18 << 16}))
}

func buildProPhotoProfile(gamma float32) []byte {
	primaries, _ := colorspace.NewPrimaries([8]float64{0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001, 0.3457, 0.3585})
	return colorspace.EncodeProfile(pixel.Color{Encoding: pixel.Gamma, Gamma: gamma, Primaries: primaries})
}

// writeTIFFRow writes one uncompressed row of 8-bit gray, RGB or CMYK with a profile.
func (f testDirectory) writeTIFFRow(name string, samples []byte, channelCount int, profile []byte) {
	const dataOffset = 256
	file := []byte("MM\x00*\x00\x00\x00\x08\x00\x09")
	for _, field := range [][2]int{
		{256, len(samples) / channelCount}, {257, 1}, {259, 1}, {262, map[int]int{1: 1, 3: 2, 4: 5}[channelCount]}, {273, dataOffset}, {277, channelCount}, {279, len(samples)},
	} {
		if field[0] == 259 {
			file = append(file, packBigEndian([]uint16{258, 1, 0, uint16(channelCount), 0x0808, 0x0808})...) // BitsPerSample, as bytes
		}
		file = append(file, packBigEndian([]uint16{uint16(field[0]), 3, 0, 1, uint16(field[1]), 0})...)
	}
	file = append(file, packBigEndian([]uint16{34675, 7}, []uint32{uint32(len(profile)), uint32(dataOffset + len(samples))})...)
	f.writeFile(name, string(slices.Concat(file, make([]byte, dataOffset-len(file)), samples, profile)))
}

// convertWithLittleCMS returns the sRGB of each pixel of samples.
func (f testDirectory) convertWithLittleCMS(samples []byte, channelCount int, profile []byte) (colors []color.NRGBA) {
	f.writeFile("in.icc", string(profile))
	var input strings.Builder
	for _, sample := range samples {
		fmt.Fprintln(&input, float64(sample)*map[bool]float64{false: 1, true: 100.0 / 255}[channelCount == 4]) // inks are percentages
	}
	command := exec.CommandContext(f.Context(), "transicc", "-n", "-i", "in.icc", "-o", "*sRGB")
	command.Dir, command.Stdin = f.path, strings.NewReader(input.String())
	output := strings.NewReader(f.runCommand(command).stdout)
	quantize := func(value float64) uint8 { return uint8(min(max(value, 0), 255) + 0.5) }
	for range len(samples) / channelCount {
		var red, green, blue float64
		_, err := fmt.Fscan(output, &red, &green, &blue)
		f.requireNoError(err)
		colors = append(colors, color.NRGBA{quantize(red), quantize(green), quantize(blue), 255})
	}
	return colors
}

func TestICC_MatchesLittleCMS(t *testing.T) {
	forEachBackend(t, func(f testDirectory, backendFlag string) {
		for name, c := range map[string]struct {
			channelCount int
			profile      []byte
		}{
			"ProPhoto": {3, buildProPhotoProfile(1.8)}, "linear": {3, buildProPhotoProfile(1)}, "P3": {3, colorspace.EncodeProfile(pixel.Color{Primaries: pixel.P3})},
			"RGB table": {3, buildTableProfile("RGB ", 1.2)}, "linear RGB table": {3, buildTableProfile("RGB ", 0.4)},
			"gray": {1, buildGrayProfile()}, "CMYK": {4, buildTableProfile("CMYK", 0.9)},
		} {
			samples := make([]byte, 300*c.channelCount)
			_, _ = rand.NewChaCha8([32]byte{}).Read(samples)
			copy(samples, slices.Concat(make([]byte, c.channelCount), bytes.Repeat([]byte{255}, c.channelCount), bytes.Repeat([]byte{3}, c.channelCount)))
			f.writeTIFFRow("in.tif", samples, c.channelCount, c.profile)
			if got := f.runCommand(f.newViewerCommand(backendFlag, "in.tif", "--out-color=sdr", "-o", "out.png")); got.status != 0 || strings.Contains(got.stderr, "profile") {
				f.Fatalf("%s: %+v", name, got)
			}
			m := f.readImage("out.png")
			for x, expected := range f.convertWithLittleCMS(samples, c.channelCount, c.profile) {
				if !colorsMatch(m.At(x, 0), expected, 2) {
					f.Errorf("%s, samples %v: got %v, expected %v", name, samples[x*c.channelCount:][:c.channelCount], m.At(x, 0), expected)
					break
				}
			}
		}
	})
}

func TestICC_ConvertsMiddleGrayForVideoAndRadiance(t *testing.T) {
	forEachBackend(t, func(f testDirectory, backendFlag string) {
		for gamma, code := range map[float32]uint8{1.8: 100, 1: 47} {
			f.writeTaggedPNG(newUniformImage(code, code, code), encodeProfileChunk(buildProPhotoProfile(gamma)))
			for _, name := range []string{"out.mp4", "out.hdr"} {
				f.runViewer(backendFlag, "in.png", "--frames=1", "-o", name)
				f.runViewer(name, "--fx=", "-o", "out.png")
				f.expectCenter("out.png", 119, 119, 119, 1)
			}
		}
		f.expectProbe("out.mp4", "v", "stream=color_space,color_transfer,color_primaries", "bt709 iec61966-2-1 bt709")
	})
}

func TestICC_EmptyChainKeepsValuesAndProfile(t *testing.T) {
	f := newTestDirectory(t)
	for _, c := range []struct {
		image   *image.NRGBA
		profile []byte
	}{
		{newUniformImage(20, 200, 90), buildProPhotoProfile(1.8)}, {newUniformImage(20, 200, 90), buildTableProfile("RGB ", 1)}, {newUniformImage(90, 90, 90), buildGrayProfile()},
	} {
		f.writeTaggedPNG(c.image, encodeProfileChunk(c.profile))
		previous := "in.png"
		for _, name := range []string{"out.tif", "out.jpg", "out.png"} {
			f.runViewer(previous, "-o", name)
			if previous = name; !bytes.Equal(f.decodeImage(name).Profile, c.profile) {
				t.Errorf("%s lacks the %s profile", name, c.profile[16:20])
			}
		}
		f.expectCenter("out.png", c.image.Pix[0], c.image.Pix[1], c.image.Pix[2], 1)
	}
}

func TestICC_EffectsRunInLinearLight(t *testing.T) {
	forEachBackend(t, func(f testDirectory, backendFlag string) {
		profile := buildProPhotoProfile(1.8)
		f.writeTaggedPNG(newUniformImage(20, 200, 90), encodeProfileChunk(profile))
		f.runViewer(backendFlag, "in.png", "--fx", "blur(sigma=1) exposure(stops=-1.8)", "-o", "out.png")
		if f.expectCenter("out.png", 10, 100, 45, 0); !bytes.Equal(f.decodeImage("out.png").Profile, profile) {
			f.Error("the profile changed")
		}
		f.expectNotice("outside the sRGB gamut", backendFlag, "in.png", "-o", "out.hdr")
	})
}

func TestICC_AppliesToAnimations(t *testing.T) {
	f := newTestDirectory(t)
	f.runTool("ffmpeg -f lavfi -i color=0x2f2f2f:s=16x16:r=2:d=1,format=rgb24 -f apng plain.png")
	profile, file := buildProPhotoProfile(1), f.readFile("plain.png")
	f.writeFile("in.png", file[:33]+string(imagefile.ColorTags{Profile: profile}.EncodePNGChunks())+file[33:])
	f.runViewer("in.png", "--fx", "exposure(stops=1)", "-o", "in.png")
	f.expectCenter("in.png", 94, 94, 94, 1)
	f.runViewer("in.png", "--fx", "exposure(stops=-1)", "-o", "out.mkv")
	f.runViewer("out.mkv", "-o", "out.png")
	f.expectCenter("out.png", 119, 119, 119, 1)
}

func TestICC_ReportsUnusableProfiles(t *testing.T) {
	f := newTestDirectory(t)
	for expected, profile := range map[string][]byte{"invalid ICC profile": buildProPhotoProfile(1)[:300], "another color model": buildGrayProfile()} {
		f.writeTaggedPNG(newUniformImage(20, 200, 90), encodeProfileChunk(profile))
		f.expectOverwriteRejected("in.png", expected)
	}
}

func TestPNG_HonorsColorChunks(t *testing.T) {
	const linearGamma, srgbGamma = "gAMA\x00\x01\x86\xa0", "gAMA\x00\x00\xb1\x8f"
	p3 := "cHRM" + string(packBigEndian([]uint32{31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000}))
	forEachBackend(t, func(f testDirectory, backendFlag string) {
		for _, c := range []struct {
			chunks           []string
			stored, expected [3]uint8
		}{
			{[]string{linearGamma}, [3]uint8{46, 46, 46}, [3]uint8{118, 118, 118}},
			{[]string{srgbGamma}, [3]uint8{10, 10, 10}, [3]uint8{10, 10, 10}},
			{[]string{linearGamma, "sRGB\x00"}, [3]uint8{46, 46, 46}, [3]uint8{46, 46, 46}},
			{[]string{srgbGamma, p3}, [3]uint8{187, 105, 62}, [3]uint8{200, 100, 50}},
			{[]string{linearGamma, "cICP\x0c\x0d\x00\x01"}, [3]uint8{187, 105, 62}, [3]uint8{200, 100, 50}},
		} {
			f.writeTaggedPNG(newUniformImage(c.stored[0], c.stored[1], c.stored[2]), c.chunks...)
			f.runViewer(backendFlag, "in.png", "-o", "in.png")
			f.expectCenter("in.png", c.stored[0], c.stored[1], c.stored[2], 0)
			f.runViewer(backendFlag, "in.png", "-o", "out.jpg")
			m := f.decodeImage("out.jpg")
			got := f.convertWithLittleCMS(m.Pixels[:3], 3, m.Profile)[0]
			if !colorsMatch(got, color.NRGBA{c.expected[0], c.expected[1], c.expected[2], 255}, 2) {
				f.Errorf("%q: the JPEG displays as %v, expected %v", c.chunks, got, c.expected)
			}
		}
		f.writeTaggedPNG(newUniformImage(46, 46, 46), linearGamma)
		f.runViewer(backendFlag, "in.png", "-o", "out.jpg")
		f.expectCenter("out.jpg", 118, 118, 118, 0)
	})
}

func (f testDirectory) writeEXR(name string, primaries pixel.Primaries, texel [4]float32) {
	m := imagefile.New(1, 1, imagefile.Float32)
	m.Space.Color.Primaries, imagefile.Texels[float32](m)[0] = primaries, texel
	f.encodeImage(name, m)
}

func TestEXR_HonorsChromaticities(t *testing.T) {
	forEachBackend(t, func(f testDirectory, backendFlag string) {
		f.writeEXR("in.exr", pixel.BT2020, [4]float32{0.4057, 0.1574, 0.0492, 1})
		f.runViewer(backendFlag, "in.exr", "--fx=", "-o", "out.png")
		if f.expectCenter("out.png", 200, 100, 50, 1); !strings.Contains(f.readFile("out.png"), "sRGB") {
			f.Error("the PNG has no sRGB chunk")
		}
		f.runViewer(backendFlag, "in.exr", "-o", "out.exr")
		if f.readFile("out.exr") != f.readFile("in.exr") {
			f.Error("an empty chain changed the file")
		}
	})
}

func TestExport_ReportsValuesAboveOneOnlyIfClipped(t *testing.T) {
	f := newTestDirectory(t)
	f.writeEXR("in.exr", pixel.BT709, [4]float32{float32(math.Inf(1)), 4, 4, 1})
	f.runViewer("in.exr", "--fx", "tonemap", "-o", "out.png")
	f.expectNotice("values above 1", "in.exr", "--fx", "exposure(stops=-1)", "-o", "out.png")
}
