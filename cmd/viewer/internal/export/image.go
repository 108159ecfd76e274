package export

import (
	"context"
	"slices"

	"github.com/glcuda/glcuda/cmd/viewer/internal/atomicfile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// writeImages writes every frame if the path is a sequence pattern, and otherwise the last frame.
func (c *conversion) writeImages(ctx context.Context, format imagefile.Format) error {
	source := c.newSourceTemplate()
	tags, isSameSpace := c.selectColorTags(format, source)
	losses := c.listImageLosses(format)
	if c.mayClipGamut(format, tags) {
		losses = append(losses, gamutLoss)
	}
	overwriteLosses := slices.Clone(losses)
	if c.Input.Video != nil { // other frames are no loss worth reporting when an image is requested, unless it replaces them
		overwriteLosses = append(overwriteLosses, "other frames")
	}
	return c.render(func(base *renderer) error {
		r, err := base.newImageRenderer(format, source, tags, isSameSpace)
		if err != nil {
			return err
		}
		writeFile := func(path string, run func() error) error {
			if err := c.checkOverwrite(path, overwriteLosses); err != nil {
				return err
			}
			return c.output.replace(ctx, path, func(file *atomicfile.File) error {
				if err := run(); err != nil {
					return err
				}
				return r.encode(file)
			})
		}
		if isSequence(c.Path) {
			err = r.forEachFrame(ctx, defaultFrameCount, func() error { return writeFile(formatFramePath(c.Path, r.index+1), r.runFrame) })
		} else {
			err = writeFile(c.Path, func() error { return r.forEachFrame(ctx, c.Chain.ConvergenceFrameCount(r.Size), r.runFrame) })
		}
		if err == nil {
			losses, err = r.removeAvoidedLosses(losses)
			c.reportLosses(losses)
		}
		return err
	})
}

// listImageLosses names what format cannot hold of an input image or animation.
// An image of a video is a frame extraction, so the video's other streams are not listed.
func (c *conversion) listImageLosses(format imagefile.Format) []string {
	if c.Input.Image != nil {
		return slices.Clip(format.Losses(c.Input.Image))
	}
	if c.Input.Video == nil {
		return nil
	}
	var losses []string
	info := c.Input.Video.Info
	if info.Format.Alpha && !format.HoldsAlpha() {
		losses = append(losses, "alpha")
	}
	if info.IsAnimation() {
		if losses = append(losses, info.StillLosses()...); c.Frames == 0 && !isSequence(c.Path) {
			losses = append(losses, "animation frames")
		}
	}
	return losses
}

// imageRenderer renders frames in an image format's layout.
type imageRenderer struct {
	*renderer
	format imagefile.Format
	fields []*gltex.Texture // the result for each of info.Fields()
	result *imagefile.Image
	second []byte // the second field's pixels
}

// newImageRenderer prepares a result with tags. source is from newSourceTemplate, and isSameSpace from selectColorTags.
func (r *renderer) newImageRenderer(format imagefile.Format, source *imagefile.Image, tags imagefile.ColorTags, isSameSpace bool) (*imageRenderer, error) {
	info, err := r.describeResult()
	if err != nil {
		return nil, err
	}
	var conversion colorspace.Conversion
	if !isSameSpace || r.hasEffects() {
		conversion = r.info.Space.ConvertTo(tags.Space)
	}
	depth, alpha := format.Layout(source)
	if tags.Space.Color.IsHDR() && !isSameSpace {
		depth = imagefile.Uint16
	}
	result := imagefile.New(info.Width, info.Height, depth)
	if r.Input.Image == nil {
		result.Resolution = imagefile.ResolutionForPixelAspect(info.PixelAspect.Num, info.PixelAspect.Den)
	} else {
		result.Metadata = source.MetadataForSize(info.Width, info.Height)
	}
	result.ColorTags, result.Alpha, conversion.Output.Alpha = tags, alpha, alpha
	images := &imageRenderer{renderer: r, format: format, result: result}
	for range info.Fields() {
		texture, err := input.NewTexture(r.bridge, info.Width, info.Height, depth, conversion.Output)
		if err != nil {
			return nil, err
		}
		images.fields = append(images.fields, texture) // closed with the bridge
	}
	return images, r.setConversion(conversion)
}

// newSourceTemplate returns the input image, or else an image without pixels that has the input's depth, alpha and color tags.
func (c *conversion) newSourceTemplate() *imagefile.Image {
	switch {
	case c.Input.Image != nil:
		return c.Input.Image
	case c.Input.Video == nil:
		return &imagefile.Image{Depth: imagefile.Float32}
	}
	info := c.Input.Video.Info
	template := &imagefile.Image{Depth: imagefile.Uint8, ColorTags: info.ColorTags()}
	if info.Format.Bits > 8 {
		template.Depth = imagefile.Uint16
	}
	if info.Format.Alpha {
		template.Alpha = pixel.Straight
	}
	return template
}

func (r *imageRenderer) runFrame() error {
	for index, texture := range r.fields {
		if err := r.runField(index, texture); err != nil {
			return err
		}
	}
	return nil
}

// encode writes the last result of runFrame, with the rows of two fields interleaved.
func (r *imageRenderer) encode(file *atomicfile.File) error {
	pixels := r.result.Pixels
	if err := r.fields[0].DownloadBytes(pixels, 0); err != nil {
		return err
	}
	if len(r.fields) == 2 {
		r.second = slices.Grow(r.second[:0], len(pixels))[:len(pixels)]
		if err := r.fields[1].DownloadBytes(r.second, 0); err != nil {
			return err
		}
		rowBytes, row := len(pixels)/r.result.Height, r.result.Height-1 // rows are stored bottom first
		if r.info.Fields()[1] == yuv.BottomField {
			row--
		}
		for ; row >= 0; row -= 2 {
			copy(pixels[row*rowBytes:][:rowBytes], r.second[row*rowBytes:])
		}
	}
	return r.format.Encode(file, r.result)
}
