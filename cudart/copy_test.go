package cudart_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
)

var fullSize = cudart.Dim{}

func TestCopy_RoundTripsEveryLayout(t *testing.T) {
	r := newFixture(t)
	layouts := []cudart.Layout{
		{Width: 7}, {Width: 1, Height: 1}, {Width: 127, Height: 3, Gather: true}, {Width: 5, Height: 3, Depth: 2},
		{Width: 5, Depth: 3, Layered: true}, {Width: 5, Height: 3, Depth: 2, Layered: true},
		{Width: 4, Height: 4, Depth: 6, Cubemap: true}, {Width: 2, Height: 2, Depth: 12, Cubemap: true, Layered: true},
	}
	for _, format := range []cudart.Format{cudart.R8, cudart.RG16, cudart.RGBA16F, cudart.RGBA32F, {Element: cudart.Int32, Channels: 1}} {
		for _, layout := range layouts {
			layout.Format = format
			t.Run(layout.String(), func(t *testing.T) {
				first, second := expect.Must(r.NewArray(layout))(t), expect.Must(r.NewArray(layout))(t)
				if described := expect.Must(r.BorrowArray(first.Handle()))(t).Layout(); described != layout {
					t.Errorf("the driver describes it as %#v", described)
				}
				expected := ramp[byte](first.Width() * first.Height() * max(layout.Depth, 1) * format.Bytes())
				got := make([]byte, len(expected))
				expect.OK(t, first.Upload(r.stream, expected, 0))
				expect.OK(t, second.CopyFrom(r.stream, first))
				expect.OK(t, second.Download(r.stream, got, 0))
				expectValues(t, got, expected...)
			})
		}
	}
}

// newVolume creates 7×5×3 uint16 values in one kind of memory.
func newVolume(r *fixture, kind string, values []uint16) cudart.Place {
	const pitch, rows = 7 * 2, 5
	var place cudart.Place
	switch kind {
	case "host":
		place = cudart.Host(make([]uint16, len(values))).Strided(pitch, rows)
	case "pinned":
		place = expect.Must(r.AllocPinned(2*len(values)))(r.t).Place().Strided(pitch, rows)
	case "device":
		place = uploadValues(r, values).Place().Strided(pitch, rows)
	case "array":
		place = expect.Must(r.NewArray(cudart.Layout{Width: 7, Height: 5, Depth: 3, Format: cudart.R16}))(r.t).Place()
	}
	expect.OK(r.t, cudart.Copy(r.stream, place, cudart.Host(values), cudart.Dim{X: 7, Y: 5, Z: 3}))
	return place
}

func TestCopy_RegionsBetweenAllMemoryKinds(t *testing.T) {
	kinds, sides := []string{"host", "pinned", "device", "array"}, [3]int{7, 5, 3}
	index := func(corner [3]int, x, y, z int) int { return corner[0] + x + 7*(corner[1]+y+5*(corner[2]+z)) }
	for _, from := range kinds {
		for _, to := range kinds {
			t.Run(from+" to "+to, func(t *testing.T) {
				r, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
				source, expected, got := ramp[uint16](7*5*3), make([]uint16, 7*5*3), make([]uint16, 7*5*3)
				src, dst := newVolume(r, from, source), newVolume(r, to, expected)
				unit := 1
				if from == "pinned" && to == "pinned" {
					unit = 2 // neither end has a type, so they count in bytes
				}
				for range 20 {
					var box, a, b [3]int
					for i, side := range sides {
						box[i] = 1 + random.IntN(side)
						a[i], b[i] = random.IntN(side-box[i]+1), random.IntN(side-box[i]+1)
					}
					expect.OK(t, cudart.Copy(r.stream, dst.At(b[0]*unit, b[1], b[2]), src.At(a[0]*unit, a[1], a[2]), cudart.Dim{X: box[0] * unit, Y: box[1], Z: box[2]}))
					for i := range box[0] * box[1] * box[2] {
						x, y, z := i%box[0], i/box[0]%box[1], i/box[0]/box[1]
						expected[index(b, x, y, z)] = source[index(a, x, y, z)]
					}
					expect.OK(t, cudart.Copy(r.stream, cudart.Host(got), dst, cudart.Dim{X: 7, Y: 5, Z: 3}))
					expectValues(t, got, expected...)
				}
			})
		}
	}
}

func TestCopy_NeedsNoPaddingAfterTheLastRow(t *testing.T) {
	r := newFixture(t)
	array := r.array(2, 2, cudart.R8)
	expect.OK(t, array.Upload(r.stream, []byte{1, 2, 9, 3, 4}, 3))
	got := bytes.Repeat([]byte{7}, 6)
	expect.OK(t, array.Download(r.stream, got, 4))
	expectValues(t, got, 1, 2, 7, 7, 3, 4)
}

func TestCopy_AcceptsTypedTexels(t *testing.T) {
	type texel struct{ R, G float32 }
	r := newFixture(t)
	array, got := r.array(2, 1, cudart.RG32F), make([]float32, 4)
	expect.OK(t, cudart.Copy(r.stream, array.Place(), cudart.Host([]texel{{1, 2}, {3, 4}}), fullSize))
	expect.OK(t, cudart.Copy(r.stream, cudart.Host(got), array.Place(), fullSize))
	expectValues(t, got, 1, 2, 3, 4)
}

func TestCopy_RejectsInvalidArguments(t *testing.T) {
	r := newFixture(t)
	array, buffer, floats := r.array(4, 2, cudart.R32F).Place(), expect.Must(r.Alloc(32))(t), cudart.Host(make([]float32, 8))
	linear, square := buffer.Place(), cudart.Dim{X: 2, Y: 2}
	for i, c := range []struct {
		dst, src cudart.Place
		size     cudart.Dim
		expected string
	}{
		{array, cudart.Host(make([]float32, 7)), fullSize, "sizes differ"},
		{array, r.array(2, 4, cudart.R32F).Place(), fullSize, "sizes differ"},
		{linear, cudart.Host(make([]byte, 33)), fullSize, "sizes differ"},
		{array, r.array(4, 2, cudart.RGBA8).Place(), fullSize, "array 4×2 RGBA8 to array 4×2 R32F: invalid argument: the formats differ"},
		{array, cudart.Host(make([]int32, 8)), fullSize, "int32 is neither"},
		{array, cudart.Host(make([][2]float32, 4)), fullSize, "[2]float32 is neither"},
		{linear, cudart.Host(make([]*int, 4)), fullSize, "not made of numbers"},
		{linear, cudart.Host(make([]struct{}, 4)), fullSize, "not made of numbers"},
		{floats, cudart.Host(make([]uint32, 8)), fullSize, "element types"},
		{array.At(3, 0, 0), floats, square, "destination is too small"},
		{array.At(0, 0, 1), floats, square, "destination is too small"},
		{array.At(-1, 0, 0), floats, square, "negative"},
		{array.Strided(16, 0), floats, square, "no stride"},
		{array, floats.Strided(4, 0), square, "rows 4 bytes apart"},
		{array, floats.Strided(28, 0), square, "source is too small"},
		{array, floats.Strided(8, 1), square, "slices of 1 rows"},
		{array, floats.Strided(math.MaxInt, 0), square, "source is too small"},
		{linear.At(math.MaxInt, 0, 0), floats, square, "too small"},
		{linear.At(0, math.MaxInt, 0), floats, square, "too small"},
		{linear.At(0, 0, 1).Strided(8, math.MaxInt), floats, square, "too small"},
		{linear, floats, cudart.Dim{X: math.MaxInt}, "too small"},
		{linear, floats, cudart.Dim{X: 2, Y: 2, Z: 3}, "too small"},
		{linear, floats, cudart.Dim{X: -1}, "empty"},
		{linear, floats.Strided(8, 0), fullSize, "needs a size"},
		{linear, cudart.Place{}, fullSize, "zero value"},
		{array, newFixture(t).array(4, 2, cudart.R32F).Place(), fullSize, "another context"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			expect.Error(t, cudart.Copy(r.stream, c.dst, c.src, c.size), cudart.ErrInvalid, c.expected)
		})
	}
	if n := r.spy.Calls("Copy"); n != 0 {
		t.Errorf("%d copies reached the driver", n)
	}
}

func TestHostMemory_ReturnsOnlyOpenHostMemory(t *testing.T) {
	r := newFixture(t)
	pinned := expect.Must(r.AllocPinned(4))(t)
	closed := expect.Must(r.AllocPinned(4))(t)
	closedPlace := closed.Place()
	expect.OK(t, closed.Close())
	if data, pitch, isPinned, ok := cudart.Host([]byte{1, 2, 3}).Skip(1).Strided(8, 0).HostMemory(); string(data) != "\x02\x03" || pitch != 8 || isPinned || !ok {
		t.Errorf("a slice gives %v, %d, %v, %v", data, pitch, isPinned, ok)
	}
	if data, _, isPinned, ok := pinned.Place().HostMemory(); len(data) != 4 || !isPinned || !ok {
		t.Errorf("pinned memory gives %d bytes, %v, %v", len(data), isPinned, ok)
	}
	for i, place := range []cudart.Place{{}, closedPlace, expect.Must(r.Alloc(4))(t).Place()} {
		if _, _, _, ok := place.HostMemory(); ok {
			t.Errorf("Place %d is reported as host memory", i)
		}
	}
}

func TestBufferSlice_AliasesItsRange(t *testing.T) {
	r := newFixture(t)
	buffer, got := expect.Must(r.Alloc(6))(t), make([]byte, 6)
	middle := expect.Must(buffer.Slice(2, 3))(t)
	expect.OK(t, buffer.Fill(r.stream, 1))
	expect.OK(t, middle.Fill(r.stream, 2))
	expect.OK(t, middle.Upload(r.stream, []byte{3}))
	expect.OK(t, middle.Upload(r.stream, nil))
	expect.OK(t, middle.Close())
	expect.OK(t, buffer.Download(r.stream, got))
	expectValues(t, got, 1, 1, 3, 2, 2, 1)

	expect.Error(t, expect.ErrorOf(buffer.Slice(4, 3)), cudart.ErrInvalid, "do not fit")
	expect.Error(t, middle.Upload(r.stream, got), cudart.ErrInvalid, "too small")
	expect.Error(t, expect.ErrorOf(buffer.Elements[float32]()), cudart.ErrInvalid, "whole")
	expect.Error(t, expect.ErrorOf(expect.Must(buffer.Slice(1, 2))(t).Elements[uint16]()), cudart.ErrInvalid, "aligned")
	expect.OK(t, buffer.Close())
	expect.Error(t, middle.Check(), cudart.ErrClosed)
}

func TestClose_WaitsForQueuedCopies(t *testing.T) {
	r := newFixture(t)
	scratch, values := uploadValues(r, make([]uint32, 3)), uploadValues(r, make([]uint32, 1024))
	stall := func() {
		expect.OK(t, r.kernel("append").Launch(r.stream, oneThread, scratch, delayIterations(), uint32(0)))
	}

	stall()
	fromGo := ramp[uint32](1024)
	expect.OK(t, values.Upload(r.stream, fromGo))
	clear(fromGo)
	runtime.GC()
	expectValues(t, downloadValues(r, values), ramp[uint32](1024)...)

	pinned := expect.Must(r.AllocPinned(4096))(t)
	staged := expect.Must(pinned.Slice[uint32]())(t)
	clear(staged)
	staged[1023] = 5
	stall()
	expect.OK(t, cudart.Copy(r.stream, values.Place(), pinned.Place(), fullSize))
	expect.OK(t, pinned.Close())
	expectValues(t, downloadValues(r, values)[1022:], 0, 5)
	if pinned.Bytes() != nil {
		t.Error("freed memory is still returned")
	}
}
