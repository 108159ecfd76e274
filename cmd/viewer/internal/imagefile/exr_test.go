//go:build !gpu

package imagefile_test

import (
	_ "embed"
	"encoding/binary"
	"image"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
)

// exrChannels holds each channel's value at the data window's first pixel, as a uint32, a half or a float32.
// The value doubles with each further pixel.
type exrChannels map[string]any

type exrPart struct {
	channels      exrChannels
	data, display image.Rectangle // zero for one pixel
	tiled         bool            // in tiles of one row
	compression   byte            // only declared: data that does not shrink is stored raw
}

var half = float16.Fromfloat32

func appendLittleEndian(data []byte, values ...any) []byte {
	for _, value := range values {
		if text, ok := value.(string); ok {
			value = []byte(text)
		}
		data, _ = binary.Append(data, binary.LittleEndian, value)
	}
	return data
}

func (p exrPart) encode() (header []byte, chunks [][]byte) {
	if p.data.Empty() {
		p.data, p.display = image.Rect(0, 0, 1, 1), image.Rect(0, 0, 1, 1)
	}
	names := slices.Sorted(maps.Keys(p.channels))
	var list []byte
	rows := make([][]byte, p.data.Dy())
	for _, name := range names {
		pixelType := int32(0)
		for i := range p.data.Dx() * p.data.Dy() {
			value := p.channels[name]
			switch v := value.(type) {
			case float16.Float16:
				pixelType, value = 1, half(v.Float32()*float32(int(1)<<i))
			case float32:
				pixelType, value = 2, v*float32(int(1)<<i)
			}
			rows[i/p.data.Dx()] = appendLittleEndian(rows[i/p.data.Dx()], value)
		}
		list = appendLittleEndian(list, name+"\x00", []int32{pixelType, 0, 1, 1})
	}
	for y, row := range rows {
		coordinates := []int32{int32(p.data.Min.Y + y)}
		if p.tiled {
			coordinates = []int32{0, int32(y), 0, 0}
		}
		chunks = append(chunks, appendLittleEndian(nil, coordinates, int32(len(row)), row))
	}
	appendAttribute := func(name, typeName string, values ...any) {
		value := appendLittleEndian(nil, values...)
		header = appendLittleEndian(header, name+"\x00"+typeName+"\x00", int32(len(value)), value)
	}
	appendAttribute("channels", "chlist", list, "\x00")
	appendAttribute("chunkCount", "int", int32(len(chunks)))
	appendAttribute("compression", "compression", p.compression)
	for i, r := range []image.Rectangle{p.data, p.display} {
		appendAttribute([]string{"dataWindow", "displayWindow"}[i], "box2i", []int32{int32(r.Min.X), int32(r.Min.Y), int32(r.Max.X - 1), int32(r.Max.Y - 1)})
	}
	appendAttribute("pixelAspectRatio", "float", float32(2))
	if p.tiled {
		appendAttribute("tiles", "tiledesc", []int32{int32(p.data.Dx()), 1}, "\x00")
		appendAttribute("type", "string", "tiledimage")
	}
	return append(header, 0), chunks
}

func buildEXR(parts ...exrPart) []byte {
	version := int32(2)
	if len(parts) > 1 {
		version |= 0x1000
	} else if parts[0].tiled {
		version |= 0x200
	}
	file := appendLittleEndian(nil, "v/1\x01", version)
	var allChunks [][]byte
	for i, part := range parts {
		header, chunks := part.encode()
		file = append(file, header...)
		for _, chunk := range chunks {
			if len(parts) > 1 {
				chunk = appendLittleEndian(nil, int32(i), chunk)
			}
			allChunks = append(allChunks, chunk)
		}
	}
	if len(parts) > 1 {
		file = append(file, 0)
	}
	offset := len(file) + 8*len(allChunks)
	for _, chunk := range allChunks {
		file, offset = appendLittleEndian(file, int64(offset)), offset+len(chunk)
	}
	return append(file, slices.Concat(allChunks...)...)
}

func TestEXR_ShowsDisplayWindow(t *testing.T) {
	data := image.Rect(10, -20, 12, -18) // holds 1, 2 above 4, 8
	for _, c := range []struct {
		display  image.Rectangle
		tiled    bool
		expected []float32 // bottom row first
		cropped  bool
	}{
		{data, false, []float32{4, 8, 1, 2}, false},
		{image.Rect(9, -21, 12, -18), false, []float32{0, 4, 8, 0, 1, 2, 0, 0, 0}, false},
		{image.Rect(11, -19, 13, -17), true, []float32{0, 0, 8, 0}, true},
		{image.Rect(0, 0, 1, 1), false, []float32{0}, true},
	} {
		m := decode(t, buildEXR(exrPart{channels: exrChannels{"Y": half(1)}, data: data, display: c.display, tiled: c.tiled}))
		var got []float32
		for _, texel := range imagefile.Texels[float32](m) {
			got = append(got, texel[1])
		}
		if !slices.Equal(got, c.expected) || (m.Omitted != nil) != c.cropped || m.Resolution.PixelAspect() != 2 {
			t.Errorf("%v: got %v, omitting %q, with pixel aspect %v; expected %v", c.display, got, m.Omitted, m.Resolution.PixelAspect(), c.expected)
		}
	}
}

func TestEXR_SelectsLayerAndMixesTypes(t *testing.T) {
	one, two, three := half(1), half(2), half(3)
	for name, c := range map[string]struct {
		parts    []exrPart
		expected [4]float32
		omitted  string
	}{
		"half RGBA":   {[]exrPart{{channels: exrChannels{"R": one, "G": two, "B": three, "A": half(0.5)}}}, [4]float32{1, 2, 3, 0.5}, ""},
		"float alpha": {[]exrPart{{channels: exrChannels{"R": one, "G": two, "B": three, "A": float32(0.3)}}}, [4]float32{1, 2, 3, 0.3}, ""},
		"float green, and depth": {
			[]exrPart{{channels: exrChannels{"R": one, "G": float32(1e6), "B": three, "Z": float32(9)}}}, [4]float32{1, 1e6, 3, 1}, "1 extra channel",
		},
		"luminance and alpha": {[]exrPart{{channels: exrChannels{"Y": two, "A": half(0.5)}}}, [4]float32{2, 2, 2, 0.5}, ""},
		"the beauty layer": {
			[]exrPart{{channels: exrChannels{
				"L.AO.R": three, "L.AO.G": three, "L.AO.B": three, "id": uint32(7), "L.Combined.R": one, "L.Combined.G": two, "L.Combined.B": three,
			}}}, [4]float32{1, 2, 3, 1}, "2 further layers",
		},
		"the second part": {
			[]exrPart{{channels: exrChannels{"Z": float32(9)}}, {channels: exrChannels{"key.red": one, "key.green": two}, tiled: true}},
			[4]float32{1, 2, 0, 1}, "1 further layer",
		},
	} {
		m := decode(t, buildEXR(c.parts...))
		if (m.Alpha == pixel.Premultiplied) != (c.expected[3] < 1) {
			t.Errorf("%s: got alpha %v", name, m.Alpha)
		}
		if got := imagefile.Texels[float32](m)[0]; got != c.expected || strings.Join(m.Omitted, ", ") != c.omitted {
			t.Errorf("%s: got %v, omitting %q; expected %v, omitting %q", name, got, m.Omitted, c.expected, c.omitted)
		}
	}
}

// floatDWAA holds (2, 0.5, 0.25) in each of 32×16 pixels, as written by OpenEXR 3.1.
//
//go:embed testdata/float_dwaa.exr
var floatDWAA []byte

func TestEXR_DecodesFloatDWA(t *testing.T) {
	texels := imagefile.Texels[float32](decode(t, floatDWAA))
	for c, expected := range [4]float64{2, 0.5, 0.25, 1} {
		if got := float64(texels[511][c]); !(math.Abs(got/expected-1) < 0.01) {
			t.Errorf("channel %d: got %v, expected %v within 1%%", c, got, expected)
		}
	}
}

func TestEXR_NamesUnsupportedFeatures(t *testing.T) {
	for cause, part := range map[string]exrPart{
		"luminance/chroma": {channels: exrChannels{"Y": half(1), "RY": half(0), "BY": half(0)}},
		"integer":          {channels: exrChannels{"R": uint32(1)}},
		`"U V"`:            {channels: exrChannels{"U": half(1), "V": half(1)}},
		"DWA":              {channels: exrChannels{"Y": half(1)}, compression: 8},
		"32-bit alpha":     {channels: exrChannels{"R": float32(1), "G": float32(1), "B": float32(1), "A": float32(1)}, compression: 8},
		"ratio below 2":    {channels: exrChannels{"R": float32(1), "G": float32(1), "B": float32(1)}, compression: 8},
		"HTJ2K":            {channels: exrChannels{"Y": half(1)}, compression: 10},
	} {
		expectError(t, buildEXR(part), imagefile.ErrUnsupported, cause)
	}
	huge := exrPart{channels: exrChannels{"Y": half(1)}, data: image.Rect(0, 0, 1, 1), display: image.Rect(0, 0, 65536, 1)}
	expectError(t, buildEXR(huge), imagefile.ErrInvalidSize, "65536×1")
}

func TestEXR_DecodesCompressedAndRejectsCorruptFiles(t *testing.T) {
	var planes []byte
	for _, value := range []float32{2, 3, 1000} { // G, B and R
		planes = appendLittleEndian(planes, slices.Repeat([]float32{value}, 64))
	}
	file := transcode(t, planes, "-f rawvideo -s 8x8 -pix_fmt gbrpf32le -i pipe:0 -c:v exr -format half -compression zip16")
	m := decode(t, file)
	if got, expected := imagefile.Texels[float32](m)[63], [4]float32{1000, 2, 3, 1}; got != expected || m.Alpha != pixel.Ignored {
		t.Errorf("got %v with alpha %v, expected %v", got, m.Alpha, expected)
	}
	for length := 4; length < len(file); length++ {
		expectError(t, file[:length], imagefile.ErrTruncated, "OpenEXR")
	}
	corrupt := slices.Clone(file)
	corrupt[len(corrupt)-10] ^= 0xff
	if _, err := imagefile.Decode(t.Context(), strings.NewReader(string(corrupt))); err == nil {
		t.Error("a corrupt chunk returned no error")
	}
	t.Setenv("PATH", "")
	expectError(t, file, ffmpeg.ErrMissing, "OpenEXR")
}
