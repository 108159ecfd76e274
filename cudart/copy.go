package cudart

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Place is one end of a [Copy]: some memory, and an origin in it. It is a plain value.
type Place struct {
	kind    driver.MemoryKind
	lease   lease
	array   *arrayState
	pointer driver.Pointer
	host    []byte
	bytes   int          // of all but an array
	element reflect.Type // nil for raw bytes

	origin      [3]int
	pitch, rows int
}

// Host is a Go slice as one end of a copy. T is byte, or is made of numbers of
// fixed size; against an array, those must be of the array's element type.
func Host[T any](values []T) Place {
	var value T
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(value)))
	return Place{kind: driver.Pageable, host: bytes, bytes: len(bytes), element: elementType[T]()}
}

func elementType[T any]() reflect.Type {
	if t := reflect.TypeFor[T](); t.Kind() != reflect.Uint8 {
		return t
	}
	return nil
}

// Place is the array as one end of a copy.
func (a Array) Place() Place { return Place{kind: driver.ArrayMemory, lease: a.lease, array: a.state} }

// Place is the buffer as one end of a copy.
func (b Buffer) Place() Place {
	return Place{kind: driver.DeviceMemory, lease: b.lease, pointer: b.pointer, bytes: b.size}
}

// Place is the values as one end of a copy.
func (e Elements[T]) Place() Place {
	p := e.buffer.Place()
	p.element = elementType[T]()
	return p
}

// Place is the memory as one end of a copy.
func (p *Pinned) Place() Place {
	bytes := p.Bytes()
	return Place{kind: driver.Pinned, lease: p.lease(), host: bytes, bytes: len(bytes)}
}

// Size is the length of linear memory in bytes. It is 0 for an array.
func (p Place) Size() int { return p.bytes }

// HostMemory returns the bytes of a Go slice or of open pinned memory, from the [Place.Skip] offset on, and the
// pitch given to [Place.Strided]. ok is false for device memory, and for pinned memory that is closed.
func (p Place) HostMemory() (data []byte, pitch int, pinned, ok bool) {
	pinned = p.kind == driver.Pinned
	if p.kind != driver.Pageable && (!pinned || !p.lease.live()) {
		return nil, 0, false, false
	}
	return p.host, p.pitch, pinned, true
}

// Skip advances the start of linear memory by a byte count. The result is empty if that is out of range.
func (p Place) Skip(bytes int) Place {
	if bytes < 0 || bytes > p.bytes {
		bytes = p.bytes
	}
	p.pointer, p.host, p.bytes = p.pointer+driver.Pointer(bytes), p.host[min(bytes, len(p.host)):], p.bytes-bytes
	return p
}

// At sets the origin to a column, row and slice. x counts in the copy's unit.
func (p Place) At(x, y, z int) Place {
	p.origin = [3]int{x, y, z}
	return p
}

// Strided lays linear memory out in rows that start pitch bytes apart, and slices
// of the given row count. 0 means packed, as wide or as high as the copy.
func (p Place) Strided(pitch, rows int) Place {
	p.pitch, p.rows = pitch, rows
	return p
}

// Copy copies a box of the given size, or with the zero Dim everything, in which
// case both ends must be the same size. The unit of size.X is the texel if an end
// is an array, else the ends' element type, else the byte. The ends must not overlap.
//
// With an end in [Host] memory it waits for the copy. Otherwise it only queues it,
// and does not allocate.
func Copy(s Stream, dst, src Place, size Dim) error {
	for _, p := range [...]*Place{&dst, &src} {
		if err := p.check(s); err != nil {
			return err
		}
	}
	raw, problem := planCopy(&dst, &src, size)
	if problem != "" {
		return newError(ErrInvalid, "copy", src.describe()+" to "+dst.describe(), "%s", problem)
	}
	c := s.state.ctx
	if err := c.raw.Copy(raw, s.state.handle); err != nil {
		return c.wrap("copy", src.describe()+" to "+dst.describe(), err)
	}
	return nil
}

var memoryNames = [...]string{
	0: "Place", driver.Pageable: "host memory", driver.Pinned: "pinned memory", driver.DeviceMemory: "buffer", driver.ArrayMemory: "array",
}

func (p *Place) check(s Stream) error {
	if p.kind != driver.Pageable {
		return s.checkOperand("copy", p.lease, memoryNames[p.kind])
	}
	if p.element != nil {
		if err := checkElements(p.element, memoryNames[p.kind], 0, p.bytes); err != nil {
			return err
		}
	}
	return s.check("copy")
}

func (p *Place) describe() string {
	if p.array != nil {
		return p.array.name
	}
	return fmt.Sprintf("%s of %d bytes", memoryNames[p.kind], p.bytes)
}

// planCopy converts a copy to the driver's descriptor, or describes what makes it invalid.
func planCopy(dst, src *Place, size Dim) (raw driver.Copy, problem string) {
	unit, problem := copyUnit(dst, src)
	if problem != "" {
		return raw, problem
	}
	box := size.counts()
	if size == (Dim{}) {
		if box, problem = wholeBox(dst, src, unit); problem != "" {
			return raw, problem
		}
	}
	if min(box[0], box[1], box[2]) < 1 {
		return raw, fmt.Sprintf("a size of %v is empty", box)
	}
	if raw.Src, problem = src.end(box, unit); problem != "" {
		return raw, "the source " + problem
	}
	if raw.Dst, problem = dst.end(box, unit); problem != "" {
		return raw, "the destination " + problem
	}
	raw.WidthBytes, raw.Height, raw.Depth = box[0]*unit, box[1], box[2]
	return raw, ""
}

// elementKinds are the Go types of array elements. A half float is copied as its bits.
var elementKinds = map[Element]reflect.Kind{
	Uint8: reflect.Uint8, Uint16: reflect.Uint16, Uint32: reflect.Uint32, Int8: reflect.Int8, Int16: reflect.Int16, Int32: reflect.Int32,
	Float16: reflect.Uint16, Float32: reflect.Float32,
}

// copyUnit checks that the ends' types agree, and gives the bytes in one step along a row.
func copyUnit(a, b *Place) (unit int, problem string) {
	if a.array == nil && (b.array != nil || a.element == nil) {
		a, b = b, a
	}
	if a.array == nil {
		switch {
		case a.element == nil:
			return 1, ""
		case b.element != nil && a.element != b.element:
			return 0, fmt.Sprintf("the element types %v and %v differ", a.element, b.element)
		}
		return int(a.element.Size()), ""
	}
	format := a.array.layout.Format
	switch {
	case !format.valid():
		return 0, formatRule
	case b.array != nil && b.array.layout.Format != format:
		return 0, "the formats differ"
	case b.element != nil && !matchesFormat(b.element, format):
		return 0, fmt.Sprintf("%v is neither a channel nor a texel of %v", b.element, format)
	}
	return format.Bytes(), ""
}

// matchesFormat reports whether t is one channel or one texel of the format.
func matchesFormat(t reflect.Type, f Format) bool {
	size := int(t.Size())
	return (size == f.Bytes() || size == f.Element.Bytes()) &&
		allScalars(t, func(k reflect.Kind) bool { return k == elementKinds[f.Element] })
}

// wholeBox is the size of a copy of everything.
func wholeBox(a, b *Place, unit int) (box [3]int, problem string) {
	const differ = "the sizes differ; give a size to copy a part"
	if a.array == nil {
		a, b = b, a
	}
	if a.array == nil {
		if a.pitch != 0 || b.pitch != 0 {
			return box, "a strided copy without an array needs a size"
		}
		if a.bytes != b.bytes {
			return box, differ
		}
		return [3]int{a.bytes / unit, 1, 1}, ""
	}
	box = a.array.layout.extent()
	packed := b.array == nil && b.pitch == 0 && b.rows == 0
	if (b.array != nil && b.array.layout.extent() != box) || (packed && b.bytes != box[0]*box[1]*box[2]*unit) {
		return box, differ
	}
	return box, ""
}

// end checks that the box is inside p, and converts p to the driver's descriptor.
func (p *Place) end(box [3]int, unit int) (end driver.CopyEnd, problem string) {
	x, y, z := p.origin[0], p.origin[1], p.origin[2]
	if min(x, y, z, p.pitch, p.rows) < 0 {
		return end, fmt.Sprintf("has a negative value in origin %v, pitch %d or row count %d", p.origin, p.pitch, p.rows)
	}
	if p.array != nil {
		for i, side := range p.array.layout.extent() {
			if box[i] > side-p.origin[i] {
				return end, p.tooSmall(box)
			}
		}
		if p.pitch != 0 || p.rows != 0 {
			return end, "is an array, which has no stride"
		}
		return driver.CopyEnd{Kind: p.kind, Array: p.array.handle, XBytes: x * unit, Y: y, Z: z}, ""
	}

	// Each product below is first shown to lie within the memory, so none overflows.
	if box[0] > p.bytes/unit-x {
		return end, p.tooSmall(box)
	}
	pitch, rows, endOffset := p.pitch, p.rows, (x+box[0])*unit
	if pitch == 0 {
		pitch = box[0] * unit
	} else if pitch < endOffset {
		return end, fmt.Sprintf("has rows %d bytes apart, and the copy needs %d", pitch, endOffset)
	}
	if max(y, z, box[1], box[2]) > p.bytes || !fitsWithin(p.bytes, endOffset, y+box[1]-1, pitch) {
		return end, p.tooSmall(box)
	}
	if rows == 0 {
		rows = box[1]
	} else if rows < y+box[1] {
		return end, fmt.Sprintf("has slices of %d rows, and the copy needs %d", rows, y+box[1])
	}
	endOffset += (y + box[1] - 1) * pitch
	if last := z + box[2] - 1; last > 0 && (rows > p.bytes/pitch || !fitsWithin(p.bytes, endOffset, last, rows*pitch)) {
		return end, p.tooSmall(box)
	}
	end = driver.CopyEnd{Kind: p.kind, Pitch: pitch, Rows: rows}
	if offset := x*unit + (y+z*rows)*pitch; p.kind == driver.DeviceMemory {
		end.Pointer = p.pointer + driver.Pointer(offset)
	} else {
		end.Host = p.host[offset:]
	}
	return end, ""
}

func (p *Place) tooSmall(box [3]int) string {
	return fmt.Sprintf("is too small for %d×%d×%d at %v", box[0], box[1], box[2], p.origin)
}

// fitsWithin reports whether base + count·step is at most total, without overflow. step is positive.
func fitsWithin(total, base, count, step int) bool {
	return base <= total && count <= (total-base)/step
}
