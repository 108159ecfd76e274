package imagefile

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"

	"github.com/klauspost/compress/flate"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// encodePNG compresses bands of rows concurrently, as parts of one zlib stream. image/png is single-threaded, and takes seconds on a photograph.
func encodePNG(m *Image) [][]byte {
	const zlibHeader, lastBlock = "\x78\x01", "\x03\x00"
	channels := m.listStoredChannels()
	colorType := map[int]byte{1: 0, 2: 4, 3: 2, 4: 6}[len(channels)]
	header := binary.BigEndian.AppendUint64(nil, uint64(m.Width)<<32|uint64(m.Height))
	parts := [][]byte{
		[]byte(pngSignature), encodePNGChunk("IHDR", append(header, 8*byte(m.Depth), colorType, 0, 0, 0)),
		m.encodePNGMetadata(), encodePNGChunk("IDAT", []byte(zlibHeader)),
	}
	type band struct {
		chunk         []byte
		length, adler uint64
	}
	const modulus = 65521 // of Adler-32, whose two sums are combined here from those of the bands
	sum, sumOfSums := uint64(1), uint64(0)
	for _, b := range encodeBands(m, func(from, to int) band {
		filtered := m.filterRows(from, to, channels)
		var compressed bytes.Buffer
		compressor, _ := flate.NewWriter(&compressed, 2) // the level is valid, and writes to a bytes.Buffer cannot fail
		_, _ = compressor.Write(filtered)
		_ = compressor.Flush()
		return band{encodePNGChunk("IDAT", compressed.Bytes()), uint64(len(filtered)), uint64(adler32.Checksum(filtered))}
	}) {
		parts = append(parts, b.chunk)
		sumOfSums = (sumOfSums + b.adler>>16 + b.length*(sum+modulus-1)) % modulus
		sum = (sum + b.adler&0xffff + modulus - 1) % modulus
	}
	return append(parts, encodePNGChunk("IDAT", binary.BigEndian.AppendUint32([]byte(lastBlock), uint32(sumOfSums<<16|sum))), encodePNGChunk("IEND", nil))
}

// filterRows returns the scanlines in [from, to), each with the Paeth filter applied.
func (m *Image) filterRows(from, to int, channels []int) []byte {
	step := len(channels) * int(m.Depth)
	length := step * m.Width
	filtered := make([]byte, (to-from)*(1+length))
	above, row := make([]byte, step+length), make([]byte, step+length) // each starts with a pixel of zeros
	if from > 0 {
		m.packRow(above[step:], from-1, channels)
	}
	for y := from; y < to; y++ {
		m.packRow(row[step:], y, channels)
		out := filtered[(y-from)*(1+length):]
		out[0], out = pngPaethFilter, out[1:][:length]
		current, left, up, corner := row[step:][:length], row[:length], above[step:][:length], above[:length]
		for i := range out {
			out[i] = current[i] - predictPaeth(int32(left[i]), int32(up[i]), int32(corner[i]))
		}
		above, row = row, above
	}
	return filtered
}

// predictPaeth returns the neighbor nearest to left + up - corner, the earlier on a tie. It has no branches, which would be mispredicted on noise.
func predictPaeth(left, up, corner int32) uint8 {
	leftDistance, upDistance := up-corner, left-corner
	return uint8(min(leftDistance*leftDistance<<10|left, upDistance*upDistance<<10|1<<8|up, (leftDistance+upDistance)*(leftDistance+upDistance)<<10|2<<8|corner))
}

// listStoredChannels returns the indexes of the channels that a file holds. A gray profile requires gray samples.
func (m *Image) listStoredChannels() []int {
	channels := []int{0, 1, 2}
	if m.isGray {
		channels = channels[:1]
	}
	if m.Alpha != pixel.Ignored {
		channels = append(channels, 3)
	}
	return channels
}

// packRow interleaves the channels of row y, counted from the top, as big-endian samples.
func (m *Image) packRow(out []byte, y int, channels []int) {
	switch {
	case m.Depth == Uint16:
		for x, texel := range getRowFromTop[uint16](m, y) {
			for i, c := range channels {
				binary.BigEndian.PutUint16(out[2*(x*len(channels)+i):], texel[c])
			}
		}
	case len(channels) == 4:
		copy(out, asBytes(getRowFromTop[uint8](m, y)))
	case len(channels) == 3:
		for x, texel := range getRowFromTop[uint8](m, y) {
			*(*[3]uint8)(out[3*x:]) = [3]uint8(texel[:])
		}
	default:
		for x, texel := range getRowFromTop[uint8](m, y) {
			for i, c := range channels {
				out[x*len(channels)+i] = texel[c]
			}
		}
	}
}
