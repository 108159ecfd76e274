package imagefile

import (
	"math"
	"slices"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// ValuesAboveOne is the loss of a float source in an integer format. A chain can prevent it.
const ValuesAboveOne = "values above 1"

// Losses names each part of source's file that is missing from a result encoded in format f, such as "alpha" or "2 further pages".
// The zero Format stands for any output that is not an image file, and gives only source.Omitted.
func (f Format) Losses(source *Image) []string {
	losses := slices.Clone(source.Omitted)
	if f == 0 {
		return losses
	}
	exceedsCapacity := func(data []byte, jpegPrefix string) bool {
		return f.IsFloat() && len(data) > 0 || f == JPEG && !fitsJPEGSegment(jpegPrefix, data)
	}
	for _, part := range []struct {
		name string
		lost bool
	}{
		{"alpha", !f.HoldsAlpha() && source.Alpha != pixel.Ignored && source.hasTransparency()},
		{"16-bit depth", (f == JPEG || f == Radiance) && source.Depth == Uint16},
		{ValuesAboveOne, !f.IsFloat() && source.HasValueOutside(-math.MaxFloat32, 1)},
		{"EXIF", exceedsCapacity(source.encodeEXIF(), exifPrefix)},
		{"XMP", exceedsCapacity(source.encodeXMP(), jpegXMPPrefix)},
		{"IPTC", f == PNG && len(source.iptc) > 0 || exceedsCapacity(source.encodeIPTCResource(), jpegPhotoshopPrefix)},
		{"comments", f != PNG && f != JPEG && len(source.comments) > 0},
		{"resolution", f.IsFloat() && source.Resolution.Unit != Unitless},
	} {
		if part.lost {
			losses = append(losses, part.name)
		}
	}
	return losses
}

// hasTransparency reports whether an image with alpha uses it. Integer images without transparency are decoded as opaque.
func (m *Image) hasTransparency() bool {
	return m.Depth != Float32 || slices.ContainsFunc(Texels[float32](m), func(texel [4]float32) bool { return texel[3] < 1 })
}

// HasValueOutside reports whether a float image has a color channel below low or above high.
func (m *Image) HasValueOutside(low, high float32) bool {
	return m.Depth == Float32 && slices.ContainsFunc(Texels[float32](m), func(texel [4]float32) bool {
		return min(texel[0], texel[1], texel[2]) < low || max(texel[0], texel[1], texel[2]) > high
	})
}
