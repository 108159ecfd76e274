package imagefile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"slices"
)

// Flags in the version field of an OpenEXR file.
const exrTiledFlag, exrDeepFlag, exrMultipartFlag = 0x200, 0x800, 0x1000

const exrPreambleBytes = 8 // the magic number and the version field

// Pixel types.
const exrHalf, exrFloat = 1, 2

const exrDWAA, exrDWAB = 8, 9

// exrChunkHeights is the number of scanlines in a chunk, by compression: none, RLE, ZIPS, ZIP, PIZ, PXR24, B44, B44A, DWAA and DWAB.
var exrChunkHeights = []int{1, 1, 1, 16, 32, 16, 32, 32, 32, 256}

// exrAttributeSizes is the minimum size of each attribute that is parsed.
var exrAttributeSizes = map[string]int{"dataWindow": 16, "displayWindow": 16, "compression": 1, "tiles": 8, "chunkCount": 4, "pixelAspectRatio": 4, "chromaticities": 32}

// exrStorageAttributes are the further attributes that a result must not copy.
var exrStorageAttributes = []string{
	"channels", "lineOrder", "screenWindowCenter", "screenWindowWidth", "name", "type", "version", "preview", "multiView", "dwaCompressionLevel",
	"acesImageContainerFlag", "wrapmodes",
}

type exrChannel struct {
	name   string
	layout [16]byte // the pixel type, the pLinear flag, and the x and y sampling
}

func (c exrChannel) pixelType() int { return getInt32(c.layout[:], 0) }

func (c exrChannel) isSubsampled() bool {
	return getInt32(c.layout[:], 2) != 1 || getInt32(c.layout[:], 3) != 1
}

// exrPart is the header of one part of an OpenEXR file.
type exrPart struct {
	attributes  map[string][]byte
	metadata    []byte // the encoded descriptive attributes
	channels    []exrChannel
	tiled, deep bool
	multipart   bool // chunks start with the part's number
	tableOffset int  // of the part's chunk offsets
}

func getInt32(data []byte, index int) int {
	return int(int32(binary.LittleEndian.Uint32(data[4*index:])))
}

// getWindow returns "dataWindow" or "displayWindow", in pixels from the top left.
func (p *exrPart) getWindow(name string) image.Rectangle {
	box := p.attributes[name]
	if box == nil {
		return image.Rectangle{}
	}
	return image.Rectangle{Min: image.Pt(getInt32(box, 0), getInt32(box, 1)), Max: image.Pt(getInt32(box, 2)+1, getInt32(box, 3)+1)}
}

func (p *exrPart) isDWA() bool {
	compression := p.attributes["compression"]
	return compression != nil && (compression[0] == exrDWAA || compression[0] == exrDWAB)
}

// isFloatDWA reports whether float channels must be declared as half. DWA compresses both as half, and ffmpeg 5.1 misreads float.
func (p *exrPart) isFloatDWA() bool { return p.isDWA() && p.channels[0].pixelType() == exrFloat }

// readEXRParts reads the headers of a file, which has at least one part.
func readEXRParts(source io.Reader) (parts []*exrPart, err error) {
	const maxHeaderBytes = 16 << 20
	limited := &io.LimitedReader{R: source, N: maxHeaderBytes}
	r := bufio.NewReader(limited)
	var preamble [exrPreambleBytes]byte
	if _, err := io.ReadFull(r, preamble[:]); err != nil {
		return nil, err
	}
	flags := getInt32(preamble[:], 1)
	for multipart := flags&exrMultipartFlag != 0; multipart || parts == nil; {
		attributes, metadata, err := readEXRAttributes(r)
		if err != nil {
			return nil, err
		}
		if len(attributes) == 0 && parts != nil {
			break
		}
		part := &exrPart{attributes: attributes, metadata: metadata, channels: parseEXRChannels(attributes["channels"]), multipart: multipart}
		part.tiled = flags&exrTiledFlag != 0 || string(attributes["type"]) == "tiledimage"
		part.deep = !multipart && flags&exrDeepFlag != 0 || bytes.HasPrefix(attributes["type"], []byte("deep"))
		parts = append(parts, part)
	}
	offset := maxHeaderBytes - int(limited.N) - r.Buffered()
	for _, part := range parts {
		part.tableOffset = offset
		if count := part.attributes["chunkCount"]; count != nil {
			offset += 8 * int(binary.LittleEndian.Uint32(count))
		}
	}
	return parts, nil
}

// readEXRAttributes returns the value of every attribute, and the encoding of the descriptive ones.
func readEXRAttributes(r *bufio.Reader) (attributes map[string][]byte, metadata []byte, err error) {
	attributes = map[string][]byte{}
	for {
		name, err := r.ReadString(0)
		if err != nil || name == "\x00" {
			return attributes, metadata, err
		}
		name = name[:len(name)-1]
		attributeType, _ := r.ReadString(0) // an error recurs in the next read
		var size uint32
		if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
			return nil, nil, err
		}
		var value bytes.Buffer
		if _, err := io.CopyN(&value, r, int64(size)); err != nil {
			return nil, nil, err
		}
		if value.Len() < exrAttributeSizes[name] {
			return nil, nil, fmt.Errorf("attribute %s has %d bytes, expected %d", name, size, exrAttributeSizes[name])
		}
		if attributes[name] = value.Bytes(); exrAttributeSizes[name] == 0 && !slices.Contains(exrStorageAttributes, name) {
			metadata = appendEXRAttribute(metadata, name, attributeType[:len(attributeType)-1], value.Bytes())
		}
	}
}

func parseEXRChannels(list []byte) (channels []exrChannel) {
	for {
		name, rest, _ := bytes.Cut(list, []byte{0})
		channel := exrChannel{name: string(name)}
		if len(name) == 0 || copy(channel.layout[:], rest) < len(channel.layout) {
			return channels
		}
		channels, list = append(channels, channel), rest[len(channel.layout):]
	}
}
