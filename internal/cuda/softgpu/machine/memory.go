package machine

import (
	"encoding/binary"
	"math"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// memoryAccess describes the memory operand of an instruction.
type memoryAccess struct {
	space   ir.Space
	offset  uint64
	size    int  // of one element
	ordered bool // it may race with other blocks, so it takes the lock
}

// window is the allocation or variable that contains an access.
type window struct {
	base, size uint64
	bytes      []byte
	stride     int // from one thread's copy to the next, for local memory
}

// contains reports whether n bytes at an address are aligned and within the window.
func (w *window) contains(address, n uint64) bool {
	index := address - w.base
	return index < w.size && index+n <= w.size && address&(n-1) == 0
}

func (w *window) getBytes(address uint64, thread int) []byte {
	return w.bytes[thread*w.stride+int(address-w.base):]
}

// openWindow finds the window for an access, or faults.
func (b *block) openWindow(r *memoryAccess, address, n uint64, thread int, writes bool) (w window, ok bool) {
	accessKind, found := "read", ir.Global
	if writes {
		accessKind = "write"
	}
	if index := address >> segmentBits; index >= uint64(len(b.kernel.segments)) || index == 0 {
		w.base, w.bytes = address>>OffsetBits<<OffsetBits, b.device.Allocation(driver.Pointer(address))
		w.size = uint64(len(w.bytes))
	} else {
		found, w = b.openSegment(index)
	}
	switch {
	case w.bytes == nil && found == ir.Global:
		b.raiseFault(thread, driver.IllegalAddress, "%v %s of %d bytes at %#x is out of bounds: that memory was freed or never allocated", describeSpace(r.space), accessKind, n, address)
	case r.space != ir.Generic && r.space != found || found == ir.Param && writes:
		b.raiseFault(thread, driver.IllegalAddress, "%v %s of %d bytes at %#x, which is in %v memory", describeSpace(r.space), accessKind, n, address, describeSpace(found))
	case address&(n-1) != 0:
		b.raiseFault(thread, driver.MisalignedAddress, "%v %s of %d bytes at offset %d is misaligned", describeSpace(found), accessKind, n, address-w.base)
	case !w.contains(address, n):
		b.raiseFault(thread, driver.IllegalAddress, "%v %s of %d bytes at offset %d is out of bounds: the size is %d", describeSpace(found), accessKind, n, address-w.base, w.size)
	default:
		return w, true
	}
	return w, false
}

// describeSpace returns the name of a state space in fault messages.
func describeSpace(s ir.Space) string {
	if s == ir.Param {
		return "parameter"
	}
	return s.String()
}

func (b *block) openSegment(index uint64) (ir.Space, window) {
	s := b.kernel.segments[index]
	if index == dynamicSharedSegment {
		s = segment{ir.Shared, b.kernel.sharedBytes, int(b.launch.SharedBytes)}
	}
	w := window{base: index << segmentBits, size: uint64(s.size), bytes: b.launch.Args}
	switch s.space {
	case ir.Shared:
		w.bytes = b.shared[s.offset:]
	case ir.Local:
		w.bytes, w.stride = b.local[s.offset:], b.kernel.localBytes
	}
	return s.space, w
}

// addressMask returns the significant bits of an address: a 32-bit register can hold the address of a segment.
func (r *memoryAccess) addressMask() uint64 {
	if r.space == ir.Generic || r.space == ir.Global {
		return math.MaxUint64
	}
	return math.MaxUint32
}

func (r *memoryAccess) address(base uint64) uint64 { return (base + r.offset) & r.addressMask() }

func readElement(p []byte, size int) uint64 {
	switch size {
	case 4:
		return uint64(binary.LittleEndian.Uint32(p))
	case 8:
		return binary.LittleEndian.Uint64(p)
	case 2:
		return uint64(binary.LittleEndian.Uint16(p))
	}
	return uint64(p[0])
}

func writeElement(p []byte, size int, bits uint64) {
	switch size {
	case 4:
		binary.LittleEndian.PutUint32(p, uint32(bits))
	case 8:
		binary.LittleEndian.PutUint64(p, bits)
	case 2:
		binary.LittleEndian.PutUint16(p, uint16(bits))
	default:
		p[0] = byte(bits)
	}
}

// transfer moves a span's values between the rows and the addresses in b.in[0].
func (r *memoryAccess) transfer(b *block, first int, rows [][]uint64, store bool) {
	if r.ordered {
		b.atomics.Lock()
		defer b.atomics.Unlock()
	}
	addresses, n := b.in[0], uint64(r.size*len(rows))
	for done := 0; done < len(addresses); {
		w, ok := b.openWindow(r, r.address(addresses[done]), n, first+done, store)
		if !ok {
			return
		}
		offsets := b.offsets[:r.computeOffsets(b.offsets[:], addresses[done:], &w, n, first+done)]
		transferRows(rows, done, w.bytes, offsets, r.size, store)
		done += len(offsets)
	}
}

// computeOffsets stores each thread's offset in a window, up to the first access outside it, and returns the number stored.
func (r *memoryAccess) computeOffsets(offsets []int, bases []uint64, w *window, n uint64, thread int) int {
	offsets = offsets[:len(bases)]
	offset, mask, last, stride := r.offset-w.base, r.addressMask(), w.size-n, w.stride
	threadOffset := thread * stride
	for i, base := range bases {
		index := (base + offset) & mask
		if index > last || index&(n-1) != 0 {
			return i
		}
		offsets[i] = threadOffset + int(index)
		threadOffset += stride
	}
	return len(bases)
}

// noOffset is the offset of an access that reads zeros and writes nothing.
const noOffset = -1

// transferRows loads or stores vectors: for each thread from start on, an element of each row at its offset in memory.
func transferRows(rows [][]uint64, start int, memory []byte, offsets []int, size int, store bool) {
	for k, row := range rows {
		if row, elements := row[start:], memory[min(k*size, len(memory)):]; store {
			storeRow(row, elements, offsets, size)
		} else {
			loadRow(row, elements, offsets, size)
		}
	}
}

func loadRow(row []uint64, memory []byte, offsets []int, size int) {
	row = row[:len(offsets)]
	for i, index := range offsets {
		switch {
		case index == noOffset:
			row[i] = 0
		case size == 4:
			row[i] = uint64(binary.LittleEndian.Uint32(memory[index : index+4]))
		default:
			row[i] = readElement(memory[index:], size)
		}
	}
}

func storeRow(row []uint64, memory []byte, offsets []int, size int) {
	row = row[:len(offsets)]
	for i, index := range offsets {
		switch {
		case index == noOffset:
		case size == 4:
			binary.LittleEndian.PutUint32(memory[index:index+4], uint32(row[i]))
		default:
			writeElement(memory[index:], size, row[i])
		}
	}
}
