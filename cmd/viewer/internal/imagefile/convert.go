package imagefile

import (
	"encoding/binary"
	"image"
	"image/color"
	"image/draw"
	"unsafe"

	"github.com/glcuda/glcuda/cudart/pixel"
)

// convertImage converts a decoder's result, whose origin is (0, 0). limitedRange applies to YCbCr: it is true for lossy WebP, and false for JPEG.
func convertImage(source image.Image, o orientation, limitedRange bool) *Image {
	width, height := source.Bounds().Dx(), source.Bounds().Dy()
	var fill8 func(int, [][4]uint8)
	var fill16 func(int, [][4]uint16)
	alpha := pixel.Straight
	switch m := source.(type) {
	case *image.NRGBA:
		fill8 = copyRows(m.Pix, m.Stride)
	case *image.RGBA:
		fill8, alpha = copyRows(m.Pix, m.Stride), pixel.PremultipliedEncoded
	case *image.NRGBA64:
		fill16 = copyBigEndianRows(m.Pix, m.Stride)
	case *image.RGBA64:
		fill16, alpha = copyBigEndianRows(m.Pix, m.Stride), pixel.PremultipliedEncoded
	case *image.Gray16:
		fill16 = func(y int, row [][4]uint16) {
			for x := range row {
				gray := m.Gray16At(x, y).Y
				row[x] = [4]uint16{gray, gray, gray, 0xffff}
			}
		}
	case *image.Paletted:
		fill8 = convertPaletteRows(m)
	case *image.YCbCr:
		fill8 = convertYCbCrRows(m, limitedRange)
	case *image.NYCbCrA:
		opaqueRows := convertYCbCrRows(&m.YCbCr, limitedRange)
		fill8 = func(y int, row [][4]uint8) {
			opaqueRows(y, row)
			for x := range row {
				row[x][3] = m.A[y*m.AStride+x]
			}
		}
	default: // gray and CMYK
		fill8 = func(y int, row [][4]uint8) {
			line := &image.RGBA{Pix: asBytes(row), Stride: 4 * width, Rect: image.Rect(0, y, width, y+1)}
			draw.Draw(line, line.Rect, m, line.Rect.Min, draw.Src)
		}
	}
	var result *Image
	if fill16 != nil {
		result = assembleImage(width, height, o, fill16)
	} else {
		result = assembleImage(width, height, o, fill8)
	}
	if m, ok := source.(interface{ Opaque() bool }); !ok || !m.Opaque() {
		result.Alpha = alpha
	}
	return result
}

func asBytes(row [][4]uint8) []byte { return unsafe.Slice(&row[0][0], 4*len(row)) }

func copyRows(pix []byte, stride int) func(int, [][4]uint8) {
	return func(y int, row [][4]uint8) { copy(asBytes(row), pix[y*stride:]) }
}

func copyBigEndianRows(pix []byte, stride int) func(int, [][4]uint16) {
	return func(y int, row [][4]uint16) {
		for i := range 4 * len(row) {
			row[i/4][i%4] = binary.BigEndian.Uint16(pix[y*stride+2*i:])
		}
	}
}

func convertPaletteRows(m *image.Paletted) func(int, [][4]uint8) {
	var palette [256][4]uint8
	for i, entry := range m.Palette[:min(len(m.Palette), len(palette))] {
		c, _ := color.NRGBAModel.Convert(entry).(color.NRGBA)
		palette[i] = [4]uint8{c.R, c.G, c.B, c.A}
	}
	return func(y int, row [][4]uint8) {
		for x := range row {
			row[x] = palette[m.Pix[y*m.Stride+x]]
		}
	}
}

var chromaSteps = map[image.YCbCrSubsampleRatio]image.Point{
	image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1}, image.YCbCrSubsampleRatio420: {2, 2},
	image.YCbCrSubsampleRatio440: {1, 2}, image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
}

// chromaTap is the two chroma samples around a luma sample, and the second's weight in eighths.
type chromaTap struct{ first, second, weight int32 }

func computeChromaTaps(length, step int) []chromaTap {
	taps := make([]chromaTap, length)
	last := (length - 1) / step
	for i := range taps {
		eighths := max(0, (8*i+4)/step-4)
		taps[i] = chromaTap{int32(eighths / 8), int32(min(eighths/8+1, last)), int32(eighths % 8)}
	}
	return taps
}

// convertYCbCrRows converts BT.601 with centered chroma. Unlike image/draw it interpolates the chroma, as libjpeg and libwebp do.
func convertYCbCrRows(m *image.YCbCr, limitedRange bool) func(int, [][4]uint8) {
	const fraction = 20 // bits; interpolated chroma brings 6 of them
	black, lumaGain, chromaGain := int32(0), 1.0, 1.0
	if limitedRange {
		black, lumaGain, chromaGain = 16, 255.0/219, 255.0/224
	}
	fixed := func(v float64) int32 { return int32(v*chromaGain*(1<<(fraction-6)) + 0.5) }
	luma, redCr, greenCb, greenCr, blueCb := int32(lumaGain*(1<<fraction)), fixed(1.402), fixed(0.344136), fixed(0.714136), fixed(1.772)
	code := func(v int32) uint8 { return uint8(min(max(v>>fraction, 0), 255)) }
	step := chromaSteps[m.SubsampleRatio]
	columns, rows := computeChromaTaps(m.Rect.Dx(), step.X), computeChromaTaps(m.Rect.Dy(), step.Y)
	return func(y int, row [][4]uint8) {
		above, below, verticalWeight := int(rows[y].first)*m.CStride, int(rows[y].second)*m.CStride, rows[y].weight
		blended := make([][2]int32, columns[len(columns)-1].second+1)
		for i := range blended {
			blended[i][0] = int32(m.Cb[above+i])*(8-verticalWeight) + int32(m.Cb[below+i])*verticalWeight - 128*8
			blended[i][1] = int32(m.Cr[above+i])*(8-verticalWeight) + int32(m.Cr[below+i])*verticalWeight - 128*8
		}
		lumas := m.Y[y*m.YStride:][:len(row)]
		for x, tap := range columns {
			left, right := &blended[tap.first], &blended[tap.second]
			cb, cr := left[0]*(8-tap.weight)+right[0]*tap.weight, left[1]*(8-tap.weight)+right[1]*tap.weight
			gray := (int32(lumas[x])-black)*luma + 1<<(fraction-1)
			out := &row[x]
			out[0], out[1], out[2], out[3] = code(gray+redCr*cr), code(gray-greenCb*cb-greenCr*cr), code(gray+blueCb*cb), 255
		}
	}
}

// wrapRGBA returns an image of tightly packed big-endian samples.
func wrapRGBA(pix []byte, width, height, bits int, premultiplied bool) image.Image {
	stride, bounds := width*4*bits/8, image.Rect(0, 0, width, height)
	switch {
	case bits == 16 && premultiplied:
		return &image.RGBA64{Pix: pix, Stride: stride, Rect: bounds}
	case bits == 16:
		return &image.NRGBA64{Pix: pix, Stride: stride, Rect: bounds}
	case premultiplied:
		return &image.RGBA{Pix: pix, Stride: stride, Rect: bounds}
	}
	return &image.NRGBA{Pix: pix, Stride: stride, Rect: bounds}
}
