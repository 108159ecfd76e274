package softgpu_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

const surfaceRowBytes = 32

// surfaceData is the data operand of a suld.b or sust.b.
type surfaceData struct {
	modifiers    string
	elementBytes int
	// registers number the elements: %h0 to %h3 if elementBytes is below 4, and otherwise %r4 to %r7.
	registers []int
}

// surfaceCase is an access at byte %r0 of row %r1 and slice %r2.
type surfaceCase struct {
	surfaceData
	geometry, coordinates string
	array                 driver.ArrayDesc
	boundaryMode          string
	store                 bool
}

func makeSurfaceCases() (cases []surfaceCase) {
	add := func(geometry, coordinates string, data surfaceData, array driver.ArrayDesc) {
		array.Width, array.Element, array.Channels, array.Flags = surfaceRowBytes/4, driver.Uint8, 4, array.Flags|driver.ArraySurface
		for _, mode := range []string{"trap", "zero", "clamp"} {
			cases = append(cases, surfaceCase{data, geometry, coordinates, array, mode, false})
			if mode != "clamp" { // clamped stores would race
				cases = append(cases, surfaceCase{data, geometry, coordinates, array, mode, true})
			}
		}
	}
	word := surfaceData{"b32", 4, []int{0}}
	for _, data := range []surfaceData{
		{"b8", 1, []int{0}}, {"b16", 2, []int{0}}, {"v2.b8", 1, []int{1, 0}}, {"v4.b8", 1, []int{1, 2, 0, 3}}, {"v2.b16", 2, []int{1, 0}},
		word, {"v2.b32", 4, []int{0, 1}}, {"v4.b32", 4, []int{0, 1, 2, 3}},
	} {
		add("2d", "%r0, %r1", data, driver.ArrayDesc{Height: 3})
	}
	add("1d", "%r0", word, driver.ArrayDesc{})
	add("3d", "%r0, %r1, %r2, %r2", word, driver.ArrayDesc{Height: 3, Depth: 2})
	add("a2d", "%r2, %r0, %r1, %r1", word, driver.ArrayDesc{Height: 3, Depth: 2, Flags: driver.ArrayLayered})
	return cases
}

// formatInstruction returns the access. A store writes values derived from %r3, and a load of narrow elements returns %h0 in %r4.
func (c surfaceCase) formatInstruction() string {
	var names []string
	for _, index := range c.registers {
		if c.elementBytes < 4 {
			names = append(names, fmt.Sprint("%h", index))
		} else {
			names = append(names, fmt.Sprint("%r", 4+index))
		}
	}
	modifiers, address, data := c.geometry+"."+c.modifiers+"."+c.boundaryMode, "[%b, {"+c.coordinates+"}]", "{"+strings.Join(names, ", ")+"}"
	if c.store {
		return "mov.b32 %r4, %r3; not.b32 %r5, %r3; add.u32 %r6, %r3, %t; sub.u32 %r7, %r3, %t; " +
			"mov.b64 %d0, {%r3, %r6}; mov.b64 {%h0, %h1, %h2, %h3}, %d0; sust.b." + modifiers + " " + address + ", " + data
	}
	load := "suld.b." + modifiers + " " + data + ", " + address
	if c.elementBytes < 4 {
		load += "; cvt.u32.u16 %r4, %h0"
	}
	return load
}

func (c surfaceCase) countAccessBytes() int { return c.elementBytes * len(c.registers) }

// makeWords returns %r0 to %r3 for each aligned position. Unless the access would trap, they include one position beyond each edge.
func (c surfaceCase) makeWords(random *rand.Rand) (words [][4]int32) {
	getRange := func(size int) (start, end int) {
		if size == 0 || c.boundaryMode == "trap" {
			return 0, max(size, 1)
		}
		return -1, size + 1
	}
	for z, zEnd := getRange(c.array.Depth); z < zEnd; z++ {
		for y, yEnd := getRange(c.array.Height); y < yEnd; y++ {
			for x, xEnd := getRange(surfaceRowBytes / c.countAccessBytes()); x < xEnd; x++ {
				if z >= 0 || c.array.Flags&driver.ArrayLayered == 0 {
					words = append(words, [4]int32{int32(x * c.countAccessBytes()), int32(y), int32(z), random.Int32()})
				}
			}
		}
	}
	return words
}

// computeExpected applies one thread's access to contents as the PTX specification defines it, and returns %r4 to %r7.
// Out of range, .clamp uses the nearest position, and .zero loads 0 and stores nothing.
func (c surfaceCase) computeExpected(contents []byte, words [4]int32, thread uint32) (results [4]uint32) {
	height, depth := max(c.array.Height, 1), max(c.array.Depth, 1)
	position := [3]int{int(words[0]), int(words[1]), int(words[2])}
	var nearest [3]int
	for axis, last := range [3]int{surfaceRowBytes - c.countAccessBytes(), height - 1, depth - 1} {
		nearest[axis] = min(max(position[axis], 0), last)
	}
	memory := contents[(nearest[2]*height+nearest[1])*surfaceRowBytes+nearest[0]:]
	if position != nearest && c.boundaryMode == "zero" {
		memory = make([]byte, c.countAccessBytes())
	}
	var registers [4]uint32
	if seed := uint32(words[3]); c.store {
		results = [4]uint32{seed, ^seed, seed + thread, seed - thread}
		if registers = results; c.elementBytes < 4 {
			registers = [4]uint32{seed, seed >> 16, seed + thread, (seed + thread) >> 16}
		}
	}
	for i, register := range c.registers {
		element := memory[i*c.elementBytes:][:c.elementBytes]
		if c.store {
			copy(element, packValues(registers[register]))
		} else if c.elementBytes == 4 || register == 0 {
			results[register] = binary.LittleEndian.Uint32(slices.Concat(element, make([]byte, 3)))
		}
	}
	return results
}

func TestSurfaces_MatchSpecification(t *testing.T) {
	forEachDevice(t, func(t *testing.T, r testContext, _ bool) {
		for _, c := range makeSurfaceCases() {
			random := rand.New(rand.NewPCG(5, 6))
			expectedContents := makeRandomTexels(random, c.array)
			array, words, instruction := r.createArray(c.array, expectedContents), c.makeWords(random), c.formatInstruction()
			results := r.runImageKernel(instruction, r.createSurface(array), words)
			for thread, input := range words {
				if actual, expected := [4]uint32(results[4*thread:]), c.computeExpected(expectedContents, input, uint32(thread)); actual != expected {
					t.Errorf("%s at %v: got %x, expected %x", instruction, input[:3], actual, expected)
					break
				}
			}
			if actual := r.readArray(array, len(expectedContents)); !slices.Equal(actual, expectedContents) {
				t.Errorf("%s: the array contains %x, expected %x", instruction, actual, expectedContents)
			}
		}
	})
}
