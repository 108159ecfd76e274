package colorspace

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// EncodeProfile returns an ICC v4 display profile with c's primaries, and with its gamma or else the sRGB transfer function.
func EncodeProfile(c pixel.Color) []byte {
	name, curve := c.Primaries.String()+" primaries", appendFixedPoint([]byte("para\x00\x00\x00\x00\x00\x03\x00\x00"), srgbG, srgbA, srgbB, srgbC, srgbD)
	if c.Encoding == pixel.Gamma {
		curve = appendFixedPoint([]byte("para\x00\x00\x00\x00\x00\x00\x00\x00"), float64(c.Gamma))
	} else if c.Primaries == pixel.BT709 {
		name = "sRGB"
	}
	_, _, _, white := c.Primaries.Chromaticities()
	whiteXYZ := c.Primaries.MatrixToXYZ().Apply([3]float64{1, 1, 1})
	colorants, adaptation := c.Primaries.MatrixTo(connectionPrimaries), newXYZPrimaries(white).MatrixTo(connectionPrimaries)
	encodeXYZ := func(xyz ...float64) []byte { return appendFixedPoint([]byte("XYZ \x00\x00\x00\x00"), xyz...) }
	adaptationTag := []byte("sf32\x00\x00\x00\x00")
	for i := range 9 {
		adaptationTag = appendFixedPoint(adaptationTag, d50[i/3]*adaptation[i/3][i%3]/whiteXYZ[i%3])
	}
	type tag struct {
		signature string
		data      []byte
	}
	tags := []tag{{"desc", encodeText(name)}, {"cprt", encodeText("CC0")}, {"wtpt", encodeXYZ(d50[:]...)}, {"chad", adaptationTag}}
	for i, channel := range []string{"r", "g", "b"} {
		tags = append(tags, tag{channel + "XYZ", encodeXYZ(d50[0]*colorants[0][i], colorants[1][i], d50[2]*colorants[2][i])}, tag{channel + "TRC", curve})
	}

	const headerBytes, entryBytes = 128, 12
	header := make([]byte, headerBytes)
	copy(header[8:], "\x04\x30\x00\x00mntrRGB XYZ \x07\xea\x00\x01\x00\x01\x00\x00\x00\x00\x00\x00acsp") // version 4.3, with a fixed date
	copy(header[68:], appendFixedPoint(nil, d50[:]...))
	table, data := binary.BigEndian.AppendUint32(nil, uint32(len(tags))), []byte{}
	for _, t := range tags {
		offset := headerBytes + 4 + entryBytes*len(tags) + len(data)
		table = binary.BigEndian.AppendUint64(append(table, t.signature...), uint64(offset)<<32|uint64(len(t.data)))
		data = slices.Concat(data, t.data, make([]byte, -len(t.data)&3))
	}
	binary.BigEndian.PutUint32(header, uint32(headerBytes+len(table)+len(data)))
	return slices.Concat(header, table, data)
}

// appendFixedPoint appends s15Fixed16 numbers.
func appendFixedPoint(data []byte, values ...float64) []byte {
	for _, value := range values {
		data = binary.BigEndian.AppendUint32(data, uint32(int32(math.Round(value*0x10000))))
	}
	return data
}

// encodeText returns a multiLocalizedUnicodeType with one record of ASCII text.
func encodeText(text string) []byte {
	const textOffset = 28
	data := binary.BigEndian.AppendUint64([]byte("mluc\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x0cenUS"), uint64(2*len(text))<<32|textOffset)
	for _, character := range []byte(text) {
		data = append(data, 0, character)
	}
	return data
}
