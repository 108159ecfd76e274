package imagefile_test

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
)

// tiffFields holds each tag's values, which are written as LONGs.
type tiffFields map[uint16][]int

// buildTIFF returns a big-endian file with one directory per page. Every page has data as its only strip or tile.
func buildTIFF(data string, pages ...tiffFields) []byte {
	order := binary.BigEndian
	file := []byte("MM\x00*\x00\x00\x00\x00" + data)
	pointerOffset := 4
	for _, fields := range pages {
		if fields[322] == nil {
			fields[273], fields[279] = []int{8}, []int{len(data)}
		} else {
			fields[324], fields[325] = []int{8}, []int{len(data)}
		}
		table := order.AppendUint16(nil, uint16(len(fields)))
		for _, tag := range slices.Sorted(maps.Keys(fields)) {
			values, value := fields[tag], fields[tag][0]
			if len(values) > 1 {
				value = len(file)
				for _, v := range values {
					file = order.AppendUint32(file, uint32(v))
				}
			}
			table = order.AppendUint64(order.AppendUint32(table, uint32(tag)<<16|4), uint64(len(values))<<32|uint64(value))
		}
		order.PutUint32(file[pointerOffset:], uint32(len(file)))
		file = append(append(file, table...), 0, 0, 0, 0)
		pointerOffset = len(file) - 4
	}
	return file
}

func TestTIFF_DecodesExtraSamples(t *testing.T) {
	for name, c := range map[string]struct {
		fields   tiffFields
		data     string
		expected [2][4]uint8
		alpha    pixel.Alpha
		omitted  []string
	}{
		"RGB and an unspecified channel": {
			tiffFields{262: {2}, 277: {4}, 338: {0}}, "\x01\x02\x03\x04\x05\x06\x07\x08",
			[2][4]uint8{{1, 2, 3, 255}, {5, 6, 7, 255}}, pixel.Ignored, []string{"1 extra channel"},
		},
		"alpha after another channel, with the predictor": {
			tiffFields{262: {2}, 277: {5}, 338: {0, 2}, 317: {2}}, "\x01\x02\x03\x04\x05\x01\x01\x01\x01\xff",
			[2][4]uint8{{1, 2, 3, 5}, {2, 3, 4, 4}}, pixel.Straight, []string{"1 extra channel"},
		},
		"tiled gray with associated alpha": {
			tiffFields{262: {1}, 277: {2}, 338: {1}, 322: {16}, 323: {16}}, "\x01\x02\x03\x04" + string(make([]byte, 508)),
			[2][4]uint8{{1, 1, 1, 2}, {3, 3, 3, 4}}, pixel.PremultipliedEncoded, nil,
		},
	} {
		maps.Copy(c.fields, tiffFields{256: {2}, 257: {1}, 258: slices.Repeat([]int{8}, c.fields[277][0])})
		m := decode(t, buildTIFF(c.data, c.fields))
		if got := [2][4]uint8(imagefile.Texels[uint8](m)); got != c.expected || m.Alpha != c.alpha || !slices.Equal(m.Omitted, c.omitted) {
			t.Errorf("%s: got %v, %v, %q; expected %v, %v, %q", name, got, m.Alpha, m.Omitted, c.expected, c.alpha, c.omitted)
		}
	}
	m := decode(t, buildTIFF("\x01\x02\x03\x04", tiffFields{256: {1}, 257: {1}, 258: {16, 16}, 262: {0}, 277: {2}, 338: {2}}))
	if got, expected := imagefile.Texels[uint16](m)[0], [4]uint16{0xfefd, 0xfefd, 0xfefd, 0x0304}; got != expected {
		t.Errorf("16-bit WhiteIsZero with alpha: got %x, expected %x", got, expected)
	}
}

// expectFaxRow decodes row, which codes three 0 bits and five 1 bits, with each photometric interpretation.
func expectFaxRow(t *testing.T, compression, t4Options int, row string) {
	t.Helper()
	for photometric, expected := range [][8]uint8{{255, 255, 255}, {0, 0, 0, 255, 255, 255, 255, 255}} {
		m := decode(t, buildTIFF(row, tiffFields{256: {8}, 257: {1}, 258: {1}, 259: {compression}, 262: {photometric}, 292: {t4Options}}))
		var got [8]uint8
		for x, texel := range imagefile.Texels[uint8](m) {
			got[x] = texel[0]
		}
		if got != expected {
			t.Errorf("compression %d, T4Options %d, photometric %d: got %v, expected %v", compression, t4Options, photometric, got, expected)
		}
	}
}

func TestTIFF_DecodesCCITTWithEitherPolarity(t *testing.T) {
	expectFaxRow(t, 3, 0, "\x00\x18\x30")
	expectFaxRow(t, 4, 0, "\x30\x60\x02\x00\x20")
}

func newGrayPage(overrides tiffFields) tiffFields {
	fields := tiffFields{256: {1}, 257: {1}, 258: {8}, 262: {1}}
	maps.Copy(fields, overrides)
	return fields
}

func TestTIFF_ReportsFurtherPagesButNotPreviews(t *testing.T) {
	m := decode(t, buildTIFF("\x80", newGrayPage(nil), newGrayPage(tiffFields{254: {1}}), newGrayPage(nil), newGrayPage(tiffFields{254: {2}})))
	if got, expected := imagefile.PNG.Losses(m), []string{"2 further pages"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestTIFF_NamesUnsupportedFeatures(t *testing.T) {
	for cause, overrides := range map[string]tiffFields{
		"camera raw":        {254: {1}},
		"JPEG compression":  {259: {7}},
		"CMYK with alpha":   {262: {5}, 277: {5}, 338: {2}},
		"floating-point":    {339: {3}},
		"planar":            {277: {3}, 284: {2}},
		"BitsPerSample [4]": {258: {4}},
		"FillOrder":         {266: {2}},
	} {
		expectError(t, buildTIFF("\x80", newGrayPage(overrides)), imagefile.ErrUnsupported, cause)
	}
	expectError(t, buildTIFF("\x80", newGrayPage(tiffFields{256: {20000}})), imagefile.ErrInvalidSize, "20000×1")
}
