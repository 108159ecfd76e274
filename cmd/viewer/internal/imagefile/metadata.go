package imagefile

import (
	"fmt"
	"image"
	"io"
	"slices"
)

// maxMetadataBytes limits each decompressed or reassembled block of metadata.
const maxMetadataBytes = 4 << 20

// Metadata is what a file states besides its pixels. Encoders write the fields that their format can hold.
type Metadata struct {
	ColorTags
	Resolution Resolution

	exif     *exifData // may be nil
	xmp      []byte    // a packet
	iptc     []byte    // IIM records
	comments []comment

	exrAttributes []byte // encoded; those that do not describe the pixels' storage
}

// comment is a PNG text chunk or, with commentKeyword, a JPEG comment segment.
type comment struct {
	keyword string
	text    []byte // UTF-8 if valid as such, or else Latin-1
}

const commentKeyword = "Comment"

// MetadataForSize returns the metadata for a result of width×height pixels computed from m.
// If m's pixels are not square, the result keeps m's display aspect ratio.
func (m *Image) MetadataForSize(width, height int) Metadata {
	metadata := m.Metadata
	if m.Resolution.PixelAspect() != 1 {
		metadata.Resolution.Y *= float64(m.Width*height) / float64(m.Height*width)
	}
	return metadata
}

// container is what a decoder reads from a file besides the pixels.
type container struct {
	Metadata    // with the resolution along the stored axes
	orientation orientation
	omitted     []string

	hasNarrowRange bool // the RGB codes have video range
}

func newContainer() *container { return &container{orientation: upright} }

func (c *container) omit(part string) {
	if !slices.Contains(c.omitted, part) {
		c.omitted = append(c.omitted, part)
	}
}

// newImage converts stored pixels to an upright image, and adjusts the metadata to match. See [convertImage] for limitedRange.
func (c *container) newImage(stored image.Image, limitedRange bool) *Image {
	if _, ok := stored.(*image.CMYK); ok {
		c.omit("the CMYK separations")
	}
	c.inferProfile()
	m := convertImage(c.applyProfile(stored), c.orientation, limitedRange)
	if c.hasNarrowRange {
		map[Depth]func(*Image){Uint8: expandNarrowRange[uint8], Uint16: expandNarrowRange[uint16]}[m.Depth](m)
		c.omit("the narrow code range")
	}
	if c.orientation.transposes() {
		c.Resolution.X, c.Resolution.Y = c.Resolution.Y, c.Resolution.X
	}
	if c.orientation != upright {
		c.xmp = setXMPProperty(c.xmp, xmpOrientation, int(upright))
	} else if c.exif != nil {
		c.exif.width, c.exif.height = m.Width, m.Height
	}
	if xmpMotionPhoto.Match(c.xmp) {
		c.omit("the motion photo's video")
	}
	m.Metadata, m.Omitted = c.Metadata, c.omitted
	return m
}

// formatCount returns a phrase such as "1 further page" or "2 further pages".
func formatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}

// readBlock reads the block of metadata called name. If that fails, it records an omission and returns nil.
func (c *container) readBlock(r io.Reader, name string) []byte {
	data, err := io.ReadAll(io.LimitReader(r, maxMetadataBytes+1))
	if err != nil || len(data) > maxMetadataBytes {
		c.omit("invalid or oversized " + name)
		return nil
	}
	return data
}
