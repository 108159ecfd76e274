package imagefile

import (
	"regexp"
	"strconv"
)

// Each integer property matches as an attribute or as an element.
var (
	xmpOrientation = regexp.MustCompile(`(tiff:Orientation\s*(?:=\s*["']|>)\s*)\d+`)
	xmpWidth       = regexp.MustCompile(`((?:tiff:ImageWidth|exif:PixelXDimension)\s*(?:=\s*["']|>)\s*)\d+`)
	xmpHeight      = regexp.MustCompile(`((?:tiff:ImageLength|exif:PixelYDimension)\s*(?:=\s*["']|>)\s*)\d+`)
	xmpThumbnails  = regexp.MustCompile(`(?s)<x[am]p:Thumbnails>.*?</x[am]p:Thumbnails>`)
	xmpMotionPhoto = regexp.MustCompile(`Camera:(?:MotionPhoto|MicroVideo)\s*(?:=\s*["']|>)1`)
)

func setXMPProperty(packet []byte, property *regexp.Regexp, value int) []byte {
	return property.ReplaceAll(packet, []byte("${1}"+strconv.Itoa(value)))
}

// encodeXMP returns m's XMP packet with the size of m itself and no thumbnail. It is empty if m has none.
func (m *Image) encodeXMP() []byte {
	return setXMPProperty(setXMPProperty(xmpThumbnails.ReplaceAll(m.xmp, nil), xmpWidth, m.Width), xmpHeight, m.Height)
}
