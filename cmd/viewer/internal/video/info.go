// Package video reads and writes planar video frames: Y4M and animated WebP natively, and other formats through ffmpeg.
package video

import (
	"fmt"
	"math"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// Ratio is a fraction. It is unknown if either term is zero.
type Ratio struct{ Num, Den int }

func parseRatio(text, separator string) (r Ratio, ok bool) {
	_, err := fmt.Sscanf(text+"\n", "%d"+separator+"%d\n", &r.Num, &r.Den)
	return r, err == nil && min(r.Num, r.Den) >= 0 && max(r.Num, r.Den) < 1<<31
}

// UnmarshalText parses ffprobe's form, "30000/1001". Any other text gives the unknown ratio.
func (r *Ratio) UnmarshalText(text []byte) error {
	if parsed, ok := parseRatio(string(text), "/"); ok {
		*r = parsed
	}
	return nil
}

// ApproximateRatio returns the continued-fraction convergent nearest to value whose terms fit in 16 bits.
func ApproximateRatio(value float64) Ratio {
	previous, current := Ratio{0, 1}, Ratio{1, 0}
	for remainder := value; remainder <= math.MaxUint16; {
		term := int(remainder + 1e-9)
		next := Ratio{term*current.Num + previous.Num, term*current.Den + previous.Den}
		if max(next.Num, next.Den) > math.MaxUint16 {
			break
		}
		previous, current, remainder = current, next, 1/max(remainder-float64(term), 0)
	}
	return current
}

func (r Ratio) isKnown() bool { return r.Num > 0 && r.Den > 0 }

// Float returns the fraction's value, or 0 if it is unknown.
func (r Ratio) Float() float64 {
	if !r.isKnown() {
		return 0
	}
	return float64(r.Num) / float64(r.Den)
}

// Info describes a video. It is a value type.
type Info struct {
	yuv.Image                    // without planes; Field is the field that is displayed first
	Codes       colorspace.CICP  // of the RGB that Matrix decodes to
	Space       colorspace.Space // from Codes and HDR, or from an ICC profile or an image file's tags
	HDR         HDRMetadata
	Rate        Ratio // frames per second; the average if the rate is variable
	PixelAspect Ratio
	FrameCount  int  // an estimate; 0 if unknown
	StopsEarly  bool // Options.Frames stops reading before the end

	timing    timing
	animation *animation  // nil unless the file is an animated image
	file      *probedFile // nil unless ffmpeg decodes the file
}

// NewRGBInfo describes frames that are rendered as RGB, and so have no matrix or subsampling to preserve.
func NewRGBInfo(rate Ratio, alpha bool) Info {
	info := Info{Format: yuv.I420, Matrix: yuv.GBR, Range: yuv.Full, Codes: colorspace.SRGB, Rate: rate, PixelAspect: Ratio{1, 1}}
	info.Format.Alpha = alpha
	return info
}

// IsAnimation reports whether the file is an animated GIF, PNG or WebP.
func (i Info) IsAnimation() bool { return i.animation != nil }

// Fields returns the row selections that make up a frame, in display order.
func (i Info) Fields() []yuv.Field { return fieldOrders[i.Field] }

var fieldOrders = map[yuv.Field][]yuv.Field{
	yuv.Progressive: {yuv.Progressive}, yuv.TopField: {yuv.TopField, yuv.BottomField}, yuv.BottomField: {yuv.BottomField, yuv.TopField},
}

// minInterlacedHeight gives each field a row of 4:2:0 chroma.
const minInterlacedHeight = 3

// Interval returns the duration of frameCount frames at Rate.
func (i Info) Interval(frameCount int) time.Duration {
	return toDuration(float64(frameCount) / i.Rate.Float())
}

// LastFrameDuration returns how long the last frame is displayed.
func (i Info) LastFrameDuration() time.Duration {
	if count := len(i.timing.boundaries); count > 1 {
		return i.timing.boundaries[count-1] - i.timing.boundaries[count-2]
	}
	return i.Interval(1)
}

func toDuration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds * float64(time.Second)))
}

// guessMatrix returns the matrix that players assume for an untagged video.
func guessMatrix(width, height int) yuv.Matrix {
	if width >= 1280 || height > 576 {
		return yuv.BT709
	}
	return yuv.BT601
}

// ffmpeg's names.
var (
	matrixNames = map[yuv.Matrix]string{yuv.BT601: "smpte170m", yuv.BT709: "bt709", yuv.BT2020: "bt2020nc", yuv.GBR: "gbr"}
	sitingNames = map[yuv.Siting]string{yuv.Left: "left", yuv.Center: "center", yuv.TopLeft: "topleft"}
	rangeNames  = map[yuv.Range]string{yuv.Limited: "tv", yuv.Full: "pc"}

	matricesByName = map[string]yuv.Matrix{
		"bt709": yuv.BT709, "bt470bg": yuv.BT601, "smpte170m": yuv.BT601, "fcc": yuv.BT601, "smpte240m": yuv.BT709, "bt2020nc": yuv.BT2020,
	}
	sitingsByName = map[string]yuv.Siting{"left": yuv.Left, "center": yuv.Center, "topleft": yuv.TopLeft, "top": yuv.Center, "bottom": yuv.Center}
)

func (i Info) isSubsampled() bool {
	return i.Format.Sampling == yuv.Chroma420 || i.Format.Sampling == yuv.Chroma422
}
