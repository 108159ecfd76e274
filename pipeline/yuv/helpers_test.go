package yuv_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

// fixture runs chains on one engine, which keeps the kernels that it has compiled.
type fixture struct {
	testing.TB
	ctx    *cudart.Context
	stream cudart.Stream
	engine *engine.Engine
}

func newFixture(tb testing.TB) *fixture {
	ctx := testdevice.Context(tb)
	return &fixture{tb, ctx, must(ctx.NewStream()), must(engine.New(ctx))}
}

func (r *fixture) run(frame engine.Frame, stages ...stage.Stage) (engine.Image, error) {
	check(r.engine.SetStages(stages...))
	return r.engine.Run(r.stream, frame)
}

// decode gives an image's encoded RGBA, with the bottom row first.
func (r *fixture) decode(image yuv.Image) [][4]float32 {
	out := must(r.run(engine.Frame{Format: cudart.RGBA32F, Encoding: pixel.SRGB}, &yuv.Source{Image: image}))
	pixels := make([][4]float32, image.Width*image.Height)
	check(cudart.Copy(r.stream, cudart.Host(pixels), out.Array.Place(), cudart.Dim{}))
	return pixels
}

// encode turns encoded RGBA, with the bottom row first, into a packed frame.
func (r *fixture) encode(image yuv.Image, pixels [][4]float32, alpha pixel.Alpha) frame {
	array := must(r.ctx.NewArray(cudart.Layout{Width: image.Width, Height: image.Height, Format: cudart.RGBA32F}))
	defer array.Close()
	check(cudart.Copy(r.stream, array.Place(), cudart.Host(pixels), cudart.Dim{}))
	f := newFrame(image)
	must(r.run(engine.Frame{Color: engine.Image{Array: array, Color: pixel.Color{Encoding: pixel.SRGB, Alpha: alpha}}}, &yuv.Sink{Image: f.Image}))
	return f
}

// frame is a packed image in a slice.
type frame struct {
	yuv.Image
	bytes []byte
}

func newFrame(image yuv.Image) frame {
	bytes := make([]byte, image.Bytes())
	return frame{image.Packed(cudart.Host(bytes)), bytes}
}

// step is the distance between a channel's samples.
func (f frame) step(channel int) (x, y int) {
	switch {
	case channel > 0 && f.Format.Sampling == yuv.Chroma420:
		return 2, 2
	case channel > 0 && f.Format.Sampling == yuv.Chroma422:
		return 2, 1
	}
	return 1, 1
}

func (f frame) size(channel int) (width, height int) {
	if channel > 0 && f.Format.Sampling == yuv.Gray {
		return 0, 0
	}
	x, y := f.step(channel)
	return (f.Width + x - 1) / x, (f.Height + y - 1) / y
}

func (f frame) forEachSample(visit func(channel, x, y int)) {
	for channel := range 3 {
		width, height := f.size(channel)
		for i := range width * height {
			visit(channel, i%width, i/width)
		}
	}
}

func (f frame) index(channel, x, y int) int {
	width, height := f.size(channel)
	switch {
	case channel == 0:
		return y*width + x
	case f.Format.Interleaved:
		return f.Width*f.Height + 2*(y*width+x) + channel - 1
	}
	return f.Width*f.Height + ((channel-1)*height+y)*width + x
}

func (f frame) shift() int {
	if f.Format.HighBits {
		return 16 - f.Format.Bits
	}
	return 0
}

// code is a fraction if bits that should be zero are not.
func (f frame) code(channel, x, y int) float64 {
	if f.Format.Bits == 8 {
		return float64(f.bytes[f.index(channel, x, y)])
	}
	return math.Ldexp(float64(binary.LittleEndian.Uint16(f.bytes[2*f.index(channel, x, y):])), -f.shift())
}

func (f frame) setCode(channel, x, y, code int) {
	if f.Format.Bits == 8 {
		f.bytes[f.index(channel, x, y)] = byte(code)
		return
	}
	binary.LittleEndian.PutUint16(f.bytes[2*f.index(channel, x, y):], uint16(code<<f.shift()))
}

func newFilmChain() []stage.Stage {
	return []stage.Stage{
		&stage.Bloom{Strength: 0.05}, &stage.Exposure{Stops: 0.5}, &stage.Grade{Temperature: 0.1, Saturation: 0.1, Contrast: 0.1},
		&stage.Tonemap{Curve: stage.AgX}, &stage.Vignette{Strength: 0.4}, &stage.Grain{Amount: 0.1}, &stage.Dither{},
	}
}

func buildChain(source *yuv.Source, effects []stage.Stage, sink *yuv.Sink) []stage.Stage {
	return append(append([]stage.Stage{source}, effects...), sink)
}
