package colorspace

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/go-gl/mathgl/mgl32"
	"github.com/kovidgoyal/imaging/prism/meta/icc"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/stage/cube"
)

// d50 is the XYZ of the white of the profile connection space.
var d50 = [3]float64{0.9642, 1, 0.8249}

// newXYZPrimaries returns the primaries whose channels are X, Y and Z, each divided by that of white.
func newXYZPrimaries(white pixel.Chromaticity) pixel.Primaries {
	primaries, _ := NewPrimaries([8]float64{1, 0, 0, 1, 0, 0, white.X, white.Y}) // valid for any visible white
	return primaries
}

var (
	connectionPrimaries = newXYZPrimaries(pixel.Chromaticity{X: d50[0] / (d50[0] + d50[1] + d50[2]), Y: d50[1] / (d50[0] + d50[1] + d50[2])})
	connectionToSRGB    = connectionPrimaries.MatrixTo(pixel.BT709)
)

// Profile evaluates an ICC profile with the perceptual intent and black point compensation, as LittleCMS does by default.
// It is safe for concurrent use.
type Profile struct {
	ChannelCount int // 1 for gray, 3 for RGB, 4 for CMYK

	toConnection *icc.Pipeline
	black        [3]float64 // XYZ
	isLab        bool
	hasTable     bool
}

// ParseProfile parses a gray, RGB or CMYK profile.
func ParseProfile(data []byte) (_ *Profile, err error) {
	defer recoverInvalidProfile(&err)
	parsed, err := icc.DecodeProfile(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	p := &Profile{
		ChannelCount: len(parsed.Header.DataColorSpace.BlackPoint()),
		isLab:        parsed.Header.ProfileConnectionSpace == icc.ColorSpaceLab, hasTable: parsed.TagTable.Has(icc.AToB0TagSignature),
	}
	if p.toConnection, err = parsed.CreateTransformerToPCS(icc.PerceptualRenderingIntent, p.ChannelCount, true); err != nil {
		return nil, err
	}
	black := parsed.BlackPoint(icc.PerceptualRenderingIntent, nil)
	p.black = [3]float64{black.X, black.Y, black.Z}
	for _, value := range []float64{0, 1} { // an inconsistent table panics here, and not in a caller's goroutine
		p.NewEvaluator()([4]float64{value, value, value, value})
	}
	return p, nil
}

// recoverInvalidProfile converts the ICC library's panic on malformed data to an error.
func recoverInvalidProfile(err *error) {
	if cause := recover(); cause != nil {
		message, _, _ := strings.Cut(fmt.Sprint(cause), "\n")
		*err = errors.New(message)
	}
}

// NewEvaluator returns a function from samples in [0, 1] to unclamped linear sRGB. The function is not safe for concurrent use.
func (p *Profile) NewEvaluator() func(samples [4]float64) [3]float64 {
	in, out := make([]float64, 4), make([]float64, 4)
	white := icc.XYZType{X: d50[0], Y: d50[1], Z: d50[2]}
	return func(samples [4]float64) [3]float64 {
		copy(in, samples[:])
		p.toConnection.TransformGeneral(out, in)
		xyz := [3]float64(out)
		if p.isLab {
			xyz[0], xyz[1], xyz[2] = white.Lab_to_XYZ(out[0], out[1], out[2])
		}
		for i := range xyz {
			xyz[i] = (xyz[i] - p.black[i]) / (d50[i] - p.black[i])
		}
		return connectionToSRGB.Apply(xyz)
	}
}

// QuantizeSRGB returns the 8-bit sRGB code of a linear value.
func QuantizeSRGB(linear float64) uint8 { return uint8(255*encodeSRGB(min(max(linear, 0), 1)) + 0.5) }

// NewSpace samples a gray or RGB profile. Gray samples must be repeated in red, green and blue.
func (p *Profile) NewSpace() (s Space, err error) {
	defer recoverInvalidProfile(&err)
	evaluate := p.NewEvaluator()
	evaluateRGB := func(red, green, blue float64) mgl32.Vec3 {
		rgb := evaluate([4]float64{red, green, blue})
		return mgl32.Vec3{float32(rgb[0]), float32(rgb[1]), float32(rgb[2])}
	}
	if p.ChannelCount == 1 { // a table may tint gray
		s.curves = sampleCurves(func(value float64) mgl32.Vec3 { return evaluateRGB(value, 0, 0) })
		return s, nil
	}
	matrix := mgl32.Mat3FromCols(evaluateRGB(1, 0, 0), evaluateRGB(0, 1, 0), evaluateRGB(0, 0, 1))
	if p.hasTable { // wider than any device, so that the lattice avoids the steep part of the sRGB curve
		matrix = mgl32.Mat3(pixel.AP0.MatrixTo(pixel.BT709).Float32()).Transpose()
	}
	if !(mgl32.Abs(matrix.Det()) > 1e-4) {
		return s, errors.New("the colorants span no color space")
	}
	inverse := matrix.Inv()
	const tolerance = 0.001 // sRGB profiles round their colorants in different ways
	if !matrix.ApproxFuncEqual(mgl32.Ident3(), func(a, b float32) bool { return mgl32.Abs(a-b) < tolerance }) {
		s.matrix = matrix
	}
	evaluateChannels := func(red, green, blue float64) mgl32.Vec3 { return inverse.Mul3x1(evaluateRGB(red, green, blue)) }
	if p.hasTable {
		s.curves, s.lattice = sampleLattice(evaluateChannels)
	} else {
		s.curves = sampleCurves(func(value float64) mgl32.Vec3 { return evaluateChannels(value, value, value) })
	}
	return s, nil
}

func encodeChannels(linear mgl32.Vec3) (encoded [3]float32) {
	for c, value := range linear {
		encoded[c] = float32(encodeSRGB(float64(value)))
	}
	return encoded
}

// sampleCurves tabulates the sRGB encoding of linearize. It returns nil for the identity.
func sampleCurves(linearize func(value float64) mgl32.Vec3) *cube.Curve {
	const size, tolerance = 4096, 0.001
	curves, deviation := &cube.Curve{Max: [3]float32{1, 1, 1}, Values: make([][3]float32, size)}, 0.0
	for i := range size {
		value := float64(i) / (size - 1)
		curves.Values[i] = encodeChannels(linearize(value))
		for _, encoded := range curves.Values[i] {
			deviation = max(deviation, math.Abs(float64(encoded)-value))
		}
	}
	if deviation < tolerance {
		return nil
	}
	return curves
}

// sampleLattice tabulates the sRGB encoding of linearize. The shaper, which may be nil, is the profile's response to gray:
// it spaces the lattice's points evenly in lightness.
func sampleLattice(linearize func(red, green, blue float64) mgl32.Vec3) (*cube.Curve, *cube.Lattice) {
	const size = 65
	black, white := linearize(0, 0, 0)[1], linearize(1, 1, 1)[1]
	var maxLightness float64
	shaper := sampleCurves(func(value float64) mgl32.Vec3 {
		const identityWeight = 0.25 // keeps the shaper strictly increasing
		maxLightness = max(maxLightness, encodeSRGB(float64(mgl32.Clamp((linearize(value, value, value)[1]-black)/max(white-black, 1e-6), 0, 1))))
		linear := float32(decodeSRGB(identityWeight*value + (1-identityWeight)*maxLightness))
		return mgl32.Vec3{linear, linear, linear}
	})
	var samples [size]float64
	for i := range samples {
		samples[i] = float64(i) / (size - 1)
	}
	if shaper != nil {
		inverse := invertCurves(shaper).Values
		for i, position := range samples {
			samples[i] = float64(inverse[int(position*float64(len(inverse)-1)+0.5)][0])
		}
	}
	lattice := &cube.Lattice{Max: [3]float32{1, 1, 1}, Size: size, Values: make([][3]float32, size*size*size)}
	for i := range lattice.Values {
		lattice.Values[i] = encodeChannels(linearize(samples[i%size], samples[i/size%size], samples[i/size/size]))
	}
	return shaper, lattice
}
