package yuv

import "github.com/glcuda/glcuda/cudart/pixel"

// Matrix identifies the coefficients that relate YUV to RGB.
type Matrix uint8

// Supported matrices.
const (
	BT601  Matrix = iota + 1 // standard definition and JPEG
	BT709                    // high definition
	BT2020                   // ultra-high definition, with non-constant luminance
	GBR                      // planar RGB: the Y, U and V planes hold green, blue and red
)

// Range identifies the codes of black and white.
type Range uint8

// Supported ranges, with their 8-bit codes.
const (
	Limited Range = iota + 1 // luma from 16 to 235, chroma from 16 to 240
	Full                     // 0 to 255
)

// Siting is the position of a chroma sample relative to the luma samples that share it.
type Siting uint8

// Supported sitings.
const (
	Left    Siting = iota // on the left column, between the rows: the default of MPEG-2, H.264 and HEVC
	Center                // between the columns and between the rows, as in JPEG
	TopLeft               // on the top left sample, as in BT.2020
)

// resolveColor returns the color of the RGB values. Without an alpha plane, their alpha mode is opaqueAlpha.
func (i *Image) resolveColor(opaqueAlpha pixel.Alpha) pixel.Color {
	color := i.Color.Resolve(false)
	if color.Alpha = opaqueAlpha; i.Format.Alpha {
		color.Alpha = pixel.Straight
	}
	if color.Encoding != pixel.PQ && color.Encoding != pixel.HLG {
		color.Peak = 0 // the other encodings end at SDR white
	}
	return color
}

// coefficients returns the 3×3 matrices from YUV to RGB and from RGB to YUV.
func (m Matrix) coefficients() (toRGB, toYUV [3][3]float64) {
	if m == GBR {
		return [3][3]float64{{0, 0, 1}, {1, 0, 0}, {0, 1, 0}}, [3][3]float64{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}
	}
	weights := [...][2]float64{BT601: {0.299, 0.114}, BT709: {0.2126, 0.0722}, BT2020: {0.2627, 0.0593}}[m]
	r, g, b := weights[0], 1-weights[0]-weights[1], weights[1]
	u, v := 0.5/(1-b), 0.5/(1-r)
	return [3][3]float64{{1, 0, 1 / v}, {1, -b / u / g, -r / v / g}, {1, 1 / u, 0}},
		[3][3]float64{{r, g, b}, {-r * u, -g * u, 0.5}, {0.5, -g * v, -b * v}}
}

// quantization returns each channel's offset and scale in code = offset + scale*value, as in ITU-T H.273.
func (i *Image) quantization() (offset, scale [3]float64) {
	n, maxCode := float64(int(1)<<(i.Format.Bits-8)), i.Format.maxCode()
	offset, scale = [3]float64{16 * n, 128 * n, 128 * n}, [3]float64{219 * n, 224 * n, 224 * n}
	if i.Range == Full {
		offset[0], scale = 0, [3]float64{maxCode, maxCode, maxCode}
	}
	if i.Matrix == GBR {
		return [3]float64{offset[0], offset[0], offset[0]}, [3]float64{scale[0], scale[0], scale[0]}
	}
	return offset, scale
}

// decodeMatrix returns the 3×4 matrix from normalized texels to RGB.
func (i *Image) decodeMatrix() (m [12]float32) {
	toRGB, _ := i.Matrix.coefficients()
	offset, scale := i.quantization()
	for row, factors := range toRGB {
		var constant float64
		for column, factor := range factors {
			if column == 0 || i.Format.Sampling != Gray {
				m[4*row+i.Format.storageIndex(column)] = float32(factor / scale[column] / i.Format.texelPerCode())
				constant -= factor * offset[column] / scale[column]
			}
		}
		m[4*row+3] = float32(constant)
	}
	return m
}

// encodeMatrix returns the 3×4 matrix from RGB to codes divided by the maximum code.
func (i *Image) encodeMatrix() (m [12]float32) {
	_, toYUV := i.Matrix.coefficients()
	offset, scale := i.quantization()
	for channel, factors := range toYUV {
		row := i.Format.storageIndex(channel)
		for column, factor := range factors {
			m[4*row+column] = float32(factor * scale[channel] / i.Format.maxCode())
		}
		m[4*row+3] = float32(offset[channel] / i.Format.maxCode())
	}
	return m
}

// chromaOrigin returns the position of the first selected chroma sample along axis (0 for x, 1 for y),
// in units of selected luma samples, the first of which is at 0.
func (i *Image) chromaOrigin(axis int) float32 {
	step, origin := i.Format.chromaStep()[axis], float32(0.5)
	if step == 1 || i.Siting == TopLeft || i.Siting == Left && axis == 0 {
		origin = 0
	}
	if axis == 0 {
		return origin
	}
	firstRow, rowStep := i.Field.rows()
	return (origin + float32((step-1)*firstRow)) / float32(rowStep)
}
