// Package yuv provides the source and sink stages for video frames: NV12, P010, planar and packed YUV,
// in host or device memory, converted on the GPU. It uses no GL.
package yuv

import (
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/stage"
)

// Source starts a chain with a frame of video, so Frame.Color and Frame.Width are not needed.
// Codes above white or outside the RGB cube are not clamped.
type Source struct {
	stage.Base
	// Image may change between frames. A Go slice may be reused when Run returns;
	// pinned and device memory when the stream has completed the frame.
	Image Image
	// Images, if not nil, replaces Image with one for each frame of a batch. Their sizes and formats may differ.
	Images []Image
}

// Declare implements [stage.Stage].
func (s *Source) Declare(g *stage.Graph) {
	if g.Redirect(s) {
		return
	}
	image := selectImage(g, &s.Image, s.Images)
	if image == nil {
		return
	}
	planes, count := image.uploadPlanes(g)
	planar := image.toPlanar()

	// The kernel reads Y, U, V and alpha; an absent plane is replaced by the last one before it.
	lastColor := planar.Format.colorPlaneCount() - 1
	inputs := [maxPlaneCount]stage.Resource{planes[0], planes[min(1, lastColor)], planes[lastColor], planes[count-1]}
	color := image.resolveColor(pixel.Ignored)
	var format cudart.Format
	if image.Format.Bits > 8 || color.IsHDR() {
		format = cudart.RGBA32F
	}
	rgb := g.NewImage(image.Width, image.Height, format)
	args := planar.decodeArgs()
	decode := builtin.YUVDecode
	if args.Interleaved != 0 && args.IsField == 0 && !image.Format.Alpha {
		decode = builtin.YUVDecodeBiplanar
	}
	g.Launch(decode, args, stage.Pass{Reads: inputs[:], Writes: []stage.Resource{rgb}})
	g.SetSource(rgb, color)
	g.SetOrigin(image, planes)
	if image.Field == Progressive && color == (pixel.Color{Encoding: pixel.SRGB, Alpha: color.Alpha}) {
		image.offerPlanes(g, s, [3]stage.Resource(inputs[:]), &args)
	}
}

func (i *Image) decodeArgs() builtin.YUVDecodeArgs {
	args := builtin.YUVDecodeArgs{Matrix: i.decodeMatrix()}
	for axis, step := range i.Format.chromaStep() {
		args.Scale[axis], args.Offset[axis] = 1/float32(step), 0.5-i.chromaOrigin(axis)/float32(step)
	}
	if firstRow, _ := i.Field.rows(); i.Field != Progressive { // frame row y is field row (y - firstRow) / 2
		args.IsField, args.FieldOffset = 1, 0.5-float32(firstRow)/2
		args.Scale[1] /= 2
		args.Offset[1] -= float32(firstRow) * args.Scale[1]
	}
	if i.Format.colorPlaneCount() < 3 {
		args.Interleaved = 1
	}
	if i.Format.Alpha {
		args.AlphaScale = float32(1 / (i.Format.maxCode() * i.Format.texelPerCode()))
	}
	return args
}
