package imagefile

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cudart/pixel"
)

// pngColorChunkSizes is the size of each fixed-size chunk that describes color.
var pngColorChunkSizes = map[string]int{"cICP": 4, "mDCV": 24, "cLLI": 8, "sRGB": 1, "gAMA": 4, "cHRM": 32}

// parsePNGColor reads the chunks of the highest precedence: cICP, iCCP, sRGB, and then gAMA with cHRM.
func (c *container) parsePNGColor(file []byte) {
	chunks := map[string][]byte{}
	for chunkType, data := range splitPNGChunks(file) {
		if size, ok := pngColorChunkSizes[chunkType]; ok && len(data) == size || chunkType == "iCCP" {
			chunks[chunkType] = data
		}
	}
	getNumber := func(chunkType string, offset int, unit float64) float64 {
		if chunks[chunkType] == nil {
			return 0
		}
		return float64(binary.BigEndian.Uint32(chunks[chunkType][offset:])) / unit
	}
	keepChunks := func(chunkTypes ...string) {
		for _, chunkType := range chunkTypes {
			if data := chunks[chunkType]; data != nil {
				c.pngChunks = append(c.pngChunks, encodePNGChunk(chunkType, data)...)
			}
		}
	}
	if data := chunks["cICP"]; data != nil {
		peak := getNumber("cLLI", 0, 1e4)
		if peak == 0 {
			peak = getNumber("mDCV", 16, 1e4)
		}
		if space, err := (colorspace.CICP{Primaries: data[0], Transfer: data[1]}).NewSpace(peak); err == nil {
			c.Space, c.hasNarrowRange, chunks["cICP"] = space, data[3] == 0, []byte{data[0], data[1], 0, 1}
			keepChunks("cICP", "mDCV", "cLLI", "iCCP", "sRGB", "gAMA", "cHRM") // the last four for programs that ignore cICP
			return
		}
		c.omit("an unsupported cICP color space")
	}
	if data := chunks["iCCP"]; data != nil {
		_, compressed, _ := bytes.Cut(data, []byte{0, 0}) // the name's terminator, and the compression method
		c.Profile = c.inflateBlock(compressed, "ICC profile")
		return
	}
	if keepChunks("sRGB", "gAMA", "cHRM"); chunks["sRGB"] != nil {
		return
	}
	var described pixel.Color
	// Writers state sRGB as a gamma of 1/2.2, and browsers read it so.
	if gamma := 1 / getNumber("gAMA", 0, 1e5); chunks["gAMA"] != nil && math.Abs(gamma-2.2) > 0.025 {
		described.Encoding, described.Gamma = pixel.Gamma, float32(gamma)
	}
	var err error
	if chunks["cHRM"] != nil {
		var coordinates [8]float64
		for i := range coordinates {
			coordinates[i] = getNumber("cHRM", (4*i+8)%32, 1e5) // white is stored first
		}
		described.Primaries, err = colorspace.NewPrimaries(coordinates)
	}
	if c.Space.Color = described; err != nil || described.Check() != nil {
		c.ColorTags = ColorTags{}
		c.omit("invalid gAMA or cHRM")
	}
}

// EncodePNGChunks returns the chunks that state the tags.
func (t ColorTags) EncodePNGChunks() []byte {
	if t.Profile == nil {
		return slices.Clone(t.pngChunks)
	}
	return encodePNGChunk("iCCP", append([]byte("ICC profile\x00\x00"), compressZlib(t.Profile)...))
}

func compressZlib(data []byte) []byte {
	var compressed bytes.Buffer
	compressor := zlib.NewWriter(&compressed)
	_, _ = compressor.Write(data) // writes to a bytes.Buffer cannot fail
	_ = compressor.Close()
	return compressed.Bytes()
}

// expandNarrowRange maps the video range of the color channels to the full range.
func expandNarrowRange[T uint8 | uint16](m *Image) {
	white, step := float64(^T(0)), (float64(^T(0))+1)/256
	texels := Texels[T](m)
	for i := range texels {
		for c, code := range texels[i][:3] {
			texels[i][c] = T(white*min(max((float64(code)/step-16)/219, 0), 1) + 0.5)
		}
	}
}
