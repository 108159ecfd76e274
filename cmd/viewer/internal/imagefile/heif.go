package imagefile

import (
	"errors"
	"io"
	"iter"
	"slices"
)

// fieldReader reads big-endian fields. A read past the end returns zeros, and sets isTruncated.
type fieldReader struct {
	data        []byte
	isTruncated bool
}

func (r *fieldReader) readBytes(count int) (data []byte) {
	if count < 0 || count > len(r.data) {
		r.data, r.isTruncated = nil, true
		return nil
	}
	data, r.data = r.data[:count], r.data[count:]
	return data
}

func (r *fieldReader) readInt(byteCount int) (value int) {
	for _, b := range r.readBytes(byteCount) {
		value = value<<8 | int(b)
	}
	return value
}

// readVersion reads the version and flags of a FullBox.
func (r *fieldReader) readVersion() (version, flags int) { return r.readInt(1), r.readInt(3) }

// readID reads an item identifier or count, which has 32 bits in later versions of a box.
func (r *fieldReader) readID(isWide bool) int {
	if isWide {
		return r.readInt(4)
	}
	return r.readInt(2)
}

// splitBoxes yields the type and the contents of each remaining ISOBMFF box.
func (r *fieldReader) splitBoxes() iter.Seq2[string, *fieldReader] {
	return func(yield func(string, *fieldReader) bool) {
		for len(r.data) > 0 {
			size, boxType := r.readInt(4), string(r.readBytes(4))
			switch size {
			case 0:
				size = 8 + len(r.data)
			case 1:
				size = r.readInt(8) - 8
			}
			if contents := r.readBytes(size - 8); r.isTruncated || !yield(boxType, &fieldReader{data: contents}) {
				return
			}
		}
	}
}

type heifProperty struct {
	boxType string
	data    []byte
}

// heifItem is an image or a block of metadata.
type heifItem struct {
	itemType   string
	data       []byte
	properties []heifProperty
	references map[string][]*heifItem // by reference type
}

// findProperty returns a reader of the first property of a type, or nil.
func (item *heifItem) findProperty(boxType string) *fieldReader {
	if index := slices.IndexFunc(item.properties, func(p heifProperty) bool { return p.boxType == boxType }); index >= 0 {
		return &fieldReader{data: item.properties[index].data}
	}
	return nil
}

// heifItems are a file's items, by identifier.
type heifItems map[int]*heifItem

func (items heifItems) getItem(id int) *heifItem {
	if items[id] == nil {
		items[id] = &heifItem{references: map[string][]*heifItem{}}
	}
	return items[id]
}

// parseHEIF parses the meta box of ISO/IEC 23008-12.
func parseHEIF(file []byte) (items heifItems, primary *heifItem, err error) {
	boxes := map[string]*fieldReader{"idat": {}, "iref": {}}
	for boxType, meta := range (&fieldReader{data: file}).splitBoxes() {
		if boxType == "meta" {
			meta.readVersion()
			for boxType, box := range meta.splitBoxes() {
				boxes[boxType] = box
			}
		}
	}
	if boxes["pitm"] == nil || boxes["iinf"] == nil || boxes["iloc"] == nil || boxes["iprp"] == nil {
		return nil, nil, errors.New("the meta box is missing or incomplete")
	}
	items = heifItems{}
	version, _ := boxes["iinf"].readVersion()
	boxes["iinf"].readID(version > 0)
	for _, entry := range boxes["iinf"].splitBoxes() {
		version, _ := entry.readVersion()
		item := items.getItem(entry.readID(version > 2))
		entry.readInt(2) // the protection index
		item.itemType = string(entry.readBytes(4))
	}
	version, _ = boxes["iref"].readVersion()
	for referenceType, box := range boxes["iref"].splitBoxes() {
		item := items.getItem(box.readID(version > 0))
		for count := box.readInt(2); count > 0 && !box.isTruncated; count-- {
			item.references[referenceType] = append(item.references[referenceType], items.getItem(box.readID(version > 0)))
		}
	}
	items.parseProperties(boxes["iprp"])
	version, _ = boxes["pitm"].readVersion()
	return items, items.getItem(boxes["pitm"].readID(version > 0)), items.parseLocations(boxes["iloc"], file, boxes["idat"].data)
}

func (items heifItems) parseProperties(iprp *fieldReader) {
	properties := []heifProperty{{}} // numbered from 1
	for boxType, box := range iprp.splitBoxes() {
		if boxType == "ipco" {
			for boxType, property := range box.splitBoxes() {
				properties = append(properties, heifProperty{boxType, property.data})
			}
			continue
		}
		version, flags := box.readVersion()
		indexBytes := 1 + flags&1
		for count := box.readInt(4); count > 0 && !box.isTruncated; count-- {
			item := items.getItem(box.readID(version > 0))
			for range box.readInt(1) {
				if index := box.readInt(indexBytes) &^ (1 << (8*indexBytes - 1)); index < len(properties) { // without the essential flag
					item.properties = append(item.properties, properties[index])
				}
			}
		}
	}
}

func (items heifItems) parseLocations(iloc *fieldReader, file, idat []byte) error {
	version, _ := iloc.readVersion()
	sizes := iloc.readInt(2)
	offsetBytes, lengthBytes, baseBytes, indexBytes := sizes>>12, sizes>>8&15, sizes>>4&15, sizes&15*min(version, 1)
	remainingBytes := 16 * len(file) // items may share extents
	for count := iloc.readID(version > 1); count > 0; count-- {
		item, source := items.getItem(iloc.readID(version > 1)), file
		if version > 0 && iloc.readInt(2)&15 == 1 {
			source = idat
		}
		iloc.readInt(2) // the data reference index
		base := iloc.readInt(baseBytes)
		for range iloc.readInt(2) {
			iloc.readInt(indexBytes)
			extent := fieldReader{data: source}
			extent.readBytes(base + iloc.readInt(offsetBytes))
			if length := iloc.readInt(lengthBytes); length != 0 {
				extent.data = extent.readBytes(length)
			}
			if remainingBytes -= len(extent.data) + 1; extent.isTruncated || remainingBytes < 0 {
				return io.ErrUnexpectedEOF
			}
			item.data = append(item.data, extent.data...)
		}
		if iloc.isTruncated {
			return io.ErrUnexpectedEOF
		}
	}
	return nil
}
