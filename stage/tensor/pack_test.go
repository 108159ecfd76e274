package tensor_test

import (
	"encoding/binary"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/tensor"
)

func TestPack_MatchesReference(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		rasters, random := []raster{newNoise(97, 41), newNoise(7, 19), newNoise(1, 1)}, rand.New(rand.NewPCG(1, 2))
		frames := f.newFrames(rasters...)
		for i := range 24 {
			size := image.Pt([]int{8, 36, 13, 1}[i/6], 1+random.IntN(40))
			packed, data := newHostTensor(tensor.Type(i%3), tensor.Layout(i/3%2), []int{3, 3, 3, 3, 1}[i%5], size, len(frames))
			pack := &tensor.Pack{Tensor: packed, Fit: tensor.Fit(random.IntN(2)), Antialias: size.X > 1 && random.IntN(2) == 0, Fill: [3]float32{0.1, 0.5, 0.9}}
			if packed.Type != tensor.Uint8 {
				pack.Normalization = tensor.ImageNet
			}
			pack.BGR = random.IntN(2) == 0
			outputs := f.run(frames, pack)
			for item, r := range rasters {
				f.expectItem(pack, data, item, r, image.Rectangle{}, 0)
				f.expectRaster(f.download(outputs[item]), r, 0)
			}
		}
	})
}

func TestPack_KeepsNegativeValues(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	packed, data := newHostTensor(tensor.Float32, tensor.NCHW, 3, image.Pt(1, 1), 1)
	color := raster{image.Pt(1, 1), [][3]float64{{0, 64.0 / 255, 1}}}
	f.run(f.newFrames(color), &tensor.Pack{Tensor: packed, Normalization: tensor.ImageNet})
	for c, expected := range []float64{-2.118, -0.915, 2.640} {
		if got := decodeElement(tensor.Float32, data, c); math.Abs(got-expected) > 1e-3 {
			t.Errorf("channel %d is %g, expected %g", c, got, expected)
		}
	}
}

func TestPack_FusesPrecedingEffects(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		frames := f.newFrames(newNoise(20, 11), newNoise(9, 30))
		packed, data := newHostTensor(tensor.Float32, tensor.NCHW, 3, image.Pt(8, 8), len(frames))
		vignette, pack := &stage.Vignette{Strength: 0.8}, &tensor.Pack{Tensor: packed}
		f.run(frames, vignette, pack, &tensor.Discard{})
		expect.Text(f, f.pipeline.Explain(), "pass 1: vignette + pack")
		for i, output := range f.run(frames, vignette) {
			f.expectItem(pack, data, i, f.download(output), image.Rectangle{}, 0.51/255)
		}
	})
}

func TestPack_ToneMapsHDRAsAnSDROutputDoes(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		for _, color := range []pixel.Color{{Encoding: pixel.HLG, Primaries: pixel.BT2020}, {Encoding: pixel.PQ, Primaries: pixel.BT2020}} {
			rasters := []raster{newNoise(20, 11), newNoise(9, 30)}
			frames := f.newFrames(rasters...)
			for _, frame := range frames {
				frame.Color.SetColor(color)
			}
			packed, data := newHostTensor(tensor.Float32, tensor.NCHW, 3, image.Pt(8, 8), len(frames))
			pack := &tensor.Pack{Tensor: packed}
			for i, output := range f.run(frames, pack) {
				f.expectRaster(f.download(output), rasters[i], 0)
				frames[i].Format = gltex.RGBA8
			}
			for i, output := range f.run(frames) {
				f.expectItem(pack, data, i, f.download(output), image.Rectangle{}, 0.51/255)
			}
		}
	})
}

func TestPack_PacksRegionsInOrder(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		rasters := []raster{newNoise(50, 40), newNoise(5, 5), newNoise(30, 60)}
		frames := f.newFrames(rasters...)
		packed, data := newHostTensor(tensor.Float16, tensor.NCHW, 3, image.Pt(12, 35), 5)
		pack := &tensor.Pack{Tensor: packed, Fit: tensor.Letterbox}
		for i, regions := range [][][]image.Rectangle{
			{{image.Rect(3, 4, 9, 30)}, nil, nil},
			{{image.Rect(1, 2, 48, 30), image.Rect(-5, 30, 10, 99), image.Rect(49, 39, 50, 40)}, nil, {image.Rect(0, 0, 30, 60), image.Rect(7, 9, 12, 50)}},
			{nil, nil, nil},
			{nil, {image.Rect(1, 1, 4, 3)}, {image.Rect(2, 2, 28, 9)}},
		} {
			clear(data)
			pack.Regions, pack.Antialias = regions, i == 1
			f.run(frames, pack, &tensor.Discard{})
			item := 0
			for frame, list := range regions {
				for _, region := range list {
					f.expectItem(pack, data, item, rasters[frame], region, 0)
					item++
				}
			}
			if unused := data[item*packed.ItemBytes():]; slices.ContainsFunc(unused, func(b byte) bool { return b != 0 }) {
				f.Errorf("the memory after item %d was written", item)
			}
		}
	})
}

func TestPack_AntialiasesAtTheLimit(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		source := newNoise(2*tensor.MaxReduction, 2*tensor.MaxReduction)
		packed, data := newHostTensor(tensor.Float32, tensor.NCHW, 3, image.Pt(2, 2), 1)
		pack := &tensor.Pack{Tensor: packed, Antialias: true}
		f.run(f.newFrames(source), pack, &tensor.Discard{})
		f.expectItem(pack, data, 0, source, image.Rectangle{}, 0)
	})
}

func TestPack_WritesDeviceMemoryAtAnyAlignment(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	rasters := slices.Repeat([]raster{newNoise(10, 6), newNoise(3, 9)}, 10) // more than one launch has arguments for
	packed, data := newHostTensor(tensor.Float16, tensor.NCHW, 3, image.Pt(4, 4), len(rasters))
	frames, pack, memory := f.newFrames(rasters...), &tensor.Pack{Tensor: packed}, f.allocate(len(data)+2)
	for _, offset := range []int{0, 2} {
		slice := expect.Must(memory.Slice(offset, len(data)))(t)
		packed.Memory = slice.Place()
		f.run(frames, pack, &tensor.Discard{})
		expect.OK(t, slice.Download(f.bridge.Stream(), data))
		for item, r := range rasters {
			f.expectItem(pack, data, item, r, image.Rectangle{}, 0)
		}
	}
}

func TestTransform_MapsLetterboxToImage(t *testing.T) {
	pack := &tensor.Pack{Tensor: &tensor.Tensor{Shape: []int{3, 640, 640}}, Fit: tensor.Letterbox}
	whole := expect.Must(pack.Transform(1920, 1080, image.Rectangle{}))(t)
	if x, y := whole.Apply(100, 150); whole.Destination != image.Rect(0, 140, 640, 500) || x != 300 || y != 30 {
		t.Errorf("%+v maps (100, 150) to (%g, %g), expected (300, 30)", whole, x, y)
	}
	cropped := expect.Must(pack.Transform(1920, 1080, image.Rect(1900, 100, 2000, 140)))(t)
	if x, y := cropped.Apply(480, 640); cropped.Destination != image.Rect(160, 0, 480, 640) || x != 1920 || y != 140 {
		t.Errorf("%+v maps (480, 640) to (%g, %g), expected (1920, 140)", cropped, x, y)
	}
}

func TestStages_RejectInvalidInput(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	frames := f.newFrames(newNoise(200, 4), newNoise(4, 4))
	newImage := func(shape ...int) *tensor.Tensor { return &tensor.Tensor{Shape: shape} }
	withMemory := func(memory cudart.Place) *tensor.Tensor { return &tensor.Tensor{Shape: []int{2, 2}, Memory: memory} }
	shared, closed := newImage(3, 2, 2), f.allocate(32)
	expect.OK(t, closed.Close())
	packRegions := &tensor.Pack{Tensor: shared, Regions: [][]image.Rectangle{{image.Rect(0, 0, 2, 2)}, nil}}
	for message, stages := range map[string][]stage.Stage{
		"the Tensor is nil":           {&tensor.Pack{}},
		"positive dimensions":         {&tensor.Pack{Tensor: newImage(3, 0, 2)}},
		"at most 2147483647 bytes":    {&tensor.Pack{Tensor: newImage(3, 1<<20, 1<<20)}},
		"without the batch":           {&tensor.Pack{Tensor: newImage(1, 3, 2, 2)}},
		"has 8 channels":              {&tensor.Pack{Tensor: newImage(8, 8, 3)}},
		"Tensor.Type (3)":             {&tensor.Pack{Tensor: &tensor.Tensor{Type: tensor.Int32, Shape: []int{2, 2}}}},
		"0 for a Uint8 tensor":        {&tensor.Pack{Tensor: &tensor.Tensor{Type: tensor.Uint8, Shape: []int{2, 2}}, Normalization: tensor.ImageNet}},
		"Std ([-1 0 0])":              {&tensor.Pack{Tensor: shared, Std: [3]float32{-1}}},
		"exceeds the limit of 64":     {&tensor.Pack{Tensor: shared, Antialias: true}},
		"len(Regions) (1)":            {&tensor.Pack{Tensor: shared, Regions: make([][]image.Rectangle, 1)}},
		"Regions[1][0]":               {&tensor.Pack{Tensor: shared, Regions: [][]image.Rectangle{nil, {image.Rect(4, 0, 9, 2)}}}},
		"(16 bytes) is too small":     {&tensor.Pack{Tensor: withMemory(cudart.Host(make([]float32, 4)))}},
		"(0 bytes) is too small":      {&tensor.Pack{Tensor: withMemory(cudart.Host([]float32{}))}},
		"multiple of the element":     {&tensor.Pack{Tensor: withMemory(f.allocate(64).Place().Skip(1))}},
		"no earlier stage writes":     {&tensor.Unpack{Tensor: shared}},
		"the last Pack has Regions":   {packRegions, &tensor.ClassMap{Tensor: shared}},
		"has 1 items, but this":       {packRegions, &tensor.Pack{Tensor: shared}},
		"must be {boxes, columns}":    {&tensor.Boxes{Tensor: newImage(5, 3)}},
		"Callback.Process is nil":     {&tensor.Callback{}},
		"HostCallback.Process is nil": {&tensor.HostCallback{}},
	} {
		expect.Error(t, expect.ErrorOf(f.tryRun(frames, stages...)), cudart.ErrInvalid, message)
	}
	expect.Error(t, expect.ErrorOf(f.tryRun(frames, &tensor.Pack{Tensor: withMemory(closed.Place())})), cudart.ErrClosed, "Tensor.Memory")
}

func TestPack_SpreadsNaNOnlyOverItsFilter(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		const side, reduction = 24, 3
		texels := make([]byte, 4*side*side)
		binary.LittleEndian.PutUint32(texels[4*((side-1-10)*side+4):], math.Float32bits(float32(math.NaN()))) // at (4, 10), the center of element (1, 3)
		texture := expect.Must(f.bridge.NewTexture(side, side, gltex.R32F))(f)
		expect.OK(f, texture.UploadBytes(texels, 0))
		packed, data := newHostTensor(tensor.Float32, tensor.NCHW, 1, image.Pt(side/reduction, side/reduction), 1)
		for _, antialias := range []bool{false, true} {
			f.run([]pipeline.Frame{{Color: texture}}, &tensor.Pack{Tensor: packed, Antialias: antialias}, &tensor.Discard{})
			var invalid []int
			for i := range len(data) / 4 {
				if math.IsNaN(decodeElement(tensor.Float32, data, i)) {
					invalid = append(invalid, i)
				}
			}
			expect.Equal(f, invalid, []int{3*side/reduction + 1})
		}
	})
}
