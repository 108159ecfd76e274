package imagefile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"
)

// countChunks returns the number of chunks at full resolution, which are the first in the offset table.
func (p *exrPart) countChunks() (int, error) {
	size, compression := p.getWindow("dataWindow").Size(), p.attributes["compression"]
	switch {
	case compression == nil:
		return 0, errors.New("the compression attribute is missing")
	case int(compression[0]) >= len(exrChunkHeights):
		return 0, unsupportedf("compression %d (HTJ2K or later)", compression[0])
	}
	chunk := image.Pt(size.X, exrChunkHeights[compression[0]])
	if tiles := p.attributes["tiles"]; p.tiled {
		if tiles == nil || min(getInt32(tiles, 0), getInt32(tiles, 1)) < 1 {
			return 0, errors.New("the tiles attribute is missing or invalid")
		}
		chunk = image.Pt(getInt32(tiles, 0), getInt32(tiles, 1))
	}
	return (size.X + chunk.X - 1) / chunk.X * ((size.Y + chunk.Y - 1) / chunk.Y), nil
}

// extract returns part p of file as a single-part, single-level file whose windows both equal the data window moved to the origin.
// The channels whose indexes are in names get those names, and the others get names that no reader interprets.
func (p *exrPart) extract(file []byte, names map[int]string) ([]byte, error) {
	chunkCount, err := p.countChunks()
	if err != nil {
		return nil, err
	}
	if p.tableOffset+8*chunkCount > len(file) {
		return nil, io.ErrUnexpectedEOF
	}
	out := p.encodeHeader(file[:4], names)
	tableOffset := len(out)
	out = append(slices.Grow(out, len(file)), make([]byte, 8*chunkCount)...)
	partNumberBytes, coordinateBytes := 0, 4 // a scanline's y
	if p.multipart {
		partNumberBytes = 4
	}
	if p.tiled {
		coordinateBytes = 16 // a tile's column, row and levels
	}
	for i := range chunkCount {
		offset := binary.LittleEndian.Uint64(file[p.tableOffset+8*i:])
		if offset < uint64(p.tableOffset) || offset > uint64(len(file)-partNumberBytes-coordinateBytes-4) { // an interrupted writer leaves 0
			return nil, io.ErrUnexpectedEOF
		}
		chunk := file[int(offset)+partNumberBytes:]
		size := coordinateBytes + 4 + int(binary.LittleEndian.Uint32(chunk[coordinateBytes:]))
		if size > len(chunk) || size > cap(out)-len(out) {
			return nil, io.ErrUnexpectedEOF
		}
		if p.isFloatDWA() && size-coordinateBytes-4 >= p.countHalfChunkBytes(i) { // ffmpeg would read it as uncompressed
			return nil, unsupportedf("DWA compression of 32-bit samples with a ratio below 2")
		}
		start := len(out)
		out = append(out, chunk[:size]...)
		binary.LittleEndian.PutUint64(out[tableOffset+8*i:], uint64(start))
		if !p.tiled {
			binary.LittleEndian.PutUint32(out[start:], uint32(getInt32(chunk, 0)-p.getWindow("dataWindow").Min.Y))
		}
	}
	return out, nil
}

// countHalfChunkBytes returns the uncompressed size of the scanline chunk at index, if every channel is half.
func (p *exrPart) countHalfChunkBytes(index int) int {
	size, chunkHeight := p.getWindow("dataWindow").Size(), exrChunkHeights[p.attributes["compression"][0]]
	return 2 * len(p.channels) * size.X * min(chunkHeight, size.Y-index*chunkHeight)
}

func (p *exrPart) encodeHeader(magic []byte, names map[int]string) []byte {
	var channels []byte
	for i, channel := range p.channels {
		name, ok := names[i]
		if !ok {
			name = fmt.Sprint("_", i)
		}
		if p.isFloatDWA() {
			channel.layout[0] = exrHalf
		}
		channels = append(append(channels, name+"\x00"...), channel.layout[:]...)
	}
	size := p.getWindow("dataWindow").Size()
	window, _ := binary.Append(nil, binary.LittleEndian, [4]int32{0, 0, int32(size.X - 1), int32(size.Y - 1)}) // its size is fixed
	version := uint32(2)
	if p.tiled {
		version |= exrTiledFlag
	}
	header := binary.LittleEndian.AppendUint32(slices.Clone(magic), version)
	header = appendEXRAttribute(header, "channels", "chlist", append(channels, 0))
	header = appendEXRAttribute(header, "compression", "compression", p.attributes["compression"][:1])
	header = appendEXRAttribute(header, "dataWindow", "box2i", window)
	header = appendEXRAttribute(header, "displayWindow", "box2i", window)
	header = appendEXRAttribute(header, "lineOrder", "lineOrder", []byte{0})
	if p.tiled {
		const oneLevel = 0
		header = appendEXRAttribute(header, "tiles", "tiledesc", append(p.attributes["tiles"][:8:8], oneLevel))
	}
	return append(header, 0)
}
