package main

import (
	"fmt"
	"image"
	"math"
	"os"
	"strings"
	"time"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage/tensor"
)

// tensorCase packs frames, or crops of one frame, into a normalized NCHW float16 tensor. tensor_torch.py has the same cases.
type tensorCase struct {
	name, nppOperation string
	from               size
	frameCount, side   int
	cropCount          int
	nv12, antialias    bool
}

func tensorCases() (cases []benchmark) {
	for _, c := range []tensorCase{
		{"rgba8", "rgba8", fullHD, 8, 640, 0, false, false},
		{"rgba8-antialiased", "rgba8-antialiased", fullHD, 8, 640, 0, false, true},
		{"nv12", "nv12", fullHD, 8, 640, 0, true, false},
		{"nv12-antialiased", "nv12-antialiased", fullHD, 8, 640, 0, true, true},
		{"crops", "rgba8", fourK, 1, 224, 100, false, false},
	} {
		cases = append(cases, benchmark{name: c.name, run: c.run})
	}
	return cases
}

// listCrops returns rectangles with sides from 64 to 511 pixels at full size. They differ for each seed.
func (r *rig) listCrops(count, seed int) (crops []image.Rectangle) {
	for i := seed; i < seed+count; i++ {
		corner, extent := image.Pt(i*331%3328, i*197%1648), image.Pt(64+i*53%448, 64+i*89%448)
		crops = append(crops, image.Rectangle{Max: extent.Div(r.shrink)}.Add(corner.Div(r.shrink)))
	}
	return crops
}

// tensorRun is the memory of one case. Its arrays have an element for each step of the rotation.
type tensorRun struct {
	*rig
	tensorCase
	pack      *tensor.Pack
	itemCount int
	frameSize size
	// linear has the frames one after another: NV12 for both sides, or RGBA for the peer.
	linear, outputs [rotation]cudart.Buffer
	regions         [rotation][][]image.Rectangle
}

func (c tensorCase) run(r *rig) result {
	side := ceilDiv(c.side, r.shrink)
	t := &tensorRun{rig: r, tensorCase: c, itemCount: max(c.frameCount, c.cropCount), frameSize: r.scaled(c.from)}
	t.pack = &tensor.Pack{
		Tensor: &tensor.Tensor{Type: tensor.Float16, Shape: []int{3, side, side}},
		Fit:    tensor.Letterbox, Antialias: c.antialias, Normalization: tensor.ImageNet,
	}
	textures := r.textures("input", c.from, gltex.RGBA8, rotation*c.frameCount)
	for i := range rotation {
		var pixels []byte
		for _, texture := range textures[i*c.frameCount:][:c.frameCount] {
			pixels = t.appendFrame(pixels, download(texture))
		}
		t.linear[i], t.outputs[i] = t.upload(cudart.Host(pixels)), t.allocate(t.itemCount*t.pack.Tensor.ItemBytes())
		if c.cropCount > 0 {
			t.pack.Fit, t.regions[i] = tensor.Stretch, [][]image.Rectangle{r.listCrops(c.cropCount, i)}
		}
	}
	measured := result{ours: t.timeOurs(textures), peer: readTorchTime(c.name)}
	if r.npp != nil {
		if us := t.timeNPP(); measured.peer == 0 || us < measured.peer {
			measured.peer = us
		}
	}
	return measured
}

func (t *tensorRun) allocate(bytes int) cudart.Buffer {
	return closeAfterCase(t.rig, must(t.ctx.Alloc(bytes)))
}

func (t *tensorRun) upload(data cudart.Place) cudart.Buffer {
	buffer := t.allocate(data.Size())
	check(cudart.Copy(t.stream, buffer.Place(), data, cudart.Dim{}))
	return buffer
}

// appendFrame appends a texture's texels with the top row first, or NV12 noise within the RGB cube.
func (t *tensorRun) appendFrame(pixels, texels []byte) []byte {
	if t.nv12 {
		for _, noise := range texels[:t.describeNV12().Bytes()] {
			pixels = append(pixels, 104+noise%48)
		}
		return pixels
	}
	for end, rowBytes := len(texels), 4*t.frameSize.width; end > 0; end -= rowBytes {
		pixels = append(pixels, texels[end-rowBytes:end]...)
	}
	return pixels
}

func (t *tensorRun) describeNV12() yuv.Image {
	return yuv.Image{Width: t.frameSize.width, Height: t.frameSize.height, Format: yuv.NV12, Matrix: yuv.BT709, Range: yuv.Limited}
}

func (t *tensorRun) timeOurs(textures []*gltex.Texture) (us float64) {
	source, layout := &yuv.Source{Disabled: !t.nv12}, t.describeNV12()
	e := t.engine(source, t.pack, &tensor.Discard{})
	t.mapped(textures, nil, func() {
		frames, images := make([]engine.Frame, len(textures)), make([]yuv.Image, len(textures))
		for i, texture := range textures {
			if images[i] = layout.Packed(t.linear[i/t.frameCount].Place().Skip(i % t.frameCount * layout.Bytes())); !t.nv12 {
				frames[i].Color = imageOf(texture)
			}
		}
		us = t.timeQueued("ours", func(step int) {
			i := step % rotation
			source.Images, t.pack.Regions, t.pack.Tensor.Memory = images[i*t.frameCount:][:t.frameCount], t.regions[i], t.outputs[i].Place()
			check(e.RunBatch(t.stream, frames[i*t.frameCount:][:t.frameCount], nil))
		})
	})
	return us
}

// timeQueued returns the GPU's time for a step, as a CUDA graph shows PyTorch's: a long fill lets the CPU queue all steps first.
// It logs the sustained time too, which the CPU may limit.
func (t *tensorRun) timeQueued(name string, step func(i int)) float64 {
	const fillCount, stepCount, sampleCount = 16, 5 * rotation, 9
	sustained := t.streamTime(step)
	if t.shrink > 1 {
		return sustained
	}
	filled := t.allocate(1 << 30)
	start, end := closeAfterCase(t.rig, must(t.ctx.NewTimedEvent())), closeAfterCase(t.rig, must(t.ctx.NewTimedEvent()))
	times := make([]time.Duration, sampleCount)
	for sample := range times {
		for range fillCount {
			check(filled.Fill(t.stream, 0))
		}
		check(start.Record(t.stream))
		for i := range stepCount {
			step(i)
		}
		check(end.Record(t.stream))
		check(t.stream.Synchronize())
		times[sample] = must(end.Since(start))
	}
	us := median(times) / stepCount
	t.notef("%s: %.1f µs of GPU time, %.1f µs sustained", name, us, sustained)
	return us
}

// timeNPP leaves out what NPP needs only once: filling the padding, and uploading the descriptors.
func (t *tensorRun) timeNPP() (us float64) {
	side, width, height := t.pack.Tensor.Shape[1], t.frameSize.width, t.frameSize.height
	scratch, rgb := t.allocate(20*side*side*t.itemCount), t.allocate(3*width*height*t.frameCount)
	output := t.allocate(t.outputs[0].Size())
	check(scratch.Fill(t.stream, 0))
	var jobs [rotation]nppJob
	for i := range jobs {
		source, channels := t.linear[i], 4
		if t.nv12 {
			source, channels = rgb, 3
		}
		jobs[i] = nppJob{
			source: t.linear[i].Pointer(), target: t.outputs[i].Pointer(), scratch: scratch.Pointer(), floats: rgb.Pointer(), stream: uint64(t.stream.Handle()),
			integers: t.upload(cudart.Host(t.describeBatch(source.Pointer(), scratch.Pointer(), channels, t.regions[i]))).Pointer(),
			width:    int32(width), height: int32(height), targetWidth: int32(side), targetHeight: int32(side), radius: int32(t.itemCount),
		}
		for c, mean := range t.pack.Mean {
			jobs[i].values[2*c], jobs[i].values[2*c+1] = -mean/t.pack.Std[c], (1-mean)/t.pack.Std[c]
		}
	}
	jobs[0].target = output.Pointer()
	way := must(t.npp())[t.nppOperation][0]
	check(t.ctx.Do(func() error {
		us = t.timeQueued("NPP "+way.name, func(i int) { check(way.run(&jobs[i%rotation])) })
		return nil
	}))
	t.compareMeans(t.outputs[0], output)
	return us
}

// describeBatch returns the NppiImageDescriptor of each source, then of each destination, then each NppiResizeBatchROI_Advanced.
func (t *tensorRun) describeBatch(source, destination uint64, channels int, regions [][]image.Rectangle) []int32 {
	side, width, height := t.pack.Tensor.Shape[1], t.frameSize.width, t.frameSize.height
	describe := func(base uint64, index, width, height int) []int32 {
		pointer := base + uint64(index*width*height*channels)
		return []int32{int32(pointer), int32(pointer >> 32), int32(width * channels), int32(width), int32(height), 0}
	}
	var sources, destinations, rectangles []int32
	for item := range t.itemCount {
		var region image.Rectangle
		if regions != nil {
			region = regions[0][item]
		}
		sources, destinations = append(sources, describe(source, item%t.frameCount, width, height)...), append(destinations, describe(destination, item, side, side)...)
		transform := must(t.pack.Transform(width, height, region))
		for _, r := range []image.Rectangle{transform.Source, transform.Destination} {
			rectangles = append(rectangles, int32(r.Min.X), int32(r.Min.Y), int32(r.Dx()), int32(r.Dy()))
		}
	}
	return append(append(sources, destinations...), rectangles...)
}

// compareMeans checks the mean of each plane. Single elements of noise differ, since NPP has other filters and chroma positions.
func (t *tensorRun) compareMeans(ours, peer cudart.Buffer) {
	const tolerance = 0.05 // 3 codes
	halves := [2][]uint16{make([]uint16, ours.Size()/2), make([]uint16, ours.Size()/2)}
	for i, buffer := range []cudart.Buffer{ours, peer} {
		check(cudart.Copy(t.stream, cudart.Host(halves[i]), buffer.Place(), cudart.Dim{}))
	}
	area := len(halves[0]) / (3 * t.itemCount)
	var worstMean, distance float64
	for start := 0; start < len(halves[0]); start += area {
		var sum float64
		for i := start; i < start+area; i++ {
			difference := float64(float16.Frombits(halves[0][i]).Float32() - float16.Frombits(halves[1][i]).Float32())
			sum, distance = sum+difference, distance+math.Abs(difference)
		}
		worstMean = max(worstMean, math.Abs(sum)/float64(area))
	}
	t.notef("NPP's elements differ by %.4f on average, and the means of its planes by at most %.4f", distance/float64(len(halves[0])), worstMean)
	if !(worstMean <= tolerance) {
		t.disagreement = fmt.Errorf("the mean of one of NPP's planes differs by %.3f", worstMean)
	}
}

// readTorchTime returns a case's time from the output of tensor_torch.py, in the file that GLCUDA_TORCH_TIMES names, or 0 without one.
func readTorchTime(name string) (us float64) {
	path := os.Getenv("GLCUDA_TORCH_TIMES")
	if path == "" {
		return 0
	}
	for line := range strings.Lines(string(must(os.ReadFile(path)))) {
		if _, err := fmt.Sscanf(line, name+"\t%g", &us); err == nil {
			return us
		}
	}
	panic(fmt.Errorf("%s has no time for the case %s", path, name))
}
