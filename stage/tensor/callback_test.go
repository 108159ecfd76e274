package tensor_test

import (
	"errors"
	"image"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/tensor"
)

// reverseItems copies the items of the first input to the first output in reverse order, which needs the whole batch.
func reverseItems(call *tensor.Call) (err error) {
	input, output := call.Inputs[0], call.Outputs[0]
	count := input.Shape[0]
	bytes := input.Buffer.Size() / count
	for i := 0; err == nil && i < count; i++ {
		err = cudart.Copy(call.Stream, output.Buffer.Place().Skip((count-1-i)*bytes), input.Buffer.Place().Skip(i*bytes), cudart.Dim{X: bytes})
	}
	return err
}

func TestCallback_RunsOnceForTheBatch(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	var rasters []raster
	for i := range 16 {
		rasters = append(rasters, newNoise(5+i, 20-i))
	}
	frames, callCount := f.newFrames(rasters...), 0
	input, output := &tensor.Tensor{Shape: []int{3, 4, 8}}, &tensor.Tensor{Shape: []int{3, 4, 8}}
	pack := &tensor.Pack{Tensor: input, Normalization: tensor.ImageNet}
	callback := &tensor.Callback{Inputs: []*tensor.Tensor{input}, Outputs: []*tensor.Tensor{output}, Process: func(call *tensor.Call) error {
		callCount++
		if expected := []int{16, 3, 4, 8}; !slices.Equal(call.Inputs[0].Shape, expected) || !slices.Equal(call.Outputs[0].Shape, expected) {
			t.Errorf("the shapes are %v and %v, expected %v", call.Inputs[0].Shape, call.Outputs[0].Shape, expected)
		}
		return reverseItems(call)
	}}
	for i, result := range f.run(frames, pack, callback, &tensor.Unpack{Tensor: output, Normalization: tensor.ImageNet}) {
		source := rasters[len(rasters)-1-i]
		f.expectRaster(f.download(result), resizeRegion(source, image.Rectangle{Max: source.Point}, image.Pt(8, 4), false), 0.51/255)
	}

	f.run(frames, pack, callback, &tensor.Discard{})
	f.spy.Reset()
	expect.OK(t, f.pipeline.RunBatch(frames, nil))
	if launches, maps := f.spy.Calls("Launch"), f.spy.Calls("Map"); callCount != 3 || launches != 1 || maps != 1 && gltest.Route() == gltex.Direct {
		t.Errorf("%d callbacks in 3 runs, with %d launches and %d maps in the last; expected 1 of each in a run", callCount, launches, maps)
	}
}

func TestCallback_FailureLeavesPipelineUsable(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	failure, input := errors.New("inference failed"), &tensor.Tensor{Shape: []int{2, 2}}
	frames, pack := f.newFrames(newNoise(4, 4), newNoise(3, 3)), &tensor.Pack{Tensor: input}
	callback := &tensor.Callback{Inputs: []*tensor.Tensor{input}, Process: func(*tensor.Call) error { return failure }}
	expect.Error(t, expect.ErrorOf(f.tryRun(frames, pack, callback)), failure, "stage 2 (callback)")
	pack.Regions = make([][]image.Rectangle, len(frames)) // with no items, Process is not called
	f.run(frames, pack, callback)
	expect.OK(t, f.pipeline.SetBackend(pipeline.BackendGL))
	expect.Error(t, expect.ErrorOf(f.tryRun(frames, pack, callback)), pipeline.ErrNeedsCUDA)
}

func TestHostCallback_SeesAndChangesHostMemory(t *testing.T) {
	forEachBackend(t, func(f *fixture) {
		rasters := []raster{newNoise(6, 4), newNoise(6, 4)}
		slices.Reverse(rasters[1].pixels)
		packed, _ := newHostTensor(tensor.Uint8, tensor.NHWC, 3, image.Pt(6, 4), 2)
		pinned := expect.Must(f.bridge.Context().AllocPinned(3 * packed.ItemBytes()))(f)
		packed.Memory = pinned.Place()
		invert := &tensor.HostCallback{Process: func() error {
			for i, value := range pinned.Bytes() {
				pinned.Bytes()[i] = 255 - value
			}
			return nil
		}}
		// The GL stage splits the batch into two scopes.
		identity := &pipeline.GLStage{Draw: func(input, output *gltex.Texture) error {
			texels := make([]byte, 16*6*4)
			return errors.Join(input.DownloadBytes(texels, 0), output.UploadBytes(texels, 0))
		}}
		for i, result := range f.run(f.newFrames(rasters...), &tensor.Pack{Tensor: packed, BGR: true}, identity, invert, &tensor.Unpack{Tensor: packed, BGR: true}) {
			f.expectRaster(f.download(result), newRaster(image.Pt(6, 4), func(x, y, c int) float64 { return 1 - rasters[i].at(x, y)[c] }), 1e-9)
		}
	})
}

// firstFrameOnly declares a batch pass in only one frame.
type firstFrameOnly struct{ stage.Base }

func (s *firstFrameOnly) Declare(g *stage.Graph) {
	if g.Index() == 0 {
		g.CallHost(s)
	}
}

func (*firstFrameOnly) Run(*stage.Call) error { return nil }

func TestBatchPass_MustBeInEveryFrame(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	expect.Error(t, expect.ErrorOf(f.tryRun(f.newFrames(newNoise(2, 2), newNoise(2, 2)), &firstFrameOnly{})), cudart.ErrInvalid, "same sequence of batch passes")
}

func TestPrepare_KeepsBatchPassesCorrect(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	rasters := []raster{newNoise(9, 5), newNoise(4, 7)}
	packed, data := newHostTensor(tensor.Float32, tensor.NCHW, 3, image.Pt(4, 4), len(rasters))
	frames, pack := f.newFrames(rasters...), &tensor.Pack{Tensor: packed}
	expect.OK(t, f.pipeline.SetStages(pack, &tensor.Discard{}))
	expect.OK(t, f.pipeline.Prepare(frames[0]))
	expect.OK(t, f.pipeline.RunBatch(frames, nil))
	for item, r := range rasters {
		f.expectItem(pack, data, item, r, image.Rectangle{}, 0)
	}
}

func TestRunBatch_RecoversFromEachDriverFailure(t *testing.T) {
	f := newFixture(t, pipeline.BackendCUDA)
	source := newNoise(9, 5)
	packed, data := newHostTensor(tensor.Float32, tensor.NCHW, 3, image.Pt(4, 4), 2)
	regions := []image.Rectangle{image.Rect(1, 1, 6, 4)}
	frames, pack := f.newFrames(source, source), &tensor.Pack{Tensor: packed, Regions: [][]image.Rectangle{regions, regions}}
	for _, method := range []string{"LoadModule", "Alloc", "Copy", "Launch"} {
		p := expect.Must(pipeline.New(f.bridge, pack, &tensor.Discard{}))(t)
		expect.OK(t, p.SetBackend(pipeline.BackendCUDA))
		if method == "LoadModule" { // the kernel for one frame then exists, and the batch's fails
			expect.OK(t, p.SetStages(&tensor.Pack{Tensor: packed}, &tensor.Discard{}))
			expect.OK(t, p.RunBatch(frames[:1], nil))
			expect.OK(t, p.SetStages(pack, &tensor.Discard{}))
			pack.Regions = nil
		}
		f.spy.FailMethod(method, driver.OutOfMemory)
		if err := p.RunBatch(frames, nil); f.spy.Failed() != method {
			t.Errorf("the batch made no call of %s, and returned %v", method, err)
		}
		f.spy.Reset()
		clear(data)
		pack.Regions = [][]image.Rectangle{regions, regions}
		expect.OK(t, p.RunBatch(frames, nil))
		f.expectItem(pack, data, 1, source, regions[0], 0)
		expect.OK(t, p.Close())
	}
}
