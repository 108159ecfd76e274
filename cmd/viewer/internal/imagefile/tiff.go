package imagefile

import (
	"context"
	"fmt"
	"image"
	"io"
	"slices"

	"golang.org/x/image/tiff"
)

// Values of tagCompression and tagPhotometric.
const (
	compressionNone, compressionHuffman, compressionGroup3, compressionGroup4 = 1, 2, 3, 4
	whiteIsZero, blackIsZero, photometricRGB, photometricPalette              = 0, 1, 2, 3
	photometricCMYK                                                           = 5
)

// reducedResolutionFlag in tagNewSubfileType marks a preview.
const reducedResolutionFlag = 1

const maxTIFFSamplesPerPixel = 8

// The names of common TIFF features that are not supported.
var (
	unsupportedCompressions = map[int]string{6: "JPEG", 7: "JPEG", 34712: "JPEG 2000", 34925: "LZMA", 50000: "Zstandard", 50001: "WebP", 50002: "JPEG XL"}
	unsupportedColorSpaces  = map[int]string{6: "YCbCr", 8: "CIELAB", 9: "CIELAB", 32803: "camera raw", 32845: "LogLuv", 34892: "camera raw"}
)

func decodeTIFF(ctx context.Context, r io.Reader) (*Image, error) {
	file, err := io.ReadAll(r) // the directory is usually at the end
	if err != nil {
		return nil, err
	}
	page, err := parseFirstIFD(file)
	if err != nil {
		return nil, err
	}
	if err := checkTIFFPage(page); err != nil {
		return nil, err
	}
	c := newContainer()
	stored, err := c.decodeTIFFPixels(ctx, file, page)
	if err != nil {
		return nil, err
	}
	c.parseEXIF(file)
	c.Profile, c.xmp, c.iptc = page.fields[tagICCProfile].data, page.fields[tagXMP].data, page.fields[tagIPTC].data
	if _, ok := page.fields[tagPhotoshopLayers]; ok {
		c.omit("Photoshop layers")
	}
	if count := countFurtherPages(file, page); count > 0 {
		c.omit(formatCount(count, "further page"))
	}
	return c.newImage(stored, false), nil
}

// checkTIFFPage rejects what x/image/tiff would misread, or report as an invalid file.
func checkTIFFPage(page *ifd) error {
	compression, photometric := page.getInt(tagCompression, compressionNone), page.getInt(tagPhotometric, whiteIsZero)
	sampleCount, bits := page.getInt(tagSamplesPerPixel, 1), page.getInt(tagBitsPerSample, 1)
	switch {
	case page.getInt(tagNewSubfileType, 0)&reducedResolutionFlag != 0:
		return unsupportedf("a file that starts with a preview, as camera raw files do,")
	case unsupportedCompressions[compression] != "":
		return unsupportedf("%s compression", unsupportedCompressions[compression])
	case unsupportedColorSpaces[photometric] != "":
		return unsupportedf("%s color", unsupportedColorSpaces[photometric])
	case photometric == photometricCMYK && (sampleCount < 4 || page.getInt(tagInkSet, 1) != 1 || newSampleLayout(page).alphaIndex >= 0):
		return unsupportedf("CMYK with alpha or with other inks")
	case page.getInt(tagSampleFormat, 1) != 1:
		return unsupportedf("SampleFormat %d (signed or floating-point samples)", page.getInt(tagSampleFormat, 1))
	case sampleCount > 1 && page.getInt(tagPlanarConfiguration, 1) != 1:
		return unsupportedf("planar storage (channels in separate planes)")
	case sampleCount > maxTIFFSamplesPerPixel:
		return unsupportedf("SamplesPerPixel %d (more than %d)", sampleCount, maxTIFFSamplesPerPixel)
	case photometric == photometricPalette && (sampleCount > 1 || bits > 8):
		return unsupportedf("a palette with SamplesPerPixel %d and BitsPerSample %d", sampleCount, bits)
	case bits != 8 && bits != 16 && (bits != 1 || sampleCount > 1), slices.ContainsFunc(page.getInts(tagBitsPerSample), func(b int) bool { return b != bits }):
		return unsupportedf("BitsPerSample %.40s", fmt.Sprint(page.getInts(tagBitsPerSample)))
	case page.getInt(tagFillOrder, 1) != 1 && (compression < compressionHuffman || compression > compressionGroup4):
		return unsupportedf("FillOrder 2 (reversed bits) without CCITT compression")
	}
	return CheckSize(page.getInt(tagImageWidth, 0), page.getInt(tagImageLength, 0))
}

func (c *container) decodeTIFFPixels(ctx context.Context, file []byte, page *ifd) (image.Image, error) {
	compression, photometric := page.getInt(tagCompression, compressionNone), page.getInt(tagPhotometric, whiteIsZero)
	if compression == compressionHuffman || compression == compressionGroup3 && page.getInt(tagT4Options, 0) != 0 {
		return decodeFaxWithFFmpeg(ctx, file, page)
	}
	if layout := newSampleLayout(page); layout.sampleCount > layout.colorCount || photometric == photometricCMYK {
		if count := layout.countUnusedSamples(); count > 0 {
			c.omit(formatCount(count, "extra channel"))
		}
		if !layout.isRGBA() {
			return decodeInterleavedSamples(file, page, layout)
		}
	}
	stored, err := decodePixels(file, tiff.Decode)
	// x/image/tiff decodes every CCITT image as WhiteIsZero.
	if gray, ok := stored.(*image.Gray); ok && photometric == blackIsZero && (compression == compressionGroup3 || compression == compressionGroup4) {
		for i := range gray.Pix {
			gray.Pix[i] ^= 0xff
		}
	}
	return stored, err
}

// decodeFaxWithFFmpeg decodes the CCITT variants that x/image/tiff lacks: Modified Huffman, and Group 3 with 2D coding or fill bits.
func decodeFaxWithFFmpeg(ctx context.Context, file []byte, page *ifd) (image.Image, error) {
	width, height := page.getInt(tagImageWidth, 0), page.getInt(tagImageLength, 0)
	samples, err := decodeWithFFmpeg(ctx, file, "tiff_pipe", "-pix_fmt", "gray")
	if err != nil {
		return nil, fmt.Errorf("CCITT Group 3 compression: %w", err)
	}
	if len(samples) != width*height {
		return nil, io.ErrUnexpectedEOF
	}
	return &image.Gray{Pix: samples, Stride: width, Rect: image.Rect(0, 0, width, height)}, nil
}

// countFurtherPages counts the directories after page that are not previews.
func countFurtherPages(file []byte, page *ifd) (count int) {
	const maxPageCount = 1 << 16
	visited := map[uint32]bool{0: true, page.order.Uint32(file[4:]): true}
	for !visited[page.nextOffset] && len(visited) < maxPageCount {
		visited[page.nextOffset] = true
		var err error
		if page, err = parseIFD(file, page.order, page.nextOffset); err != nil {
			break
		}
		if page.getInt(tagNewSubfileType, 0)&reducedResolutionFlag == 0 {
			count++
		}
	}
	return count
}
