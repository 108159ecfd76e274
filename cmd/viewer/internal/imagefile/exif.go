package imagefile

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
)

// exifPrefix precedes the TIFF header in JPEG, and in some PNG and WebP files.
const exifPrefix = "Exif\x00\x00"

// exifData is the descriptive part of a file's EXIF. It has no thumbnail, which would show the unprocessed image. It is immutable.
type exifData struct {
	root          *ifd
	width, height int // of the stored image, to which the subject's coordinates refer; 0 once it is reoriented
}

// storageTagRanges are the tags of the first directory that describe how pixels are stored, or that [Metadata] holds elsewhere.
var storageTagRanges = [][2]uint16{
	{254, 268}, {273, 284}, {288, 297}, {317, 317}, {320, 330}, {332, 347}, {512, 530}, {532, 532},
	{tagXMP, tagXMP}, {tagIPTC, tagIPTC}, {tagPhotoshopResources, tagPhotoshopResources},
	{tagICCProfile, tagICCProfile}, {tagPhotoshopLayers, tagPhotoshopLayers},
}

// parseEXIF reads the orientation, the descriptive tags and, unless c has one, the resolution.
// Invalid EXIF does not prevent decoding.
func (c *container) parseEXIF(data []byte) {
	data = bytes.TrimPrefix(data, []byte(exifPrefix))
	root, err := parseFirstIFD(data)
	if err != nil {
		c.omit("invalid EXIF")
		return
	}
	if value := root.getInt(tagOrientation, 1); value >= 1 && value <= 8 {
		c.orientation = orientation(value)
	}
	if c.Resolution == (Resolution{}) {
		c.Resolution = newResolution(root.getRational(tagXResolution), root.getRational(tagYResolution), ResolutionUnit(root.getInt(tagResolutionUnit, 2)-1))
	}
	maps.DeleteFunc(root.fields, func(tag uint16, _ ifdField) bool {
		return slices.ContainsFunc(storageTagRanges, func(bounds [2]uint16) bool { return tag >= bounds[0] && tag <= bounds[1] })
	})
	root.parseChild(data, tagGPSDirectory)
	if photo := root.parseChild(data, tagEXIFDirectory); photo != nil {
		photo.parseChild(data, tagInteropDirectory)
	}
	if root.countDataBytes() > maxMetadataBytes {
		c.omit("oversized EXIF")
	} else if len(root.fields) > 0 {
		c.exif = &exifData{root: root}
	}
}

// parseChild parses the directory to which the field with tag points. It deletes an invalid pointer, and then returns nil.
func (d *ifd) parseChild(file []byte, tag uint16) *ifd {
	offset := d.getInt(tag, 0)
	delete(d.fields, tag)
	child, err := parseIFD(file, d.order, uint32(offset))
	if offset < tiffHeaderBytes || err != nil {
		return nil
	}
	d.fields[tag] = ifdField{child: child}
	return child
}

// encodeEXIF returns m's EXIF with the orientation, size and resolution of m itself, or nil if m has none.
func (m *Image) encodeEXIF() []byte {
	if m.exif == nil {
		return nil
	}
	root, pinned := m.buildEXIFDirectory()
	return root.appendTo(nil, pinned)
}

// buildEXIFDirectory returns the first directory of m's EXIF, and the field that [ifd.appendTo] must not move.
func (m *Image) buildEXIFDirectory() (root *ifd, pinned ifdField) {
	root = &ifd{order: binary.LittleEndian, fields: map[uint16]ifdField{}}
	if m.exif != nil {
		root = m.exif.root.clone()
	}
	root.setInt(tagOrientation, int(upright))
	if r := m.Resolution; r != (Resolution{}) {
		root.setRational(tagXResolution, r.X)
		root.setRational(tagYResolution, r.Y)
		root.setInt(tagResolutionUnit, int(r.Unit)+1)
	}
	if photo := root.fields[tagEXIFDirectory].child; photo != nil {
		photo = photo.clone()
		root.fields[tagEXIFDirectory] = ifdField{child: photo}
		photo.setInt(tagPixelXDimension, m.Width)
		photo.setInt(tagPixelYDimension, m.Height)
		if m.Width != m.exif.width || m.Height != m.exif.height {
			delete(photo.fields, tagSubjectArea)
			delete(photo.fields, tagSubjectLocation)
		}
		// Many cameras' maker notes hold offsets from the TIFF header, so they must not move.
		if note := photo.fields[tagMakerNote]; note.offset >= tiffHeaderBytes && note.offset < maxJPEGSegmentBytes {
			pinned = note
		}
	}
	return root, pinned
}
