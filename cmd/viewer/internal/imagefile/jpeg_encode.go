package imagefile

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"

	"github.com/glcuda/glcuda/cudart/pixel"
)

const jpegQuality = 95

// encodeJPEG encodes bands of rows concurrently with image/jpeg, and joins their scans with restart markers.
func encodeJPEG(m *Image) [][]byte {
	blockSide := 16 // of image/jpeg's 4:2:0 units
	if m.isGray {
		blockSide = 8
	}
	bands := encodeBands(m, func(from, to int) []byte {
		var file bytes.Buffer
		_ = jpeg.Encode(&file, m.compositeOnWhite(from, to), &jpeg.Options{Quality: jpegQuality}) // the size is within JPEG's limit, and writes to a bytes.Buffer cannot fail
		return file.Bytes()
	})
	blockCount := (m.Width + blockSide - 1) / blockSide * (m.bandHeight() / blockSide)
	parts := [][]byte{{0xff, jpegStartOfImage}, m.encodeJPEGMetadata(), encodeJPEGSegment(jpegRestartInterval, []byte{byte(blockCount >> 8), byte(blockCount)})}
	headerBytes := 2 // the same in every band
	for marker, data := range splitJPEGSegments(bands[0]) {
		if marker == jpegBaselineFrame {
			binary.BigEndian.PutUint16(data[1:], uint16(m.Height))
		}
		parts, headerBytes = append(parts, encodeJPEGSegment(marker, data)), headerBytes+4+len(data)
		if marker == jpegStartOfScan {
			break
		}
	}
	for i, band := range bands {
		if i < len(bands)-1 {
			band[len(band)-1] = jpegFirstRestart + byte(i%8) // replaces the end marker
		}
		parts = append(parts, band[headerBytes:])
	}
	return parts
}

// compositeOnWhite returns the rows in [from, to), counted from the top, over a white background.
func (m *Image) compositeOnWhite(from, to int) image.Image {
	band := image.NewRGBA(image.Rect(0, 0, m.Width, to-from))
	for y := from; y < to; y++ {
		copy(band.Pix[(y-from)*band.Stride:], asBytes(getRowFromTop[uint8](m, y)))
	}
	for i := 0; i < len(band.Pix) && m.Alpha != pixel.Ignored; i += 4 {
		for c := i; c < i+3; c++ {
			band.Pix[c] = 255 - uint8((int(255-band.Pix[c])*int(band.Pix[i+3])+127)/255)
		}
	}
	if m.isGray {
		gray := image.NewGray(band.Rect)
		for i := range gray.Pix {
			gray.Pix[i] = band.Pix[4*i]
		}
		return gray
	}
	return band
}
