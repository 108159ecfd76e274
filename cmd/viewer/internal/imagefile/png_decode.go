package imagefile

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"io"

	"github.com/klauspost/compress/zlib"
)

// PNG's filter types.
const (
	pngNoFilter = iota
	pngSubFilter
	pngUpFilter
	pngAverageFilter
	pngPaethFilter
)

// decodeTruecolorPNG decodes 8-bit RGB and RGBA without interlacing, as photographs are stored, on two cores.
// It returns nil for any other or invalid file, which image/png decodes or diagnoses. The file's header has been validated.
func decodeTruecolorPNG(file []byte) image.Image {
	const headerOffset = len(pngSignature) + 8
	header, bounds := file[headerOffset:], image.Rectangle{}
	channelCount := map[string]int{"\x08\x02\x00\x00\x00": 3, "\x08\x06\x00\x00\x00": 4}[string(header[8:13])]
	if channelCount == 0 || string(file[headerOffset-4:headerOffset]) != "IHDR" {
		return nil
	}
	data := joinPNGData(file)
	if data == nil {
		return nil
	}
	inflater, err := zlib.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	bounds.Max = image.Pt(int(binary.BigEndian.Uint32(header)), int(binary.BigEndian.Uint32(header[4:])))
	m := image.NewNRGBA(bounds)
	if !readScanlines(m, inflater, channelCount) {
		return nil
	}
	if channelCount == 3 {
		return (*image.RGBA)(m)
	}
	return m
}

// joinPNGData returns the zlib stream, or nil if the file has a color key, a wrong checksum or no end.
func joinPNGData(file []byte) []byte {
	joined := make([]byte, 0, len(file))
	for chunkType, data := range splitPNGChunks(file) {
		checksum := crc32.Update(crc32.ChecksumIEEE([]byte(chunkType)), crc32.IEEETable, data)
		switch {
		case chunkType == "tRNS" || checksum != binary.BigEndian.Uint32(data[len(data):len(data)+4]):
			return nil
		case chunkType == "IDAT":
			joined = append(joined, data...)
		case chunkType == "IEND":
			return joined
		}
	}
	return nil
}

// readScanlines fills m, and reports whether inflater has exactly its rows. It unfilters one band while it inflates the next.
func readScanlines(m *image.NRGBA, inflater io.Reader, channelCount int) bool {
	const bandBytes, bufferCount = 256 << 10, 4
	width, height := m.Rect.Dx(), m.Rect.Dy()
	lineBytes := 1 + width*channelCount
	bandHeight := min(1+bandBytes/lineBytes, height)
	// The channel holds two bands fewer than there are buffers: one is being inflated, and one unfiltered.
	bands, isComplete := make(chan []byte, bufferCount-2), false
	go func() {
		defer close(bands)
		buffers := make([]byte, bufferCount*bandHeight*lineBytes)
		for y := 0; y < height; y += bandHeight {
			band := buffers[y%(bufferCount*bandHeight)*lineBytes:][:min(bandHeight, height-y)*lineBytes]
			if _, err := io.ReadFull(inflater, band); err != nil {
				return
			}
			bands <- band
		}
		excess, err := io.ReadAll(io.LimitReader(inflater, 1)) // verifies the stream's checksum
		isComplete = len(excess) == 0 && err == nil
	}()
	above, pixels, isValid := make([]byte, m.Stride), m.Pix, true
	for band := range bands {
		for ; len(band) > 0; band = band[lineBytes:] {
			row := pixels[:m.Stride]
			isValid = isValid && band[0] <= pngPaethFilter
			unfilterRow(row, above, band[1:lineBytes], band[0], channelCount)
			above, pixels = row, pixels[m.Stride:]
		}
	}
	return isComplete && isValid
}

// unfilterRow reconstructs a row of RGBA from the row above it, and a scanline of three or four channels.
func unfilterRow(row, above, line []byte, filter byte, channelCount int) {
	var left, corner [4]uint8
	for x := range len(row) / 4 {
		up, in, out := (*[4]uint8)(above[4*x:]), (*[3]uint8)(line[channelCount*x:]), (*[4]uint8)(row[4*x:])
		r, g, b, a := in[0], in[1], in[2], line[channelCount*x+channelCount-1]
		switch filter {
		case pngSubFilter:
			r, g, b, a = r+left[0], g+left[1], b+left[2], a+left[3]
		case pngUpFilter:
			r, g, b, a = r+up[0], g+up[1], b+up[2], a+up[3]
		case pngAverageFilter:
			average := func(c int) uint8 { return uint8((uint(left[c]) + uint(up[c])) / 2) }
			r, g, b, a = r+average(0), g+average(1), b+average(2), a+average(3)
		case pngPaethFilter:
			predict := func(c int) uint8 { return predictPaeth(int32(left[c]), int32(up[c]), int32(corner[c])) }
			if r, g, b = r+predict(0), g+predict(1), b+predict(2); channelCount == 4 {
				a += predict(3)
			}
			corner = *up
		}
		if channelCount == 3 {
			a = 0xff
		}
		left[0], left[1], left[2], left[3] = r, g, b, a
		out[0], out[1], out[2], out[3] = r, g, b, a
	}
}
