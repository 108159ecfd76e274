package stage

import (
	"bufio"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"io"

	"github.com/kovidgoyal/imaging/exif"
	"github.com/kovidgoyal/imaging/prism/meta"
	"github.com/kovidgoyal/imaging/prism/meta/icc"
	"github.com/kovidgoyal/imaging/prism/meta/jpegmeta"
	"github.com/kovidgoyal/imaging/prism/meta/pngmeta"

	"github.com/glcuda/glcuda/internal/imageconv"
)

var metadataReaders = map[string]func(io.Reader) (*meta.Data, error){"png": pngmeta.ExtractMetadata, "jpeg": jpegmeta.ExtractMetadata}

// decodeImage returns a file's upright image, converted to sRGB unless it is data. It checks the size before it decodes the pixels.
func decodeImage(file io.ReaderAt, isData bool) (_ image.Image, err error) {
	open := func() io.Reader { return bufio.NewReader(io.NewSectionReader(file, 0, 1<<62)) }
	config, format, err := image.DecodeConfig(open())
	if err != nil || metadataReaders[format] == nil {
		return nil, invalidf("expected a PNG or JPEG file")
	}
	if err := checkStaticSize(image.Pt(config.Width, config.Height)); err != nil {
		return nil, err
	}
	decoded, _, err := image.Decode(open())
	if err != nil {
		return nil, invalidf("decoding the pixels: %w", err)
	}
	defer func() {
		if cause := recover(); cause != nil { // of the ICC library, on a malformed profile
			err = fmt.Errorf("%v", cause)
		}
		if err != nil {
			err = invalidf("reading the orientation and the color profile: %w", err)
		}
	}()
	metadata, err := metadataReaders[format](open())
	if err != nil {
		return nil, err
	}
	if !isData && !metadata.IsSRGB() {
		if decoded, err = convertToSRGB(decoded, metadata); err != nil {
			return nil, err
		}
	}
	return orientImage(decoded, readOrientation(metadata)), nil
}

// newImageLike returns a blank image with the precision of source.
func newImageLike(source image.Image, size image.Point) draw.Image {
	if imageconv.IsHighDepth(source) {
		return image.NewNRGBA64(image.Rectangle{Max: size})
	}
	return image.NewNRGBA(image.Rectangle{Max: size})
}

// getStraightColor keeps the color of a transparent pixel, which color.NRGBA64Model drops.
func getStraightColor(c color.Color) color.NRGBA64 {
	if c, ok := c.(color.NRGBA); ok {
		return color.NRGBA64{R: uint16(c.R) * 257, G: uint16(c.G) * 257, B: uint16(c.B) * 257, A: uint16(c.A) * 257}
	}
	return color.NRGBA64Model.Convert(c).(color.NRGBA64)
}

// convertToSRGB clips colors outside the sRGB gamut. cICP takes precedence over a profile, as PNG specifies.
func convertToSRGB(source image.Image, metadata *meta.Data) (image.Image, error) {
	var transform *icc.Pipeline
	if metadata.CICP.IsSet {
		transform = metadata.CICP.PipelineToSRGB()
	}
	if transform == nil {
		profile, err := metadata.ICCProfile()
		if err != nil {
			return nil, err
		}
		channelCount := len(profile.Header.DataColorSpace.BlackPoint())
		if transform, err = profile.CreateTransformerToSRGB(icc.PerceptualRenderingIntent, true, channelCount, true, false, true); err != nil {
			return nil, err
		}
	}
	result, in, out := image.NewNRGBA64(source.Bounds()), make([]float64, 4), make([]float64, 4)
	quantize := func(v float64) uint16 { return uint16(min(max(v, 0), 1)*0xffff + 0.5) }
	for y := range result.Rect.Dy() {
		for x := range result.Rect.Dx() {
			stored := source.At(x, y)
			c := getStraightColor(stored)
			in[0], in[1], in[2] = float64(c.R)/0xffff, float64(c.G)/0xffff, float64(c.B)/0xffff
			if ink, ok := stored.(color.CMYK); ok {
				in[0], in[1], in[2], in[3] = float64(ink.C)/0xff, float64(ink.M)/0xff, float64(ink.Y)/0xff, float64(ink.K)/0xff
			}
			transform.TransformGeneral(out, in)
			result.SetNRGBA64(x, y, color.NRGBA64{R: quantize(out[0]), G: quantize(out[1]), B: quantize(out[2]), A: c.A})
		}
	}
	return result, nil
}

// readOrientation returns EXIF's orientation, or 0 if the file has no readable one.
func readOrientation(metadata *meta.Data) (orientation int) {
	if tags, _ := metadata.Exif(); tags != nil {
		if tag, err := tags.Get(exif.Orientation); err == nil {
			orientation, _ = tag.Int(0)
		}
	}
	return orientation
}

func orientImage(source image.Image, orientation int) image.Image {
	if orientation < 2 || orientation > 8 {
		return source
	}
	size, transposes := source.Bounds().Size(), orientation > 4
	if transposes {
		size.X, size.Y = size.Y, size.X
	}
	result, quadrant := newImageLike(source, size), (orientation-1)%4
	for y := range size.Y {
		for x := range size.X {
			from := image.Pt(x, y)
			if quadrant == 1 || quadrant == 2 {
				from.X = size.X - 1 - x
			}
			if quadrant >= 2 {
				from.Y = size.Y - 1 - y
			}
			if transposes {
				from.X, from.Y = from.Y, from.X
			}
			result.Set(x, y, source.At(from.X, from.Y))
		}
	}
	return result
}
