package imagefile

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

// The identifiers that start application segments.
const (
	jpegJFIFPrefix         = "JFIF\x00"
	jpegXMPPrefix          = "http://ns.adobe.com/xap/1.0/\x00"
	jpegExtendedXMPPrefix  = "http://ns.adobe.com/xmp/extension/\x00"
	jpegProfilePrefix      = "ICC_PROFILE\x00"
	jpegMultiPicturePrefix = "MPF\x00"
	jpegPhotoshopPrefix    = "Photoshop 3.0\x00"
)

// iptcResourceID starts the Photoshop image resource that holds IPTC records.
const iptcResourceID = "8BIM\x04\x04"

const maxJPEGSegmentBytes = math.MaxUint16 - 2

func parseJPEGSegments(file []byte) *container {
	c := newContainer()
	var exif, photoshopResources []byte
	for marker, data := range splitJPEGSegments(file) {
		consumePrefix := func(expectedMarker byte, prefix string) (ok bool) {
			if marker == expectedMarker {
				data, ok = bytes.CutPrefix(data, []byte(prefix))
			}
			return ok
		}
		switch {
		case consumePrefix(jpegApp0, jpegJFIFPrefix) && len(data) >= 7:
			c.Resolution = newResolution(float64(binary.BigEndian.Uint16(data[3:])), float64(binary.BigEndian.Uint16(data[5:])), ResolutionUnit(data[2]))
		case consumePrefix(jpegApp1, exifPrefix) && exif == nil:
			exif = data
		case consumePrefix(jpegApp1, jpegXMPPrefix):
			c.xmp = data
		case consumePrefix(jpegApp1, jpegExtendedXMPPrefix):
			c.omit("extended XMP")
		case consumePrefix(jpegApp2, jpegProfilePrefix) && len(data) > 2:
			c.Profile = append(c.Profile, data[2:]...) // after the sequence number and the segment count
		case consumePrefix(jpegApp2, jpegMultiPicturePrefix):
			if count := countEmbeddedImages(data); count > 0 {
				c.omit(formatCount(count, "embedded image"))
			}
		case consumePrefix(jpegApp13, jpegPhotoshopPrefix):
			photoshopResources = append(photoshopResources, data...)
		case marker == jpegComment:
			c.comments = append(c.comments, comment{commentKeyword, bytes.TrimRight(data, "\x00")})
		}
	}
	if exif != nil {
		c.parseEXIF(exif)
	}
	c.iptc = findIPTCResource(photoshopResources)
	return c
}

// countEmbeddedImages counts the further images of a Multi-Picture Format index, such as a gain map or a stereo view, except previews.
func countEmbeddedImages(index []byte) (count int) {
	const tagEntries, entryBytes, previewClass = 0xb002, 16, 1
	directory, err := parseFirstIFD(index)
	if err != nil {
		return 0
	}
	entries := directory.fields[tagEntries].data
	for offset := entryBytes; offset+entryBytes <= len(entries); offset += entryBytes {
		if uint8(directory.order.Uint32(entries[offset:])>>16) != previewClass {
			count++
		}
	}
	return count
}

// findIPTCResource returns the IPTC records among Photoshop image resources, or nil.
func findIPTCResource(resources []byte) []byte {
	for len(resources) > len(iptcResourceID) {
		nameBytes := (int(resources[len(iptcResourceID)]) + 2) &^ 1 // a Pascal string, padded to an even length
		start := len(iptcResourceID) + nameBytes + 4
		if start > len(resources) {
			break
		}
		end := min(start+int(binary.BigEndian.Uint32(resources[start-4:])), len(resources))
		if bytes.HasPrefix(resources, []byte(iptcResourceID)) {
			return resources[start:end]
		}
		resources = resources[min(end+end%2, len(resources)):]
	}
	return nil
}

func (m *Image) encodeIPTCResource() []byte {
	if len(m.iptc) == 0 {
		return nil
	}
	return slices.Concat(binary.BigEndian.AppendUint32([]byte(iptcResourceID+"\x00\x00"), uint32(len(m.iptc))), m.iptc, make([]byte, len(m.iptc)%2))
}

func fitsJPEGSegment(prefix string, data []byte) bool {
	return len(prefix)+len(data) <= maxJPEGSegmentBytes
}

func encodeJPEGSegment(marker byte, data []byte) []byte {
	return append(binary.BigEndian.AppendUint16([]byte{0xff, marker}, uint16(2+len(data))), data...)
}

// encodeJPEGMetadata returns the application and comment segments. [Format.Losses] names the blocks that do not fit one.
func (m *Image) encodeJPEGMetadata() (segments []byte) {
	appendSegment := func(marker byte, prefix string, data []byte) {
		if len(data) > 0 && fitsJPEGSegment(prefix, data) {
			segments = append(segments, encodeJPEGSegment(marker, append([]byte(prefix), data...))...)
		}
	}
	appendSegment(jpegApp0, jpegJFIFPrefix, encodeJFIF(m.Resolution))
	appendSegment(jpegApp1, exifPrefix, m.encodeEXIF())
	appendSegment(jpegApp1, jpegXMPPrefix, m.encodeXMP())
	profileParts := slices.Collect(slices.Chunk(m.Profile, maxJPEGSegmentBytes-len(jpegProfilePrefix)-2))
	for i, part := range profileParts {
		appendSegment(jpegApp2, jpegProfilePrefix, append([]byte{byte(i + 1), byte(len(profileParts))}, part...))
	}
	appendSegment(jpegApp13, jpegPhotoshopPrefix, m.encodeIPTCResource())
	for _, c := range m.comments {
		text := c.text
		if c.keyword != commentKeyword {
			text = append([]byte(c.keyword+": "), text...)
		}
		for part := range slices.Chunk(text, maxJPEGSegmentBytes) {
			appendSegment(jpegComment, "", part)
		}
	}
	return segments
}

// encodeJFIF returns the fields of JFIF 1.02 with no thumbnail. Its densities are integers, so a fractional one is stated per inch, the finer unit.
func encodeJFIF(r Resolution) []byte {
	if r.X != math.Round(r.X) || r.Y != math.Round(r.Y) {
		r = r.convertUnit(PerInch)
	}
	x, y := r.roundDensities(1, math.MaxUint16)
	return []byte{1, 2, byte(r.Unit), byte(x >> 8), byte(x), byte(y >> 8), byte(y), 0, 0}
}
