package video

import (
	"bytes"
	"encoding/binary"
	"iter"
	"os"
	"slices"

	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
)

// animation holds the properties of an animated image that ffprobe does not report.
type animation struct {
	playCount int      // 0 repeats forever
	pngChunks [][]byte // metadata that an animated PNG output copies
	colorTags imagefile.ColorTags
	omitted   []string // other parts of the file that are not decoded
}

// metadataChunkNames names the PNG and WebP chunks whose loss is reported.
var metadataChunkNames = map[string]string{
	"eXIf": "EXIF", "EXIF": "EXIF", "XMP ": "XMP", //nolint:gocritic // a four-character code
}

var copiedPNGChunkTypes = []string{"tEXt", "zTXt", "iTXt"}

func (a *animation) readColorTags(file []byte) {
	tags, omitted := imagefile.ReadColorTags(file)
	a.colorTags, a.omitted = tags, append(a.omitted, omitted...)
}

// readAnimation reads a GIF or an animated PNG.
func readAnimation(path string) (*animation, error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	a := &animation{playCount: 1}
	a.readColorTags(file)
	if bytes.HasPrefix(file, []byte("GIF")) {
		if _, loop, _ := bytes.Cut(file, []byte("\x21\xff\x0bNETSCAPE2.0\x03\x01")); len(loop) >= 2 {
			if a.playCount = int(binary.LittleEndian.Uint16(loop)); a.playCount > 0 {
				a.playCount++ // the file counts repetitions
			}
		}
		return a, nil
	}
	hasFrame := false
	for chunkType, chunk := range splitPNGChunks(file) {
		switch data := chunk[8 : len(chunk)-4]; {
		case chunkType == "acTL" && len(data) == 8:
			a.playCount = int(binary.BigEndian.Uint32(data[4:]))
		case chunkType == "IDAT" && !hasFrame:
			a.omitted, hasFrame = append(a.omitted, "default image"), true
		case chunkType == "fcTL":
			hasFrame = true
		case slices.Contains(copiedPNGChunkTypes, chunkType),
			chunkType == "pHYs" && len(data) == 9 && bytes.Equal(data[:4], data[4:8]): // the encoder writes a non-square aspect
			a.pngChunks = append(a.pngChunks, bytes.Clone(chunk))
		case metadataChunkNames[chunkType] != "":
			a.omitted = append(a.omitted, metadataChunkNames[chunkType])
		}
	}
	return a, nil
}

const pngSignatureSize = 8

// splitPNGChunks yields the type and the whole of each complete chunk.
func splitPNGChunks(file []byte) iter.Seq2[string, []byte] {
	const overhead = 12 // length, type and checksum
	return func(yield func(string, []byte) bool) {
		for rest := file[min(pngSignatureSize, len(file)):]; len(rest) >= overhead; {
			size := overhead + int(binary.BigEndian.Uint32(rest))
			if size > len(rest) || !yield(string(rest[4:8]), rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// insertPNGChunks puts chunks after the header of the PNG at path, replacing those of the same types.
func insertPNGChunks(path string, chunks [][]byte, colorChunks []byte) error {
	file, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	result := bytes.Clone(file[:min(pngSignatureSize, len(file))])
	for chunkType, chunk := range splitPNGChunks(file) {
		if !slices.ContainsFunc(chunks, func(inserted []byte) bool { return string(inserted[4:8]) == chunkType }) {
			result = append(result, chunk...)
		}
		if chunkType == "IHDR" {
			result = append(result, slices.Concat(colorChunks, slices.Concat(chunks...))...)
		}
	}
	return os.WriteFile(path, result, 0o600)
}
