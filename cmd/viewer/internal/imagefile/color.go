package imagefile

import (
	"bytes"
	"image"
	"image/color"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cudart/pixel"
)

// ColorTags identify the color space of an image's samples. The zero value is an untagged image.
type ColorTags struct {
	Space   colorspace.Space
	Profile []byte // the ICC profile that defines Space, or nil

	pngChunks            []byte // the encoded PNG chunks, other than iCCP, that define Space
	isGray               bool   // Profile has one channel
	hasRadiancePrimaries bool   // Space is from a Radiance header
}

// NewColorTags returns the tags of code points. peak is as for [colorspace.CICP.NewSpace].
func NewColorTags(codes colorspace.CICP, peak float64) (ColorTags, error) {
	space, err := codes.NewSpace(peak)
	tags := ColorTags{Space: space, pngChunks: encodePNGChunk("cICP", []byte{codes.Primaries, codes.Transfer, 0, 1})}
	if !codes.IsHDR() {
		tags.pngChunks = nil // more programs read an ICC profile
	}
	return tags, err
}

// ReadColorTags returns the tags of a PNG, GIF or WebP file, which may be animated, and names those that cannot be applied.
func ReadColorTags(file []byte) (tags ColorTags, omitted []string) {
	c := newContainer()
	switch {
	case bytes.HasPrefix(file, []byte(pngSignature)):
		if c.parsePNGColor(file); c.hasNarrowRange {
			c.omit("narrow-range cICP")
		}
	case bytes.HasPrefix(file, []byte("GIF")):
		c.parseGIFBlocks(file)
	default:
		c.Profile = parseWebPChunks(file).Profile
	}
	c.applyProfile(image.NewNRGBA(image.Rectangle{}))
	return c.ColorTags, c.omitted
}

// applyProfile sets Space from the ICC profile, or removes a profile that does not describe stored.
// A lookup table has at most three inputs, so CMYK is converted here.
func (c *container) applyProfile(stored image.Image) image.Image {
	if c.Profile == nil {
		return stored
	}
	cmyk, isCMYK := stored.(*image.CMYK)
	data := c.Profile
	c.Profile = nil
	profile, err := colorspace.ParseProfile(data)
	switch {
	case err != nil || len(data) > maxMetadataBytes:
		c.omit("invalid ICC profile")
	case isCMYK != (profile.ChannelCount == 4), profile.ChannelCount == 1 && !isGray(stored):
		c.omit("an ICC profile for another color model")
	case isCMYK:
		return convertCMYK(cmyk, profile)
	default:
		if space, err := profile.NewSpace(); err != nil {
			c.omit("invalid ICC profile")
		} else {
			c.ColorTags = ColorTags{Space: space, Profile: data, isGray: profile.ChannelCount == 1}
		}
	}
	return stored
}

func isGray(m image.Image) bool {
	if model := m.ColorModel(); model == color.GrayModel || model == color.Gray16Model {
		return true
	}
	for y := range m.Bounds().Dy() { // gray with alpha is decoded as RGBA
		for x := range m.Bounds().Dx() {
			if red, green, blue, _ := m.At(x, y).RGBA(); red != green || green != blue {
				return false
			}
		}
	}
	return true
}

// convertCMYK converts m to sRGB in place.
func convertCMYK(m *image.CMYK, profile *colorspace.Profile) *image.NRGBA {
	forEachBand(m.Rect.Dy(), func(from, to int) {
		const cacheBits = 16
		cache := make([]struct{ inks, rgba [4]uint8 }, 1<<cacheBits) // an entry with alpha 0 is empty
		evaluate := profile.NewEvaluator()
		for y := from; y < to; y++ {
			for x := range m.Rect.Dx() {
				texel := (*[4]uint8)(m.Pix[m.PixOffset(x, y):])
				entry := &cache[(uint32(texel[0])<<24|uint32(texel[1])<<16|uint32(texel[2])<<8|uint32(texel[3]))*0x9e3779b1>>(32-cacheBits)]
				if entry.inks != *texel || entry.rgba[3] == 0 {
					rgb := evaluate([4]float64{float64(texel[0]) / 255, float64(texel[1]) / 255, float64(texel[2]) / 255, float64(texel[3]) / 255})
					entry.inks, entry.rgba = *texel, [4]uint8{colorspace.QuantizeSRGB(rgb[0]), colorspace.QuantizeSRGB(rgb[1]), colorspace.QuantizeSRGB(rgb[2]), 255}
				}
				*texel = entry.rgba
			}
		}
	})
	return &image.NRGBA{Pix: m.Pix, Stride: m.Stride, Rect: m.Rect}
}

// NewSRGBTags returns the tags with which f declares sRGB or, if it is a float format, linear values with sRGB's primaries.
func (f Format) NewSRGBTags() ColorTags {
	switch f {
	case PNG:
		return ColorTags{pngChunks: encodePNGChunk("sRGB", []byte{0})}
	case JPEG, TIFF:
		return ColorTags{Profile: colorspace.EncodeProfile(pixel.Color{})}
	}
	return ColorTags{}
}

// SelectColorTags returns the tags of a result that is computed from source and encoded in format f.
// isSameSpace reports whether they describe source's samples, so that an empty chain must not convert them.
func (f Format) SelectColorTags(source *Image, hasEffects bool) (tags ColorTags, isSameSpace bool) {
	space := source.Space
	depth, _ := f.Layout(source)
	switch {
	case f == EXR && source.Depth == Float32, f == Radiance && source.hasRadiancePrimaries:
		return source.ColorTags, true
	case f.IsFloat():
		return f.NewSRGBTags(), false
	case source.Depth == Float32:
	case source.Profile != nil:
		if (!hasEffects || space.IsInvertible() && !source.isGray) && (depth == source.Depth || !space.IsNearlyLinear()) {
			return source.ColorTags, true
		}
	case f == PNG && source.pngChunks != nil:
		return source.ColorTags, true
	case !space.HasSRGBPrimaries() && !space.Color.IsHDR() && space.Color.Encoding != pixel.BT1886:
		tags.Space.Color.Primaries = space.Color.Primaries
		tags.Profile = colorspace.EncodeProfile(tags.Space.Color)
		return tags, tags.Space == space
	}
	return f.NewSRGBTags(), false
}

// adobeRGB is the space of a camera's JPEG whose EXIF has the interoperability index R03.
var adobeRGB = [8]float64{0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.3290}

// inferProfile gives an untagged image the profile that its EXIF implies, if any.
func (c *container) inferProfile() {
	const tagInteropIndex, adobeGamma = 1, 563.0 / 256
	if c.exif == nil || c.Profile != nil || c.pngChunks != nil || c.Space != (colorspace.Space{}) {
		return
	}
	if photo := c.exif.root.fields[tagEXIFDirectory].child; photo != nil {
		if interop := photo.fields[tagInteropDirectory].child; interop != nil && bytes.HasPrefix(interop.fields[tagInteropIndex].data, []byte("R03")) {
			primaries, _ := colorspace.NewPrimaries(adobeRGB) // they are valid
			c.Profile = colorspace.EncodeProfile(pixel.Color{Encoding: pixel.Gamma, Gamma: adobeGamma, Primaries: primaries})
		}
	}
}
