package imagefile

import (
	"image"
	"slices"

	"golang.org/x/image/tiff"
)

// Values of tagExtraSamples.
const associatedAlpha, unassociatedAlpha = 1, 2

// horizontalPredictor is a value of tagPredictor.
const horizontalPredictor = 2

// sampleLayout describes a TIFF pixel: colorCount color samples, then extra ones.
type sampleLayout struct {
	sampleCount, colorCount int
	alphaIndex              int // -1 if no sample is alpha
	premultiplied           bool
}

func newSampleLayout(page *ifd) sampleLayout {
	layout := sampleLayout{sampleCount: page.getInt(tagSamplesPerPixel, 1), colorCount: 1, alphaIndex: -1}
	switch page.getInt(tagPhotometric, whiteIsZero) {
	case photometricRGB:
		layout.colorCount = 3
	case photometricCMYK:
		layout.colorCount = 4
	}
	extras := page.getInts(tagExtraSamples)
	index := slices.IndexFunc(extras, func(kind int) bool { return kind == associatedAlpha || kind == unassociatedAlpha })
	if index >= 0 && layout.colorCount+index < layout.sampleCount {
		layout.alphaIndex, layout.premultiplied = layout.colorCount+index, extras[index] == associatedAlpha
	}
	return layout
}

func (l sampleLayout) isRGBA() bool {
	return l.colorCount == 3 && l.sampleCount == 4 && l.alphaIndex == 3
}

func (l sampleLayout) countUnusedSamples() int {
	if l.alphaIndex >= 0 {
		return l.sampleCount - l.colorCount - 1
	}
	return l.sampleCount - l.colorCount
}

// decodeInterleavedSamples decodes a page with CMYK or any extra samples, which x/image/tiff rejects.
// The library decompresses it as a gray image with one pixel per sample, so the predictor is reversed here.
func decodeInterleavedSamples(file []byte, page *ifd, layout sampleLayout) (image.Image, error) {
	width, height, bits := page.getInt(tagImageWidth, 0), page.getInt(tagImageLength, 0), page.getInt(tagBitsPerSample, 1)
	gray := page.clone()
	gray.setInt(tagImageWidth, width*layout.sampleCount)
	gray.setInt(tagTileWidth, page.getInt(tagTileWidth, 0)*layout.sampleCount)
	gray.setInt(tagBitsPerSample, bits)
	gray.setInt(tagPhotometric, blackIsZero)
	delete(gray.fields, tagPredictor)
	if gray.countDataBytes() > 2*len(file) {
		return nil, unsupportedf("a directory whose fields overlap")
	}
	decoded, err := decodePixels(gray.appendTo(file, ifdField{}), tiff.Decode)
	if err != nil {
		return nil, err
	}
	samples, _ := decoded.(image.RGBA64Image) // *image.Gray or *image.Gray16
	predictedWidth := 1                       // the length of a run of differences
	if page.getInt(tagPredictor, 1) == horizontalPredictor {
		if predictedWidth = page.getInt(tagTileWidth, 0); predictedWidth == 0 {
			predictedWidth = width
		}
	}
	var inversionMask uint16
	if page.getInt(tagPhotometric, whiteIsZero) == whiteIsZero {
		inversionMask = 0xffff
	}
	pix := make([]byte, 0, width*height*4*bits/8)
	values := make([]uint16, layout.sampleCount)
	for y := range height {
		for x := range width {
			if x%predictedWidth == 0 {
				clear(values)
			}
			for i := range values {
				values[i] += samples.RGBA64At(x*layout.sampleCount+i, y).R >> (16 - bits)
			}
			if layout.colorCount == 4 {
				for _, value := range values[:4] {
					pix = append(pix, byte(value>>(bits-8)))
				}
				continue
			}
			rgba := [4]uint16{3: 0xffff}
			for c := range 3 {
				rgba[c] = values[c%layout.colorCount] ^ inversionMask
			}
			if layout.alphaIndex >= 0 {
				rgba[3] = values[layout.alphaIndex]
			}
			for _, value := range rgba {
				if bits == 16 {
					pix = append(pix, byte(value>>8))
				}
				pix = append(pix, byte(value))
			}
		}
	}
	if layout.colorCount == 4 {
		return &image.CMYK{Pix: pix, Stride: 4 * width, Rect: image.Rect(0, 0, width, height)}, nil
	}
	return wrapRGBA(pix, width, height, bits, layout.premultiplied), nil
}
