package imagefile

import (
	"encoding/binary"
	"slices"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// encodeTIFF writes the directory, and then one Deflate strip for each band.
func encodeTIFF(m *Image) [][]byte {
	const tagStripOffsets, tagRowsPerStrip, tagStripByteCounts = 273, 278, 279
	const compressionDeflate, typeByte, typeUndefined = 8, 1, 7
	page, pinned := m.buildEXIFDirectory()
	channels := m.listStoredChannels()
	strips := encodeBands(m, func(from, to int) []byte { return compressZlib(m.predictTIFFRows(from, to, channels, page.order)) })
	photometric := photometricRGB
	if m.isGray {
		photometric = blackIsZero
	}
	for tag, value := range map[uint16]int{
		tagImageWidth: m.Width, tagImageLength: m.Height, tagCompression: compressionDeflate, tagPhotometric: photometric,
		tagSamplesPerPixel: len(channels), tagRowsPerStrip: m.bandHeight(), tagPredictor: horizontalPredictor,
	} {
		page.setInt(tag, value)
	}
	if m.Alpha != pixel.Ignored {
		page.setInt(tagExtraSamples, unassociatedAlpha)
	}
	page.fields[tagBitsPerSample] = ifdField{dataType: typeShort, data: slices.Repeat(page.order.AppendUint16(nil, 8*uint16(m.Depth)), len(channels))}
	for tag, field := range map[uint16]ifdField{
		tagICCProfile: {dataType: typeUndefined, data: m.Profile}, tagXMP: {dataType: typeByte, data: m.encodeXMP()}, tagIPTC: {dataType: typeUndefined, data: m.iptc},
	} {
		if len(field.data) > 0 {
			page.fields[tag] = field
		}
	}
	encodeDirectory := func(stripOffset int) []byte {
		var offsets, sizes []byte
		for _, strip := range strips {
			offsets, sizes = page.order.AppendUint32(offsets, uint32(stripOffset)), page.order.AppendUint32(sizes, uint32(len(strip)))
			stripOffset += len(strip)
		}
		page.fields[tagStripOffsets], page.fields[tagStripByteCounts] = ifdField{dataType: typeLong, data: offsets}, ifdField{dataType: typeLong, data: sizes}
		return page.appendTo(nil, pinned)
	}
	return append([][]byte{encodeDirectory(len(encodeDirectory(0)))}, strips...)
}

// predictTIFFRows returns the rows in [from, to), each sample as its difference from the one to its left.
func (m *Image) predictTIFFRows(from, to int, channels []int, order byteOrder) []byte {
	step := len(channels) * int(m.Depth)
	rows := make([]byte, 0, (to-from)*step*m.Width)
	row := make([]byte, step+step*m.Width) // starts with a pixel of zeros
	for y := from; y < to; y++ {
		m.packRow(row[step:], y, channels)
		for i := step; i < len(row); i += int(m.Depth) {
			if m.Depth == Uint16 {
				rows = order.AppendUint16(rows, binary.BigEndian.Uint16(row[i:])-binary.BigEndian.Uint16(row[i-step:]))
			} else {
				rows = append(rows, row[i]-row[i-step])
			}
		}
	}
	return rows
}
