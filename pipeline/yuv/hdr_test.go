package yuv_test

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

var (
	pqColor  = pixel.Color{Encoding: pixel.PQ, Primaries: pixel.BT2020, Peak: 1000}
	hlgColor = pixel.Color{Encoding: pixel.HLG, Primaries: pixel.BT2020}
)

// runOnEachBackend runs a subtest with a pipeline for CUDA, and one for GL.
func runOnEachBackend(t *testing.T, test func(t *testing.T, p *pipeline.Pipeline)) {
	for name, backend := range map[string]pipeline.Backend{"CUDA": pipeline.BackendCUDA, "GL": pipeline.BackendGL} {
		t.Run(name, func(t *testing.T) {
			p := must(pipeline.New(gltest.Bridge(t)))
			defer p.Close()
			check(p.SetBackend(backend))
			test(t, p)
		})
	}
}

func TestP010_RampRoundTripsThroughLinearRGB(t *testing.T) {
	runOnEachBackend(t, func(t *testing.T, p *pipeline.Pipeline) {
		for _, color := range []pixel.Color{pqColor, hlgColor} {
			image := yuv.Image{Width: 877, Height: 2, Format: yuv.P010, Matrix: yuv.BT2020, Range: yuv.Limited, Color: color}
			in, out := newFrame(image), newFrame(image)
			in.forEachSample(func(channel, x, y int) { in.setCode(channel, x, y, [...]int{64 + x, 512, 512}[channel]) })
			check(p.SetStages(&yuv.Source{Image: in.Image}, &stage.Grade{}, &yuv.Sink{Image: out.Image}))
			must(p.Run(pipeline.Frame{}))
			in.forEachSample(func(channel, x, y int) {
				if got, expected := out.code(channel, x, y), in.code(channel, x, y); got != expected {
					t.Fatalf("%v: channel %d at x = %d is %v, expected %v", color, channel, x, got, expected)
				}
			})
		}
	})
}

// The expected codes are those of ffmpeg 5.1, from yuv444p10le to gbrp10le, with
// zscale=min=bt2020nc:rin=limited:m=gbr:r=full:npl=203:agamma=0:d=none and each case's primaries and transfer functions.
func TestSource_MatchesZscale(t *testing.T) {
	patches := [6][3]int{{200, 512, 512}, {502, 512, 512}, {450, 470, 550}, {480, 480, 490}, {400, 560, 500}, {560, 490, 520}}
	runOnEachBackend(t, func(t *testing.T, p *pipeline.Pipeline) {
		for _, test := range []struct {
			from, to pixel.Color
			expected [6][3]float64
		}{
			{
				pixel.Color{Encoding: pixel.BT1886, Primaries: pixel.BT2020}, pixel.Color{},
				[6][3]float64{{111, 111, 111}, {483, 483, 483}, {538, 390, 311}, {378, 485, 372}, {311, 358, 478}, {582, 552, 498}},
			},
			{
				pixel.Color{Primaries: pixel.P3}, pixel.Color{Encoding: pixel.BT1886},
				[6][3]float64{{204, 204, 204}, {538, 538, 538}, {557, 461, 385}, {465, 535, 440}, {402, 425, 532}, {618, 601, 553}},
			},
			{
				pqColor, pixel.Color{Encoding: pixel.PQ, Primaries: pixel.P3},
				[6][3]float64{{159, 159, 159}, {511, 511, 511}, {534, 426, 359}, {427, 510, 414}, {349, 390, 497}, {599, 578, 531}},
			},
			{hlgColor, pqColor, [6][3]float64{{220, 220, 220}, {452, 452, 452}, {448, 416, 381}, {425, 448, 411}, {382, 391, 435}, {491, 484, 465}}},
			{pqColor, hlgColor, [6][3]float64{{104, 104, 104}, {629, 629, 629}, {655, 463, 311}, {488, 626, 413}, {351, 389, 638}, {769, 741, 649}}},
			{
				pixel.Color{Encoding: pixel.BT1886}, pqColor,
				[6][3]float64{{202, 202, 202}, {425, 425, 425}, {413, 391, 355}, {405, 421, 385}, {363, 366, 414}, {456, 454, 436}},
			},
		} {
			in := newFrame(yuv.Image{
				Width: len(patches), Height: 1, Format: yuv.Format{Sampling: yuv.Chroma444, Bits: 10}, Matrix: yuv.BT2020, Range: yuv.Limited, Color: test.from,
			})
			in.forEachSample(func(channel, x, y int) { in.setCode(channel, x, y, patches[x][channel]) })
			check(p.SetStages(&yuv.Source{Image: in.Image}))
			texels := make([]byte, 8*len(patches))
			check(must(p.Run(pipeline.Frame{Format: gltex.RGB10A2, OutputColor: test.to})).DownloadBytes(texels, 0))
			in.forEachSample(func(channel, x, _ int) {
				got := math.Round(float64(binary.LittleEndian.Uint16(texels[8*x+2*channel:])) * 1023 / 65535)
				if expected := test.expected[x][channel]; math.Abs(got-expected) > 1 {
					t.Errorf("%v to %v: channel %d of patch %d is %v, expected %v", test.from, test.to, channel, x, got, expected)
				}
			})
		}
	})
}
