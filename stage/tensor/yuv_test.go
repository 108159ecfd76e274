package tensor_test

import (
	"image"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage/tensor"
)

func (f *fixture) newVideoNoise(layout yuv.Image, onDevice bool) yuv.Image {
	layout.Matrix, layout.Range = yuv.BT709, yuv.Limited
	data := make([]byte, layout.Bytes())
	_, _ = rand.NewChaCha8([32]byte{byte(layout.Width)}).Read(data)
	if !onDevice {
		return layout.Packed(cudart.Host(data))
	}
	buffer := f.allocate(len(data))
	expect.OK(f, buffer.Upload(f.bridge.Stream(), data))
	return layout.Packed(buffer.Place())
}

// Package yuv's tests hold the decoded image to its definition.
func testPackFromYUV(f *fixture, onDevice bool) {
	source := &yuv.Source{}
	for _, layout := range []yuv.Image{
		{Width: 61, Height: 35, Format: yuv.NV12}, {Width: 6, Height: 4, Format: yuv.NV21, Siting: yuv.Center},
		{Width: 50, Height: 70, Format: yuv.I420, Siting: yuv.TopLeft}, {Width: 31, Height: 9, Format: yuv.UYVY}, {Width: 30, Height: 9, Format: yuv.YUY2},
		{Width: 20, Height: 22, Format: yuv.P010}, {Width: 27, Height: 14, Format: yuv.Format{Sampling: yuv.Gray, Bits: 8}},
	} {
		source.Images = append(source.Images, f.newVideoNoise(layout, onDevice))
	}
	if onDevice { // a field takes the path through the decoded image
		source.Images = append(source.Images, f.newVideoNoise(yuv.Image{Width: 12, Height: 12, Format: yuv.NV12, Field: yuv.TopField}, true))
	}
	frames := make([]pipeline.Frame, len(source.Images))
	for i := range frames {
		frames[i] = pipeline.Frame{Format: gltex.RGBA32F, Encoding: pixel.SRGB}
	}
	expect.OK(f, f.pipeline.SetBackend(pipeline.BackendCUDA)) // llvmpipe rounds filtered chroma to 8 bits
	var decoded []raster
	for _, texture := range f.run(frames, source) {
		decoded = append(decoded, f.download(texture))
	}
	expect.OK(f, f.pipeline.SetBackend(f.backend))
	packed, data := newHostTensor(tensor.Float32, tensor.NCHW, 3, image.Pt(8, 9), len(frames))
	region := image.Rect(3, 1, 45, 40)
	for _, pack := range []*tensor.Pack{{Tensor: packed, Fit: tensor.Letterbox}, {Tensor: packed, Antialias: true}} {
		for _, regions := range [][]image.Rectangle{nil, {region}} {
			for i := 0; regions != nil && i < len(frames); i++ {
				pack.Regions = append(pack.Regions, regions)
			}
			f.run(frames, source, pack, &tensor.Discard{})
			for i := range frames {
				var packedRegion image.Rectangle
				if regions != nil {
					packedRegion = region
				}
				// The texture unit's filter, which decodes chroma, rounds to 16 bits.
				f.expectItem(pack, data, i, decoded[i], packedRegion, 1e-4)
			}
		}
	}
	if plan := f.pipeline.Explain(); strings.Contains(plan, "yuv_decode") || onDevice && strings.Contains(plan, "upload") {
		f.Errorf("NV12 is decoded or copied before it is packed:\n%s", plan)
	}
}

func TestPack_ResamplesYUVInHostMemory(t *testing.T) {
	forEachBackend(t, func(f *fixture) { testPackFromYUV(f, false) })
}

func TestPack_ResamplesYUVInDeviceMemory(t *testing.T) {
	testPackFromYUV(newFixture(t, pipeline.BackendCUDA), true)
}

func TestBatch_OfNV12IsOneLaunchAndAllocatesNothing(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	source, input := &yuv.Source{}, &tensor.Tensor{Type: tensor.Float16, Shape: []int{3, 4, 4}}
	pack := &tensor.Pack{Tensor: input}
	for i := range 16 {
		source.Images = append(source.Images, f.newVideoNoise(yuv.Image{Width: 4 + i, Height: 4, Format: yuv.NV12}, true))
		pack.Regions = append(pack.Regions, []image.Rectangle{image.Rect(0, 0, 2, 2)})
	}
	callback := &tensor.Callback{Inputs: []*tensor.Tensor{input}, Process: func(*tensor.Call) error { return nil }}
	e := expect.Must(engine.New(f.bridge.Context(), source, pack, callback, &tensor.Discard{}))(t)
	defer e.Close()
	frames := make([]engine.Frame, len(source.Images))
	runBatch := func() {
		pack.Regions[0][0].Max.X ^= 1
		expect.OK(t, e.RunBatch(f.bridge.Stream(), frames, nil))
	}
	runBatch()
	f.spy.Reset()
	if runBatch(); f.spy.Calls("Launch") != 1 || f.spy.Calls("Copy") != 1 {
		t.Errorf("%d launches and %d copies, expected one launch and the copy of the changed regions", f.spy.Calls("Launch"), f.spy.Calls("Copy"))
	}
	if count := testing.AllocsPerRun(10, runBatch); count != 0 {
		t.Errorf("a batch makes %g allocations", count)
	}
}
