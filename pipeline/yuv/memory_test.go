package yuv_test

import (
	"bytes"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

var smallImage = yuv.Image{Width: 13, Height: 7, Format: yuv.NV12, Matrix: yuv.BT709, Range: yuv.Limited}

// brighten applies one stop of exposure to a packed frame.
func (r *fixture) brighten(in frame) frame {
	out := newFrame(in.Image)
	must(r.run(engine.Frame{}, &yuv.Source{Image: in.Image}, &stage.Exposure{Stops: 1}, &yuv.Sink{Image: out.Image}))
	return out
}

// padPlanes lays an interleaved frame out as a decoder does, with 0xAA around its rows.
func padPlanes(f frame, start, pitch int) (surface []byte, in func(cudart.Place) yuv.Image) {
	offsets, size := [2]int{start, start + (f.Height+3)*pitch}, (f.Format.Bits+7)/8
	surface, packed := bytes.Repeat([]byte{0xAA}, offsets[1]+f.Height*pitch), f.bytes
	for plane, offset := range offsets {
		width, height := f.size(plane)
		for y := range height {
			packed = packed[copy(surface[offset+y*pitch:], packed[:width*size*(plane+1)]):]
		}
	}
	return surface, func(memory cudart.Place) yuv.Image {
		f.Planes = [3]yuv.Plane{{Memory: memory, Offset: offsets[0], Pitch: pitch}, {Memory: memory, Offset: offsets[1], Pitch: pitch}}
		return f.Image
	}
}

func TestPlanes_SupportPaddingInEachMemoryKind(t *testing.T) {
	r := newFixture(t)
	kinds := map[string]func(int) cudart.Place{
		"slice":  func(n int) cudart.Place { return cudart.Host(make([]byte, n)) },
		"pinned": func(n int) cudart.Place { return must(r.ctx.AllocPinned(n)).Place() },
		"device": func(n int) cudart.Place { return must(r.ctx.Alloc(n)).Place() },
	}
	for name, allocate := range kinds {
		for _, format := range []yuv.Format{yuv.NV12, yuv.P010} {
			for _, layout := range [][2]int{{0, 256}, {3, 29}} {
				image := smallImage
				image.Format = format
				f := newNoiseFrame(image, 3)
				input, in := padPlanes(f, layout[0], layout[1])
				expected, _ := padPlanes(r.brighten(f), layout[0], layout[1])
				got, from, to := bytes.Repeat([]byte{0xAA}, len(expected)), allocate(len(expected)), allocate(len(expected))
				check(cudart.Copy(r.stream, from, cudart.Host(input), cudart.Dim{}))
				check(cudart.Copy(r.stream, to, cudart.Host(got), cudart.Dim{}))
				if _, err := r.run(engine.Frame{}, &yuv.Source{Image: in(from)}, &stage.Exposure{Stops: 1}, &yuv.Sink{Image: in(to)}); err != nil {
					t.Fatalf("%s, %+v, offset and pitch %v: %v", name, format, layout, err)
				}
				check(cudart.Copy(r.stream, cudart.Host(got), to, cudart.Dim{}))
				if !bytes.Equal(got, expected) {
					t.Errorf("%s, %+v, offset and pitch %v: the planes or their padding differ from a packed frame's", name, format, layout)
				}
			}
		}
	}
}

// adopter is cudart.AdoptContext for any driver: it opens a context by adopting the host's.
type adopter struct {
	driver.Driver
	handle uintptr
}

func (a adopter) OpenContext(int) (driver.Context, error) {
	ctx, _, err := a.AdoptContext(a.handle)
	return ctx, err
}

func TestPlanes_UseAdoptedContextStreamAndPointer(t *testing.T) {
	d := testdevice.Driver(t)
	host := testdevice.Open(t, d)
	decoder := &fixture{t, host, must(host.NewStream()), must(engine.New(host))}
	f := newNoiseFrame(smallImage, 4)
	input, in := padPlanes(f, 0, 64)
	expected, _ := padPlanes(decoder.brighten(f), 0, 64)
	staging, surface := must(host.AllocPinned(len(input))), must(host.Alloc(len(input)))
	copy(staging.Bytes(), input)

	ctx := testdevice.Open(t, adopter{d, host.Handle()})
	image := in(must(ctx.BorrowBuffer(surface.Pointer(), len(input))).Place())
	e := must(engine.New(ctx, &yuv.Source{Image: image}, &stage.Exposure{Stops: 1}, &yuv.Sink{Image: image}))

	// Only the stream orders these three, and the frame is changed in position.
	check(cudart.Copy(decoder.stream, surface.Place(), staging.Place(), cudart.Dim{}))
	must(e.Run(must(ctx.AdoptStream(decoder.stream.Handle())), engine.Frame{}))
	check(cudart.Copy(decoder.stream, staging.Place(), surface.Place(), cudart.Dim{}))

	check(errors.Join(e.Close(), ctx.Close(), decoder.stream.Synchronize()))
	if !bytes.Equal(staging.Bytes(), expected) {
		t.Error("the frame differs from that in the library's own context")
	}
}

func TestImage_RejectsInvalidFields(t *testing.T) {
	r := newFixture(t)
	for _, c := range []struct {
		expected string
		corrupt  func(*yuv.Image)
	}{
		{"Width (0) and Image.Height (7)", func(i *yuv.Image) { i.Width = 0 }},
		{"must be from 1 to", func(i *yuv.Image) { i.Height = math.MaxInt }},
		{"Matrix (0)", func(i *yuv.Image) { i.Matrix = 0 }},
		{"Range (0)", func(i *yuv.Image) { i.Range = 0 }},
		{"Siting (9)", func(i *yuv.Image) { i.Siting = 9 }},
		{"Format.Sampling (0)", func(i *yuv.Image) { i.Format = yuv.Format{} }},
		{"Format.Bits (17)", func(i *yuv.Image) { i.Format.Bits = 17 }},
		{"Field (3)", func(i *yuv.Image) { i.Field = 3 }},
		{"no row for the bottom field", func(i *yuv.Image) { i.Field, i.Height = yuv.TopField, 2 }},
		{"must be Chroma444 when Matrix is GBR", func(i *yuv.Image) { i.Matrix = yuv.GBR }},
		{"alpha plane: Plane.Memory is empty", func(i *yuv.Image) { i.Format.Alpha = true }},
		{"V plane: Plane.Memory is empty", func(i *yuv.Image) { i.Format = yuv.I420 }},
		{"Y plane: Plane.Pitch (12) is less than the row size (13 bytes)", func(i *yuv.Image) { i.Planes[0].Pitch = 12 }},
		{"UV plane: Plane.Pitch (13) is less than the row size (14 bytes)", func(i *yuv.Image) { i.Planes[1].Pitch = 13 }},
		{"Pitch (-13)", func(i *yuv.Image) { i.Planes[0].Pitch = -13 }},
		{"Offset (-1)", func(i *yuv.Image) { i.Planes[1].Offset = -1 }},
		{"UV plane: Plane.Memory (147 bytes) is too small", func(i *yuv.Image) { i.Planes[1].Offset++ }},
		{"UV plane: Plane.Memory (147 bytes) is too small", func(i *yuv.Image) { i.Planes[1].Pitch = 15 }},
		{"Y plane: Plane.Memory (147 bytes) is too small", func(i *yuv.Image) { i.Planes[0].Pitch = math.MaxInt }},
		{"Y plane: Plane.Memory (147 bytes) is too small", func(i *yuv.Image) { i.Planes[0].Offset = math.MaxInt }},
	} {
		for index := range 2 {
			out := newFrame(smallImage)
			images := [2]yuv.Image{newNoiseFrame(smallImage, 5).Image, out.Image}
			c.corrupt(&images[index])
			_, err := r.run(engine.Frame{}, &yuv.Source{Image: images[0]}, &yuv.Sink{Image: images[1]})
			if stageErr, ok := errors.AsType[*stage.Error](err); !ok || stageErr.Index != index || !errors.Is(err, cudart.ErrInvalid) || !strings.Contains(err.Error(), c.expected) {
				t.Errorf("got %v, expected %q from stage %d", err, c.expected, index+1)
			}
			if bytes.Count(out.bytes, []byte{0}) != len(out.bytes) {
				t.Errorf("%s: the rejected frame wrote to its output", c.expected)
			}
		}
	}
	source, sink := &yuv.Source{Image: newNoiseFrame(smallImage, 5).Image}, &yuv.Sink{Image: newFrame(smallImage).Image}
	for expected, stages := range map[string][]stage.Stage{
		"is 13×7, but the current image is 4×4": {source, &stage.Resize{Width: 4, Height: 4}, sink},
		"source stage": {sink},
	} {
		if _, err := r.run(engine.Frame{}, stages...); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
