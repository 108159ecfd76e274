package video

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// encoder is one of ffmpeg's video encoders, with what it can represent.
type encoder struct {
	name    string
	options string // option names and values, alternating

	samplings    []yuv.Sampling // in ascending order
	depths       []int          // in bits, in ascending order
	alpha, rgb   bool
	limitedRange bool      // it has no range flag
	wholeChroma  bool      // the size must be a whole number of chroma samples
	fieldOptions string    // for interlaced coding; "" if there is none
	paramsOption string    // passes a list of parameters to the codec's library; "" if there is none
	params       string    // that are always passed
	hdrParams    [2]string // the names of the mastering display and the content light level
	minSide      int
	isOnlyForHDR bool
	isH264       bool
	hasBFrames   bool
}

var (
	allSamplings = []yuv.Sampling{yuv.Chroma420, yuv.Chroma422, yuv.Chroma444}

	x264 = &encoder{
		name: "libx264", options: "crf 18", samplings: allSamplings, depths: []int{8, 10},
		wholeChroma: true, fieldOptions: "flags +ildct+ilme", isH264: true, hasBFrames: true,
		paramsOption: "x264-params", hdrParams: [2]string{"mastering-display", "cll"},
	}
	x265 = &encoder{
		name: "libx265", options: "crf 18 preset fast", samplings: allSamplings, depths: []int{10, 12}, wholeChroma: true, hasBFrames: true,
		paramsOption: "x265-params", params: "log-level=error", hdrParams: [2]string{"master-display", "max-cll"}, minSide: 16, isOnlyForHDR: true,
	}
	openH264 = &encoder{name: "libopenh264", options: "rc_mode quality qmin 18 qmax 20", samplings: allSamplings[:1], depths: []int{8}, wholeChroma: true, isH264: true}
	vp9      = &encoder{name: "libvpx-vp9", options: "crf 24 b 0 row-mt 1 cpu-used 3", samplings: allSamplings, depths: []int{8, 10}}
	vp9Alpha = &encoder{name: vp9.name, options: vp9.options, samplings: allSamplings[:1], depths: []int{8}, alpha: true}
	proRes   = &encoder{name: "prores_ks", options: "profile 4444", samplings: allSamplings[2:], depths: []int{10}, alpha: true, limitedRange: true, fieldOptions: "flags +ildct"}
	ffv1     = &encoder{name: "ffv1", options: "level 3 g 1", samplings: allSamplings, depths: []int{8, 10, 16}, alpha: true}
	mpeg4    = &encoder{name: "mpeg4", options: "q 2", samplings: allSamplings[:1], depths: []int{8}, limitedRange: true, fieldOptions: "flags +ildct+ilme"}
	apng     = &encoder{name: "apng", options: "pred mixed", samplings: allSamplings[2:], depths: []int{8, 16}, alpha: true, rgb: true}
)

// selectAtLeast returns the first of the ascending values that is at least minimum, or else the last.
func selectAtLeast[T cmp.Ordered](values []T, minimum T) T {
	index, _ := slices.BinarySearch(values, minimum)
	return values[min(index, len(values)-1)]
}

// fitFormat returns info in the encoder's nearest format. ok is false if the encoder cannot take the size, or is not meant for the color space.
func (e *encoder) fitFormat(info Info) (fitted Info, ok bool) {
	samplings := slices.DeleteFunc(slices.Clone(e.samplings), func(sampling yuv.Sampling) bool {
		return e.wholeChroma && (sampling != yuv.Chroma444 && info.Width%2 != 0 || sampling == yuv.Chroma420 && info.Height%(2*len(info.Fields())) != 0)
	})
	if len(samplings) == 0 || min(info.Width, info.Height) < e.minSide || e.isOnlyForHDR && !info.Codes.IsHDR() {
		return info, false
	}
	if info.Codes.IsHDR() && slices.Max(e.depths) == 8 {
		info = info.ConvertColor(colorspace.SDRVideo)
	}
	if info.Format.Sampling == yuv.Gray { // effects can add color
		info.Format.Sampling = yuv.Chroma420
	}
	info.Format = yuv.Format{
		Sampling: selectAtLeast(samplings, info.Format.Sampling), Bits: selectAtLeast(e.depths, info.Format.Bits), Alpha: info.Format.Alpha && e.alpha,
	}
	if info.Matrix == yuv.GBR && !e.rgb {
		if info.Matrix, info.Range = yuv.BT709, yuv.Limited; info.Codes.Primaries == colorspace.PQ.Primaries {
			info.Matrix = yuv.BT2020
		}
	}
	if e.limitedRange {
		info.Range = yuv.Limited
	}
	return info, true
}

// codecArgs returns the options that encode the output stream with index streamIndex.
func (e *encoder) codecArgs(streamIndex int, extraOptions ...string) []string {
	args := slices.Concat([]string{"c", e.name}, strings.Fields(e.options), extraOptions)
	for index := 0; index < len(args); index += 2 {
		args[index] = fmt.Sprintf("-%s:v:%d", args[index], streamIndex)
	}
	return args
}

// test encodes one small frame in info's format. A listed encoder can still fail, as when its library is a stub.
func (e *encoder) test(ctx context.Context, info Info, inputOptions []string) error {
	info.Width, info.Height = 32, 32
	_, err := ffmpeg.Output(ctx, make([]byte, info.Bytes()), "ffmpeg", slices.Concat(
		inputOptions, []string{"-f", "rawvideo", "-pix_fmt", info.pixelFormatName(), "-s", "32x32", "-i", "pipe:0"}, e.codecArgs(0), []string{"-f", "null", "-"})...)
	return err
}
