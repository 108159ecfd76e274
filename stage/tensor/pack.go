package tensor

import (
	"fmt"
	"image"
	"math"

	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
)

// Fit is how an image fills an item of another aspect ratio.
type Fit uint8

// The fits.
const (
	Stretch   Fit = iota // scales each axis separately
	Letterbox            // keeps the aspect ratio, centers the image and pads it
)

// Pack resamples the current image, or regions of it, into a tensor. The current image is unchanged.
// It packs sRGB-encoded color without alpha, clamped between 0 and 1; one channel gets Rec. 601 luma.
// HDR content is tone mapped first.
type Pack struct {
	stage.Base
	// Tensor has 1 or 3 channels of Float32, Float16 or Uint8.
	Tensor *Tensor
	Fit    Fit
	// Antialias widens the bilinear filter by the reduction, as Pillow does and PyTorch with antialias=True.
	// Without it the filter is that of OpenCV's INTER_LINEAR.
	Antialias bool
	Normalization
	// Fill is the color of a letterbox's padding, in the order of the tensor's channels and before normalization.
	Fill [3]float32
	// Regions, if not nil, has a list for each frame of the batch. Each region becomes an item, in order.
	// A region is cropped to the image, which it must overlap.
	Regions [][]image.Rectangle
}

// MaxReduction is the largest factor by which an antialiased [Pack] reduces an axis.
// It keeps a thread below the 65,535 loop iterations that llvmpipe runs.
const MaxReduction = 64

// Transform maps positions in an item to positions in its image. Both count pixels from the top left corner.
type Transform struct {
	// Source is the part of the image that fills the part Destination of the item.
	Source, Destination image.Rectangle
}

// Apply returns the image's position for a position in the item, such as the corner of a box.
func (t Transform) Apply(x, y float64) (imageX, imageY float64) {
	return float64(t.Source.Min.X) + (x-float64(t.Destination.Min.X))*float64(t.Source.Dx())/float64(t.Destination.Dx()),
		float64(t.Source.Min.Y) + (y-float64(t.Destination.Min.Y))*float64(t.Source.Dy())/float64(t.Destination.Dy())
}

// Transform returns the transform of a region of an image of this size. The zero region is the whole image.
func (p *Pack) Transform(width, height int, region image.Rectangle) (Transform, error) {
	shape, err := p.Tensor.describeColorImage()
	if err != nil {
		return Transform{}, err
	}
	if region == (image.Rectangle{}) {
		region = image.Rect(0, 0, width, height)
	}
	return p.fitRegion(shape, width, height, region)
}

func (p *Pack) fitRegion(shape imageShape, width, height int, region image.Rectangle) (Transform, error) {
	t := Transform{region.Intersect(image.Rectangle{Max: image.Pt(width, height)}), image.Rect(0, 0, shape.width, shape.height)}
	if t.Source.Empty() {
		return t, invalidf("the region (%v) must be non-empty and overlap the image (%d×%d)", region, width, height)
	}
	if p.Fit == Letterbox {
		scale := min(float64(shape.width)/float64(t.Source.Dx()), float64(shape.height)/float64(t.Source.Dy()))
		size := image.Pt(max(int(math.Round(scale*float64(t.Source.Dx()))), 1), max(int(math.Round(scale*float64(t.Source.Dy()))), 1))
		t.Destination = image.Rectangle{Max: size}.Add(t.Destination.Max.Sub(size).Div(2))
	}
	if p.Antialias && (t.Source.Dx() > MaxReduction*t.Destination.Dx() || t.Source.Dy() > MaxReduction*t.Destination.Dy()) {
		return t, invalidf("with Antialias, the reduction from %v to %v exceeds the limit of %d; resize the image first", t.Source.Size(), t.Destination.Size(), MaxReduction)
	}
	return t, nil
}

// regionFloats is the length of a region in kernels/cuda/tensor_pack.cu.
const regionFloats = 8

func (t Transform) encode() [regionFloats]float32 {
	s, d := t.Source, t.Destination
	return [...]float32{float32(s.Min.X), float32(s.Min.Y), float32(s.Dx()), float32(s.Dy()), float32(d.Min.X), float32(d.Min.Y), float32(d.Dx()), float32(d.Dy())}
}

// The flags and the tile size of kernels/cuda/tensor_pack.cu.
const (
	flagRegionTable = 1 << iota
	flagInterleaved
	flagGray
	flagBGR
	flagClamp
	flagAligned
	flagLuma

	tileSize = 32
)

// Declare implements [stage.Stage].
func (p *Pack) Declare(g *stage.Graph) { declareStage(g, p) }

func (p *Pack) validate(batchSize int) (imageShape, error) {
	shape, err := p.Tensor.describeColorImage()
	switch {
	case err != nil:
	case p.Tensor.Type > Uint8:
		err = invalidf("Tensor.Type (%d) must be Float32, Float16 or Uint8", p.Tensor.Type)
	case p.Tensor.Type == Uint8 && (p.Mean != [3]float32{} || p.Std != [3]float32{}):
		err = invalidf("Mean (%v) and Std (%v) must be 0 for a Uint8 tensor, which cannot hold normalized values", p.Mean, p.Std)
	case p.Fit > Letterbox:
		err = invalidf("Fit (%d) must be Stretch or Letterbox", p.Fit)
	case p.Regions != nil && len(p.Regions) != batchSize:
		err = invalidf("len(Regions) (%d) must equal the number of frames (%d)", len(p.Regions), batchSize)
	case !isFinite(p.Fill[0] + p.Fill[1] + p.Fill[2]):
		err = invalidf("Fill (%v) must be finite", p.Fill)
	default:
		err = p.Normalization.validate()
	}
	return shape, err
}

func (p *Pack) declare(g *stage.Graph) error {
	shape, err := p.validate(g.BatchSize())
	if err != nil {
		return err
	}
	args := p.makeArgs(shape, g.IsData())
	firstItem, itemCount, totalCount := p.countItems(g.Index(), g.BatchSize())
	args.FirstItem, args.ItemCount = int32(firstItem), int32(itemCount)
	buffer, err := p.Tensor.declare(g, totalCount)
	if err != nil {
		return err
	}
	var storage [5]stage.Resource
	kernel, reads := p.appendSource(g, &args, storage[:2])
	reads[0] = buffer
	if reads[1], err = p.declareRegions(g, shape, &args, buffer); err != nil {
		return err
	}
	const maxTileRows = 65535 // of a grid
	tileRows := (shape.height + tileSize - 1) / tileSize
	if itemCount*tileRows > maxTileRows {
		return invalidf("the frame's region count (%d) exceeds the limit of %d for items of height %d", itemCount, maxTileRows/tileRows, shape.height)
	}
	g.LaunchBatch(kernel, args, stage.Pass{Reads: reads, Width: shape.width, Height: max(itemCount*tileRows, 1) * tileSize})
	p.Tensor.finishWrite(g, buffer)
	return nil
}

// countItems returns the index of a frame's first item, its number of items, and the batch's.
func (p *Pack) countItems(frame, batchSize int) (first, count, total int) {
	if p.Regions == nil {
		return frame, 1, batchSize
	}
	for i, regions := range p.Regions {
		if i == frame {
			first, count = total, len(regions)
		}
		total += len(regions)
	}
	return first, count, total
}

func (p *Pack) makeArgs(shape imageShape, isData bool) builtin.TensorPackArgs {
	args := builtin.TensorPackArgs{Width: int32(shape.width), Height: int32(shape.height), ElementType: int32(p.Tensor.Type)}
	for c := range 3 {
		args.Scale[c], args.Bias[c], args.Fill[c] = 1/p.getStd(c), -p.Mean[c]/p.getStd(c), (p.Fill[c]-p.Mean[c])/p.getStd(c)
	}
	setFlag := func(flag int32, condition bool) {
		if condition {
			args.Flags |= flag
		}
	}
	memory, _, _ := p.Tensor.Memory.DeviceMemory()
	setFlag(flagInterleaved, p.Tensor.Layout == NHWC)
	setFlag(flagGray, shape.channels == 1)
	setFlag(flagLuma, shape.channels == 1 && !isData)
	setFlag(flagBGR, shape.channels == 3 && p.BGR)
	setFlag(flagClamp, !isData)
	setFlag(flagAligned, shape.width%4 == 0 && memory.Pointer()%16 == 0)
	return args
}

// appendSource selects the kernel, and appends the current image to its inputs, or the planes that it is decoded from.
func (p *Pack) appendSource(g *stage.Graph, args *builtin.TensorPackArgs, reads []stage.Resource) (kernels.Typed[builtin.TensorPackArgs], []stage.Resource) {
	plain, antialiased := builtin.TensorPack, builtin.TensorPackAntialiased
	if planes, ok := g.FindPlanes(); ok {
		args.Matrix, args.ChromaScale, args.ChromaOffset, args.ChromaSize = planes.Matrix, planes.ChromaScale, planes.ChromaOffset, planes.ChromaSize
		args.Pitch, args.Step, reads = planes.Pitch, planes.Step, append(reads, planes.Resources[:]...)
		if plain, antialiased = builtin.TensorPackYUV, builtin.TensorPackYUVAntialiased; planes.InBuffers {
			plain, antialiased = builtin.TensorPackYUVLinear, builtin.TensorPackYUVLinearAntialiased
		}
	} else {
		reads = append(reads, g.PeekSDRColor(stage.EncodedStraight))
	}
	if p.Antialias {
		return antialiased, reads
	}
	return plain, reads
}

// declareRegions puts the whole image's region in args, or returns a table of regions. The kernel does not read an unused input.
func (p *Pack) declareRegions(g *stage.Graph, shape imageShape, args *builtin.TensorPackArgs, unused stage.Resource) (stage.Resource, error) {
	width, height := g.Size()
	if p.Regions == nil {
		t, err := p.fitRegion(shape, width, height, image.Rect(0, 0, width, height))
		args.Region = t.encode()
		recordPlacement(g, shape, t.Destination)
		return unused, err
	}
	recordPlacement(g, shape, image.Rectangle{})
	args.Flags |= flagRegionTable
	regions := p.Regions[g.Index()]
	table, values := g.NewValues("regions", p, len(regions)*regionFloats)
	for i, region := range regions {
		t, err := p.fitRegion(shape, width, height, region)
		if err != nil {
			return unused, fmt.Errorf("Pack.Regions[%d][%d]: %w", g.Index(), i, err)
		}
		*(*[regionFloats]float32)(values[i*regionFloats:]) = t.encode()
	}
	return table, nil
}
