package imagefile

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cudart/pixel"
)

func appendEXRAttribute(header []byte, name, attributeType string, value []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append(header, name+"\x00"+attributeType+"\x00"...), uint32(len(value))), value...)
}

// encodeEXR writes ZIP-compressed scanlines: as half if that changes no value, and otherwise as float.
func encodeEXR(m *Image) [][]byte {
	const zipCompression, longNamesFlag = 3, 0x400
	channels, pixelType := []int{3, 2, 1, 0}, exrHalf // in the alphabetical order of their names
	if m.Alpha == pixel.Ignored {
		channels = channels[1:]
	}
	if slices.ContainsFunc(Texels[float32](m), func(texel [4]float32) bool {
		return slices.ContainsFunc(channels, func(c int) bool { return math.Abs(float64(float16.Fromfloat32(texel[c]).Float32()-texel[c])) > 0 })
	}) {
		pixelType = exrFloat
	}
	pack := func(values any) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, values) // every argument has a fixed size
		return data
	}
	var channelList []byte
	for _, c := range channels {
		channelList = slices.Concat(channelList, []byte{"RGBA"[c], 0}, pack([]int32{int32(pixelType), 0, 1, 1}))
	}
	var chromaticities [8]float32
	for i, coordinate := range colorspace.ListCoordinates(m.Space.Color.Primaries) {
		chromaticities[i] = float32(coordinate)
	}
	version := int32(2)
	if len(m.exrAttributes) > 0 {
		version |= longNamesFlag
	}
	window := pack([]int32{0, 0, int32(m.Width - 1), int32(m.Height - 1)})
	header := append([]byte("\x76\x2f\x31\x01"), pack(version)...)
	header = appendEXRAttribute(header, "channels", "chlist", append(channelList, 0))
	header = appendEXRAttribute(header, "chromaticities", "chromaticities", pack(chromaticities))
	header = appendEXRAttribute(header, "compression", "compression", []byte{zipCompression})
	header = appendEXRAttribute(header, "dataWindow", "box2i", window)
	header = appendEXRAttribute(header, "displayWindow", "box2i", window)
	header = appendEXRAttribute(header, "lineOrder", "lineOrder", []byte{0})
	header = appendEXRAttribute(header, "pixelAspectRatio", "float", pack(float32(m.Resolution.PixelAspect())))
	header = appendEXRAttribute(header, "screenWindowCenter", "v2f", pack([2]float32{}))
	header = appendEXRAttribute(header, "screenWindowWidth", "float", pack(float32(1)))
	header = append(append(header, m.exrAttributes...), 0)

	chunkHeight := exrChunkHeights[zipCompression] // divides the band height
	chunks := slices.Concat(encodeBands(m, func(from, to int) (chunks [][]byte) {
		for y := from; y < to; y += chunkHeight {
			data := compressEXRChunk(m.packEXRRows(y, min(y+chunkHeight, to), channels, pixelType))
			chunks = append(chunks, append(pack([]int32{int32(y), int32(len(data))}), data...))
		}
		return chunks
	})...)
	offset := len(header) + 8*len(chunks)
	for _, chunk := range chunks {
		header = binary.LittleEndian.AppendUint64(header, uint64(offset))
		offset += len(chunk)
	}
	return append([][]byte{header}, chunks...)
}

func (m *Image) packEXRRows(from, to int, channels []int, pixelType int) []byte {
	data := make([]byte, 0, (to-from)*m.Width*len(channels)*2*pixelType)
	for y := from; y < to; y++ {
		for _, c := range channels {
			for _, texel := range getRowFromTop[float32](m, y) {
				if pixelType == exrHalf {
					data = binary.LittleEndian.AppendUint16(data, float16.Fromfloat32(texel[c]).Bits())
				} else {
					data = binary.LittleEndian.AppendUint32(data, math.Float32bits(texel[c]))
				}
			}
		}
	}
	return data
}

// compressEXRChunk separates even and odd bytes, and deflates their differences. A chunk that would not shrink is stored.
func compressEXRChunk(data []byte) []byte {
	reordered := make([]byte, len(data))
	for i, value := range data {
		reordered[i/2+i%2*len(data)/2] = value
	}
	for i := len(reordered) - 1; i > 0; i-- {
		reordered[i] += 128 - reordered[i-1]
	}
	if compressed := compressZlib(reordered); len(compressed) < len(data) {
		return compressed
	}
	return data
}
