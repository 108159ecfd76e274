package yuv_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

var planar444 = yuv.Format{Sampling: yuv.Chroma444, Bits: 8}

// convert runs effects from in to out on the rows that field selects.
func (r *fixture) convert(in, out frame, field yuv.Field, effects ...stage.Stage) {
	in.Field, out.Field = field, field
	must(r.run(engine.Frame{}, buildChain(&yuv.Source{Image: in.Image}, effects, &yuv.Sink{Image: out.Image})...))
}

// Most random codes are outside the RGB cube.
func TestRoundTrip_PreservesEveryCode(t *testing.T) {
	r, random := newFixture(t), rand.New(rand.NewPCG(7, 1))
	withAlpha := yuv.Format{Sampling: yuv.Chroma444, Bits: 10, Alpha: true}
	for _, image := range []yuv.Image{
		{Format: planar444, Matrix: yuv.BT709, Range: yuv.Limited},
		{Format: planar444, Matrix: yuv.BT601, Range: yuv.Full},
		{Format: withAlpha, Matrix: yuv.BT2020, Range: yuv.Limited},
		{Format: withAlpha, Matrix: yuv.GBR, Range: yuv.Full},
		{Format: yuv.I420, Matrix: yuv.BT709, Range: yuv.Limited},
		{Format: yuv.NV12, Matrix: yuv.BT601, Range: yuv.Full, Siting: yuv.Center},
		{Format: yuv.UYVY, Matrix: yuv.BT601, Range: yuv.Limited},
	} {
		if image.Width, image.Height = 13, 7; image.Format == yuv.UYVY {
			image.Width++ // the last byte of an odd row is no sample
		}
		in := newFrame(image)
		for index := range in.bytes {
			if in.bytes[index] = byte(random.Uint32()); image.Format.Bits == 10 && index%2 == 1 {
				in.bytes[index] &= 3
			}
		}
		for _, fields := range [][]yuv.Field{{yuv.Progressive}, {yuv.BottomField, yuv.TopField}} {
			out := newFrame(image)
			for _, field := range fields {
				r.convert(in, out, field)
			}
			if !bytes.Equal(out.bytes, in.bytes) {
				t.Errorf("%+v, fields %v:\ngot      %v\nexpected %v", image, fields, out.bytes, in.bytes)
			}
		}
	}
}

func TestSource_PassesSuperWhiteToEffects(t *testing.T) {
	in := newFrame(yuv.Image{Width: 3, Height: 1, Format: yuv.Format{Sampling: yuv.Gray, Bits: 8}, Matrix: yuv.BT709, Range: yuv.Limited})
	copy(in.bytes, []byte{235, 245, 255})
	out := newFrame(in.Image)
	newFixture(t).convert(in, out, yuv.Progressive, &stage.Exposure{Stops: -1})
	if expected := []byte{177, 185, 192}; !bytes.Equal(out.bytes, expected) {
		t.Errorf("got %v, expected %v", out.bytes, expected)
	}
}

func TestSource_MapsGBRPlanesToChannels(t *testing.T) {
	in := newFrame(yuv.Image{Width: 1, Height: 1, Format: planar444, Matrix: yuv.GBR, Range: yuv.Full})
	copy(in.bytes, []byte{0, 51, 255})
	got := newFixture(t).decode(in.Image)[0]
	for channel, expected := range [4]float64{1, 0, 0.2, 1} {
		if math.Abs(float64(got[channel])-expected) > 1e-4 {
			t.Errorf("channel %d: got %v, expected %v", channel, got[channel], expected)
		}
	}
}

func TestSink_KeepsDisplayedColorOfUnrepresentableValues(t *testing.T) {
	pixels := [][4]float32{{10, 0.5, 0, 1}, {0.2, 0.3, 4, 1}, {3, 3, 0.5, 1}, {-2, 0.5, 1e6, 1}}
	image := yuv.Image{Width: len(pixels), Height: 1, Format: planar444, Matrix: yuv.BT709, Range: yuv.Limited}
	out := newFixture(t).encode(image, pixels, pixel.Ignored)
	for x, color := range pixels {
		for channel, got := range out.referenceRGB(x, 0) {
			if math.Abs(clamp(got, 1)-clamp(float64(color[channel]), 1)) > 2.0/255 {
				t.Errorf("%v decodes to %v", color, out.referenceRGB(x, 0))
			}
		}
	}
}

func TestField_IsolatesRowsFromOtherField(t *testing.T) {
	in := newFrame(yuv.Image{Width: 6, Height: 10, Format: yuv.NV12, Matrix: yuv.BT709, Range: yuv.Limited})
	in.forEachSample(func(channel, x, y int) {
		in.setCode(channel, x, y, [2][3]int{{80, 100, 170}, {150, 160, 90}}[y%2][channel])
	})
	r, out := newFixture(t), newFrame(in.Image)
	for _, field := range []yuv.Field{yuv.TopField, yuv.BottomField} {
		r.convert(in, out, field, &stage.Blur{Sigma: 1})
	}
	if !bytes.Equal(out.bytes, in.bytes) {
		t.Errorf("got      %v\nexpected %v", out.bytes, in.bytes)
	}
}

// A vertical ramp is the same image in both fields, so any error in a field's luma or chroma position shifts it.
func TestField_KeepsFramePositions(t *testing.T) {
	r := newFixture(t)
	for _, siting := range []yuv.Siting{yuv.Left, yuv.TopLeft} {
		in := newFrame(yuv.Image{Width: 2, Height: 24, Format: yuv.I420, Matrix: yuv.BT709, Range: yuv.Full, Siting: siting})
		in.forEachSample(func(channel, x, y int) { in.setCode(channel, x, y, [3]int{80 + 4*y, 80 + 8*y, 176 - 8*y}[channel]) })
		for _, fields := range [][2]yuv.Field{{yuv.TopField, yuv.BottomField}, {yuv.BottomField, yuv.TopField}} {
			out := newFrame(in.Image)
			source, sink := &yuv.Source{Image: in.Image}, &yuv.Sink{Image: out.Image}
			source.Image.Field, sink.Image.Field = fields[0], fields[1]
			must(r.run(engine.Frame{}, source, sink))
			in.forEachSample(func(channel, x, y int) {
				_, height := in.size(channel)
				written := (y%2 == 0) == (fields[1] == yuv.TopField)
				if got, expected := out.code(channel, x, y), in.code(channel, x, y); written && y > 3 && y < height-4 && got != expected || !written && got != 0 {
					t.Errorf("siting %d, fields %v: channel %d of row %d is %v; the input has %v", siting, fields, channel, y, got, expected)
				}
			})
		}
	}
}
