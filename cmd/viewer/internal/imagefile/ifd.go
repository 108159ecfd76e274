package imagefile

import (
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
)

// Tag numbers of TIFF 6.0 and EXIF 2.3.
const (
	tagNewSubfileType      = 254
	tagImageWidth          = 256
	tagImageLength         = 257
	tagBitsPerSample       = 258
	tagCompression         = 259
	tagPhotometric         = 262
	tagFillOrder           = 266
	tagOrientation         = 274
	tagSamplesPerPixel     = 277
	tagXResolution         = 282
	tagYResolution         = 283
	tagPlanarConfiguration = 284
	tagT4Options           = 292
	tagResolutionUnit      = 296
	tagPredictor           = 317
	tagTileWidth           = 322
	tagInkSet              = 332
	tagExtraSamples        = 338
	tagSampleFormat        = 339
	tagXMP                 = 700
	tagIPTC                = 33723
	tagPhotoshopResources  = 34377
	tagEXIFDirectory       = 34665
	tagICCProfile          = 34675
	tagGPSDirectory        = 34853
	tagSubjectArea         = 37396
	tagMakerNote           = 37500
	tagPhotoshopLayers     = 37724
	tagPixelXDimension     = 40962
	tagPixelYDimension     = 40963
	tagInteropDirectory    = 40965
	tagSubjectLocation     = 41492
)

// Field types.
const (
	typeShort    = 3
	typeLong     = 4
	typeRational = 5
)

// typeSizes is the size in bytes of a value of each field type. Type 129 is EXIF 3's UTF-8.
var typeSizes = map[uint16]int{1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 129: 1}

const tiffHeaderBytes, ifdEntryBytes = 8, 12

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// ifd is an image file directory: the table of tagged fields of which TIFF and EXIF consist.
type ifd struct {
	order      byteOrder
	fields     map[uint16]ifdField
	nextOffset uint32 // of the next directory, or 0
}

type ifdField struct {
	dataType uint16
	data     []byte
	offset   int  // of data in the parsed file; 0 if it is inline
	child    *ifd // if not nil, the field is a pointer to it
}

// parseFirstIFD parses the directory to which file's TIFF header points.
func parseFirstIFD(file []byte) (*ifd, error) {
	if len(file) < tiffHeaderBytes {
		return nil, io.ErrUnexpectedEOF
	}
	order, ok := map[string]byteOrder{"II*\x00": binary.LittleEndian, "MM\x00*": binary.BigEndian}[string(file[:4])]
	if !ok {
		return nil, errors.New("invalid TIFF header")
	}
	return parseIFD(file, order, order.Uint32(file[4:]))
}

// parseIFD parses the directory at offset. It skips fields of unknown type, and those whose data lies outside file.
func parseIFD(file []byte, order byteOrder, offset uint32) (*ifd, error) {
	table := file[min(int(offset), len(file)):]
	if len(table) < 2 || len(table) < 2+ifdEntryBytes*int(order.Uint16(table)) {
		return nil, io.ErrUnexpectedEOF
	}
	d := &ifd{order: order, fields: map[uint16]ifdField{}}
	end := 2 + ifdEntryBytes*int(order.Uint16(table))
	for entry := range slices.Chunk(table[2:end], ifdEntryBytes) {
		field, source := ifdField{dataType: order.Uint16(entry[2:])}, entry[8:]
		size := typeSizes[field.dataType] * int(order.Uint32(entry[4:]))
		if size > len(source) {
			field.offset = int(order.Uint32(source))
			source = file[min(field.offset, len(file)):]
		}
		if size > 0 && size <= len(source) {
			field.data = source[:size:size]
			d.fields[order.Uint16(entry)] = field
		}
	}
	if len(table) >= end+4 {
		d.nextOffset = order.Uint32(table[end:])
	}
	return d, nil
}

func (d *ifd) clone() *ifd { return &ifd{order: d.order, fields: maps.Clone(d.fields)} }

// getInts returns the values of an integer field, or the numerators and denominators of a rational one.
func (d *ifd) getInts(tag uint16) (values []int) {
	field, ok := d.fields[tag]
	if !ok {
		return nil
	}
	for value := range slices.Chunk(field.data, min(typeSizes[field.dataType], 4)) {
		switch len(value) {
		case 1:
			values = append(values, int(value[0]))
		case 2:
			values = append(values, int(d.order.Uint16(value)))
		default:
			values = append(values, int(d.order.Uint32(value)))
		}
	}
	return values
}

func (d *ifd) getInt(tag uint16, defaultValue int) int {
	return append(d.getInts(tag), defaultValue)[0]
}

// getRational returns 0 for a missing or invalid field.
func (d *ifd) getRational(tag uint16) float64 {
	if terms := d.getInts(tag); len(terms) == 2 && terms[1] != 0 {
		return float64(terms[0]) / float64(terms[1])
	}
	return 0
}

func (d *ifd) setInt(tag uint16, value int) {
	if value <= math.MaxUint16 {
		d.fields[tag] = ifdField{dataType: typeShort, data: d.order.AppendUint16(nil, uint16(value))}
	} else {
		d.fields[tag] = ifdField{dataType: typeLong, data: d.order.AppendUint32(nil, uint32(value))}
	}
}

func (d *ifd) setRational(tag uint16, value float64) {
	numerator, denominator := approximateFraction(value, math.MaxUint32)
	d.fields[tag] = ifdField{dataType: typeRational, data: d.order.AppendUint32(d.order.AppendUint32(nil, uint32(numerator)), uint32(denominator))}
}

// countDataBytes sums the data of d's fields and of its children's.
func (d *ifd) countDataBytes() (size int) {
	for _, field := range d.fields {
		if size += len(field.data); field.child != nil {
			size += field.child.countDataBytes()
		}
	}
	return size
}

// appendTo appends d to a copy of prefix, and writes a TIFF header that points to d over the first bytes.
// A MakerNote field equal to pinned stays at pinned.offset.
func (d *ifd) appendTo(prefix []byte, pinned ifdField) []byte {
	w := ifdWriter{file: slices.Clone(prefix), pinned: pinned}
	w.grow(tiffHeaderBytes)
	offset := w.writeIFD(d)
	w.grow(pinned.offset + len(pinned.data))
	copy(w.file[pinned.offset:], pinned.data)
	copy(w.file, map[byteOrder]string{binary.LittleEndian: "II*\x00", binary.BigEndian: "MM\x00*"}[d.order])
	d.order.PutUint32(w.file[4:], uint32(offset))
	return w.file
}

type ifdWriter struct {
	file   []byte
	pinned ifdField
}

func (w *ifdWriter) grow(length int) {
	w.file = append(w.file, make([]byte, max(length-len(w.file), 0))...)
}

// allocate returns the even offset of size new bytes that do not overlap the pinned field.
func (w *ifdWriter) allocate(size int) int {
	if len(w.file)+1+size > w.pinned.offset {
		w.grow(w.pinned.offset + len(w.pinned.data))
	}
	offset := (len(w.file) + 1) &^ 1
	w.grow(offset + size)
	return offset
}

// writeIFD writes d, its data and its children, and returns d's offset.
func (w *ifdWriter) writeIFD(d *ifd) int {
	tableOffset := w.allocate(2 + ifdEntryBytes*len(d.fields) + 4)
	table := d.order.AppendUint16(nil, uint16(len(d.fields)))
	for _, tag := range slices.Sorted(maps.Keys(d.fields)) {
		field := d.fields[tag]
		var value [4]byte
		switch {
		case field.child != nil:
			field.dataType, field.data = typeLong, value[:]
			d.order.PutUint32(value[:], uint32(w.writeIFD(field.child)))
		case len(field.data) <= len(value):
			copy(value[:], field.data)
		case tag == tagMakerNote && field.offset == w.pinned.offset:
			d.order.PutUint32(value[:], uint32(field.offset))
		default:
			offset := w.allocate(len(field.data))
			copy(w.file[offset:], field.data)
			d.order.PutUint32(value[:], uint32(offset))
		}
		table = d.order.AppendUint16(d.order.AppendUint16(table, tag), field.dataType)
		table = append(d.order.AppendUint32(table, uint32(len(field.data)/typeSizes[field.dataType])), value[:]...)
	}
	copy(w.file[tableOffset:], table)
	return tableOffset
}
