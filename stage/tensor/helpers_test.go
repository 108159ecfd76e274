package tensor_test

import (
	"encoding/binary"
	"image"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/tensor"
)

// fixture runs chains on one pipeline.
type fixture struct {
	*testing.T
	bridge   *gltex.Bridge
	spy      *testdevice.Spy
	pipeline *pipeline.Pipeline
	backend  pipeline.Backend
}

func newFixture(t *testing.T, backend pipeline.Backend) *fixture {
	bridge, spy := gltest.SpiedBridge(t)
	p := expect.Must(pipeline.New(bridge))(t)
	t.Cleanup(func() { expect.OK(t, p.Close()) })
	expect.OK(t, p.SetBackend(backend))
	return &fixture{t, bridge, spy, p, backend}
}

func forEachBackend(t *testing.T, test func(*fixture)) {
	for _, backend := range []pipeline.Backend{pipeline.BackendCUDA, pipeline.BackendGL} {
		t.Run(backend.String(), func(t *testing.T) { test(newFixture(t, backend)) })
	}
}

func (f *fixture) tryRun(frames []pipeline.Frame, stages ...stage.Stage) ([]*gltex.Texture, error) {
	expect.OK(f, f.pipeline.SetStages(stages...))
	outputs := make([]*gltex.Texture, len(frames))
	return outputs, f.pipeline.RunBatch(frames, outputs)
}

func (f *fixture) run(frames []pipeline.Frame, stages ...stage.Stage) []*gltex.Texture {
	f.Helper()
	return expect.Must(f.tryRun(frames, stages...))(f)
}

func (f *fixture) allocate(bytes int) cudart.Buffer {
	return expect.Must(f.bridge.Context().Alloc(bytes))(f)
}

// raster is an image of float64 RGB, with the top row first.
type raster struct {
	image.Point
	pixels [][3]float64
}

func newRaster(size image.Point, getValue func(x, y, channel int) float64) raster {
	r := raster{size, make([][3]float64, size.X*size.Y)}
	for i := range r.pixels {
		for c := range 3 {
			r.pixels[i][c] = getValue(i%size.X, i/size.X, c)
		}
	}
	return r
}

func newNoise(width, height int) raster {
	random := rand.New(rand.NewPCG(uint64(width), uint64(height)))
	return newRaster(image.Pt(width, height), func(_, _, _ int) float64 { return float64(random.IntN(256)) / 255 })
}

func (r raster) at(x, y int) [3]float64 { return r.pixels[y*r.X+x] }

// newFrames uploads each raster as an RGBA8 texture.
func (f *fixture) newFrames(rasters ...raster) (frames []pipeline.Frame) {
	for _, r := range rasters {
		var texels []byte
		for i := range r.pixels {
			c := r.at(i%r.X, r.Y-1-i/r.X)
			texels = append(texels, byte(math.Round(255*c[0])), byte(math.Round(255*c[1])), byte(math.Round(255*c[2])), 255)
		}
		texture := expect.Must(f.bridge.NewTexture(r.X, r.Y, gltex.RGBA8))(f)
		expect.OK(f, texture.UploadBytes(texels, 0))
		frames = append(frames, pipeline.Frame{Color: texture})
	}
	return frames
}

// download reads the stored values of an RGBA8 or RGBA32F texture.
func (f *fixture) download(texture *gltex.Texture) raster {
	size, element := image.Pt(texture.Width(), texture.Height()), tensor.Float32
	if texture.Format() == gltex.RGBA8 {
		element = tensor.Uint8
	}
	texels := make([]byte, 4*size.X*size.Y*element.Bytes())
	expect.OK(f, texture.DownloadBytes(texels, 0))
	return newRaster(size, func(x, y, c int) float64 { return decodeElement(element, texels, 4*((size.Y-1-y)*size.X+x)+c) })
}

func (f *fixture) expectRaster(got, expected raster, tolerance float64) {
	f.Helper()
	if got.Point != expected.Point {
		f.Fatalf("the size is %v, expected %v", got.Point, expected.Point)
	}
	for i, pixel := range expected.pixels {
		for c := range 3 {
			if !(math.Abs(got.pixels[i][c]-pixel[c]) <= tolerance) {
				f.Fatalf("pixel (%d, %d) is %v, expected %v", i%got.X, i/got.X, got.pixels[i], pixel)
			}
		}
	}
}

func decodeElement(element tensor.Type, data []byte, index int) float64 {
	switch element {
	case tensor.Uint8:
		return float64(data[index]) / 255
	case tensor.Float16:
		bits := binary.LittleEndian.Uint16(data[2*index:])
		mantissa, exponent := float64(bits&1023), int(bits>>10&31)
		if exponent > 0 {
			mantissa += 1024
		}
		return math.Ldexp(mantissa, max(exponent, 1)-25) * float64(1-2*int(bits>>15))
	}
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*index:])))
}

// resizeRegion is Pillow's BILINEAR filter of a cropped region or, without antialias, PyTorch's with align_corners=False.
func resizeRegion(source raster, region image.Rectangle, size image.Point, antialias bool) raster {
	listWeights := func(index, from, to int) []float64 {
		weights, ratio := make([]float64, from), float64(from)/float64(to)
		center := (float64(index) + 0.5) * ratio
		if !antialias {
			position := max(center-0.5, 0)
			low := int(position)
			weights[low] += 1 - (position - float64(low))
			weights[min(low+1, from-1)] += position - float64(low)
			return weights
		}
		var total float64
		for i := range weights {
			weights[i] = max(1-math.Abs(float64(i)+0.5-center)/max(ratio, 1), 0)
			total += weights[i]
		}
		for i := range weights {
			weights[i] /= total
		}
		return weights
	}
	return newRaster(size, func(x, y, c int) (sum float64) {
		columns := listWeights(x, region.Dx(), size.X)
		for row, rowWeight := range listWeights(y, region.Dy(), size.Y) {
			for column := 0; rowWeight > 0 && column < len(columns); column++ {
				sum += rowWeight * columns[column] * source.at(region.Min.X+column, region.Min.Y+row)[c]
			}
		}
		return sum
	})
}

// newHostTensor returns an image tensor of itemCount items in a Go slice.
func newHostTensor(element tensor.Type, layout tensor.Layout, channels int, size image.Point, itemCount int) (*tensor.Tensor, []byte) {
	t := &tensor.Tensor{Type: element, Layout: layout, Shape: []int{channels, size.Y, size.X}}
	if layout == tensor.NHWC {
		t.Shape = []int{size.Y, size.X, channels}
	}
	data := make([]byte, itemCount*t.ItemBytes())
	t.Memory = cudart.Host(data)
	return t, data
}

// expectItem compares an item of data with the definition of what pack makes of a region. The zero region is the whole image.
func (f *fixture) expectItem(pack *tensor.Pack, data []byte, item int, source raster, region image.Rectangle, inputTolerance float64) {
	f.Helper()
	t := pack.Tensor
	channels, size := t.Shape[0], image.Pt(t.Shape[2], t.Shape[1])
	if t.Layout == tensor.NHWC {
		channels, size = t.Shape[2], image.Pt(t.Shape[1], t.Shape[0])
	}
	transform := expect.Must(pack.Transform(source.X, source.Y, region))(f)
	content := resizeRegion(source, transform.Source, transform.Destination.Size(), pack.Antialias)
	getColor := func(p image.Point, c int) float64 {
		if !p.In(transform.Destination) {
			return float64(pack.Fill[c])
		}
		rgb := content.at(p.X-transform.Destination.Min.X, p.Y-transform.Destination.Min.Y)
		for i := range rgb {
			rgb[i] = min(max(rgb[i], 0), 1)
		}
		if channels == 1 {
			return 0.299*rgb[0] + 0.587*rgb[1] + 0.114*rgb[2]
		} else if pack.BGR {
			return rgb[2-c]
		}
		return rgb[c]
	}
	for i := range channels * size.X * size.Y {
		c, pixel := i/(size.X*size.Y), i%(size.X*size.Y)
		if t.Layout == tensor.NHWC {
			c, pixel = i%channels, i/channels
		}
		std, position := 1.0, image.Pt(pixel%size.X, pixel/size.X)
		if pack.Std[c] != 0 {
			std = float64(pack.Std[c])
		}
		expected := (getColor(position, c) - float64(pack.Mean[c])) / std
		rounding := [...]float64{tensor.Float32: 0, tensor.Float16: math.Abs(expected) / 2048, tensor.Uint8: 0.5 / 255}[t.Type]
		if got := decodeElement(t.Type, data[item*t.ItemBytes():], i); !(math.Abs(got-expected) <= rounding+(2e-5+inputTolerance)/std) {
			f.Fatalf("%+v of %+v: item %d has %g at %v in channel %d, expected %g", *pack, t.Shape, item, got, position, c, expected)
		}
	}
}
