package imagefile

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"image/png"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zlib"
)

const (
	pngSignature  = "\x89PNG\r\n\x1a\n"
	pngXMPKeyword = "XML:com.adobe.xmp"
)

const centimetersPerMeter = 100

func decodePNG(_ context.Context, r io.Reader) (*Image, error) {
	file, err := readWithinLimits(r, png.DecodeConfig)
	if err != nil {
		return nil, err
	}
	c, err := parsePNGChunks(file)
	if err != nil {
		return nil, err
	}
	stored := decodeTruecolorPNG(file)
	if stored == nil {
		if stored, err = decodePixels(file, png.Decode); err != nil {
			return nil, err
		}
	}
	return c.newImage(stored, false), nil
}

// splitPNGChunks yields each chunk's type and data.
func splitPNGChunks(file []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for rest := file[len(pngSignature):]; len(rest) >= 12; {
			size := int(binary.BigEndian.Uint32(rest))
			if size > len(rest)-12 || !yield(string(rest[4:8]), rest[8:8+size]) {
				return
			}
			rest = rest[12+size:]
		}
	}
}

func parsePNGChunks(file []byte) (*container, error) {
	c := newContainer()
	c.parsePNGColor(file)
	textBytes := 0
	for chunkType, data := range splitPNGChunks(file) {
		switch chunkType {
		case "acTL":
			if len(data) == 8 && binary.BigEndian.Uint32(data) > 1 {
				return nil, ErrAnimated
			}
		case "pHYs":
			if len(data) == 9 {
				x, y := float64(binary.BigEndian.Uint32(data)), float64(binary.BigEndian.Uint32(data[4:]))
				c.Resolution = newResolution(x/centimetersPerMeter, y/centimetersPerMeter, PerCentimeter*ResolutionUnit(data[8]))
			}
		case "eXIf":
			c.parseEXIF(data)
		case "tEXt", "zTXt", "iTXt":
			if textBytes > maxMetadataBytes {
				c.omit("oversized text")
			} else {
				textBytes += c.parsePNGText(chunkType, data)
			}
		}
	}
	return c, nil
}

func (c *container) inflateBlock(compressed []byte, name string) []byte {
	r, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		c.omit("invalid " + name)
		return nil
	}
	return c.readBlock(r, name)
}

// parsePNGText reads a text chunk, and returns the length of its text.
func (c *container) parsePNGText(chunkType string, data []byte) int {
	keyword, text, _ := bytes.Cut(data, []byte{0})
	compressed := false
	switch {
	case chunkType == "zTXt" && len(text) >= 1:
		compressed, text = true, text[1:]
	case chunkType == "iTXt" && len(text) >= 2:
		parts := bytes.SplitN(text[2:], []byte{0}, 3) // the language, the translated keyword and the text
		compressed, text = text[0] != 0, parts[len(parts)-1]
	}
	if compressed {
		if text = c.inflateBlock(text, "text"); text == nil {
			return maxMetadataBytes // the cost of finding it oversized
		}
	}
	switch name := string(keyword); {
	case name == pngXMPKeyword:
		c.xmp = text
	case !strings.HasPrefix(name, "exif:"): // ImageMagick's copies of EXIF tags would become stale
		c.comments = append(c.comments, comment{name, text})
	}
	return len(text)
}

func encodePNGChunk(chunkType string, data []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(data))), []byte(chunkType), data)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

// encodePNGMetadata returns the ancillary chunks that precede the image data.
func (m *Image) encodePNGMetadata() []byte {
	chunks := m.EncodePNGChunks()
	if r := m.Resolution.convertUnit(PerCentimeter); r != (Resolution{}) {
		x, y := r.roundDensities(centimetersPerMeter, math.MaxInt32)
		data := append(binary.BigEndian.AppendUint64(nil, uint64(x)<<32|uint64(y)), byte(r.Unit/PerCentimeter))
		chunks = append(chunks, encodePNGChunk("pHYs", data)...)
	}
	if exif := m.encodeEXIF(); exif != nil {
		chunks = append(chunks, encodePNGChunk("eXIf", exif)...)
	}
	if xmp := m.encodeXMP(); len(xmp) > 0 {
		chunks = append(chunks, comment{pngXMPKeyword, xmp}.encodePNGChunk()...)
	}
	for _, c := range m.comments {
		chunks = append(chunks, c.encodePNGChunk()...)
	}
	return chunks
}

func (c comment) encodePNGChunk() []byte {
	// Only multibyte UTF-8 has fewer runes than bytes.
	if c.keyword == pngXMPKeyword || utf8.RuneCount(c.text) < len(c.text) {
		return encodePNGChunk("iTXt", append([]byte(c.keyword+"\x00\x00\x00\x00\x00"), c.text...))
	}
	return encodePNGChunk("tEXt", append([]byte(c.keyword+"\x00"), c.text...))
}
