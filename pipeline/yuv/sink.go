package yuv

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/stage"
)

// Sink ends a chain with a frame of video, so Run returns no image. Colors outside the RGB cube are kept as far as
// the codes reach. Without Format.Alpha, the image is composited over black.
type Sink struct {
	stage.Base
	// Image must have the current image's size, and may change between frames. A Go slice is filled when Run returns;
	// pinned and device memory when the stream has completed the frame. Padding is not written.
	Image Image
	// Images, if not nil, replaces Image with one for each frame of a batch. Their sizes and formats may differ.
	Images []Image
}

// Declare implements [stage.Stage].
func (s *Sink) Declare(g *stage.Graph) {
	if g.Redirect(s) {
		return
	}
	image := selectImage(g, &s.Image, s.Images)
	if image == nil {
		return
	}
	if g.Index() > 0 && s.Images == nil {
		g.Fail(fmt.Errorf("frame %d of the batch would overwrite Sink.Image; set Sink.Images: %w", g.Index(), cudart.ErrInvalid))
	}
	chromaFormat := cudart.RG16
	if image.Format.Alpha {
		chromaFormat = cudart.RGBA16
	}
	origin, stored := g.FindOrigin()
	rgb := g.Deliver(image.resolveColor(pixel.PremultipliedEncoded), image.Format.Bits)
	if rgb.Width != image.Width || rgb.Height != image.Height {
		g.Fail(fmt.Errorf("Sink.Image is %d×%d, but the current image is %d×%d: %w", image.Width, image.Height, rgb.Width, rgb.Height, cudart.ErrInvalid))
		return
	}
	planar := image.toPlanar()
	if source, ok := origin.(*Image); ok && image.needsCopyOf(source) {
		image.downloadPlanes(g, stored[:planar.Format.planeCount()])
		return
	}
	planes, count := planar.declarePlanes(g)
	chroma := g.NewImage(planes[0].Width, planes[0].Height, chromaFormat)
	g.Launch(builtin.YUVEncode, image.encodeArgs(), stage.Pass{Reads: []stage.Resource{rgb}, Writes: []stage.Resource{planes[0], chroma}})
	for index := 1; index < count; index++ {
		g.Launch(builtin.YUVSubsample, planar.subsampleArgs(index), stage.Pass{Reads: []stage.Resource{chroma}, Writes: planes[index : index+1]})
	}
	image.downloadPlanes(g, planes[:count])
}

// needsCopyOf reports whether the image holds the same samples as source, whose subsampled chroma a conversion would soften.
func (i *Image) needsCopyOf(source *Image) bool {
	return i.Format.chromaStep() != [2]int{1, 1} && i.Format == source.Format && i.Matrix == source.Matrix && i.Range == source.Range &&
		i.Siting == source.Siting && i.Field == source.Field && i.resolveColor(pixel.Ignored) == source.resolveColor(pixel.Ignored)
}

func (i *Image) encodeArgs() builtin.YUVEncodeArgs {
	firstRow, rowStep := i.Field.rows()
	maxCode := float32(i.Format.maxCode())
	return builtin.YUVEncodeArgs{
		Matrix: i.encodeMatrix(), MaxCode: maxCode, Unit: float32(i.Format.texelPerCode()), Margin: 0.5 / maxCode,
		FirstRow: int32(firstRow), RowStep: int32(rowStep),
	}
}

// subsampleArgs returns the arguments for a chroma or alpha plane. A chroma sample between two luma samples
// interpolates them, and one on a luma sample has the weights 1, 2, 1.
func (i *Image) subsampleArgs(index int) builtin.YUVSubsampleArgs {
	const alphaChannel = 2
	args := builtin.YUVSubsampleArgs{
		Step: [2]float32{1, 1}, Origin: [2]float32{0.5, 0.5}, Channel: alphaChannel,
		MaxCode: float32(i.Format.maxCode()), Unit: float32(i.Format.texelPerCode()),
	}
	if i.Format.isChromaPlane(index) {
		args.Channel = int32(index - 1)
		for axis, step := range i.Format.chromaStep() {
			args.Step[axis], args.Origin[axis] = float32(step), 0.5+i.chromaOrigin(axis)
			args.Spread[axis] = float32(step-1)/2 - i.chromaOrigin(axis)
		}
	}
	return args
}
