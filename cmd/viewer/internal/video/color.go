package video

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// ffmpeg's names of the H.273 code points.
var (
	primariesNames = map[uint8]string{
		1: "bt709", 4: "bt470m", 5: "bt470bg", 6: "smpte170m", 7: "smpte240m", 8: "film", 9: "bt2020", 10: "smpte428", 11: "smpte431", 12: "smpte432", 22: "ebu3213",
	}
	transferNames = map[uint8]string{
		1: "bt709", 4: "bt470m", 5: "bt470bg", 6: "smpte170m", 7: "smpte240m", 8: "linear", 9: "log100", 10: "log316", 11: "iec61966-2-4",
		12: "bt1361e", 13: "iec61966-2-1", 14: "bt2020-10", 15: "bt2020-12", 16: "smpte2084", 17: "smpte428", 18: "arib-std-b67",
	}
)

// MasteringDisplay is the metadata of SMPTE ST 2086: the x and y of green, blue, red and white in units of 0.00002,
// and then the maximum and minimum luminance in units of 0.0001 cd/m². The zero value is unspecified.
type MasteringDisplay [10]uint32

const masteringDisplayFormat = "G(%d,%d)B(%d,%d)R(%d,%d)WP(%d,%d)L(%d,%d)"

// String returns the notation of x264, x265 and ffmpeg.
func (m MasteringDisplay) String() string {
	return fmt.Sprintf(masteringDisplayFormat, m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8], m[9])
}

// UnmarshalText is the inverse of String.
func (m *MasteringDisplay) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text)+"\n", masteringDisplayFormat+"\n", &m[0], &m[1], &m[2], &m[3], &m[4], &m[5], &m[6], &m[7], &m[8], &m[9])
	if err != nil || !m.isValid() {
		return fmt.Errorf("%q is not a mastering display such as G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)", text)
	}
	return nil
}

func (m MasteringDisplay) isValid() bool {
	return max(m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7]) <= 50000 && m[9] < m[8] && m[8] <= pixel.MaxPeak*1e4
}

// ContentLight is the metadata of CTA-861.3, in cd/m². A zero field is unspecified.
type ContentLight struct {
	MaxCLL, MaxFALL uint16
}

// String returns the notation of x264, x265 and ffmpeg.
func (c ContentLight) String() string { return fmt.Sprintf("%d,%d", c.MaxCLL, c.MaxFALL) }

// UnmarshalText is the inverse of String.
func (c *ContentLight) UnmarshalText(text []byte) error {
	if _, err := fmt.Sscanf(string(text)+"\n", "%d,%d\n", &c.MaxCLL, &c.MaxFALL); err != nil {
		return fmt.Errorf("%q is not MaxCLL,MaxFALL in cd/m², such as 1000,400", text)
	}
	return nil
}

// HDRMetadata is the static metadata of HDR10.
type HDRMetadata struct {
	Display MasteringDisplay
	Light   ContentLight
}

// listOptions returns the name and the value of each field that is specified.
func (m HDRMetadata) listOptions(displayName, lightName string) (options []string) {
	if m.Display != (MasteringDisplay{}) {
		options = append(options, displayName, m.Display.String())
	}
	if m.Light != (ContentLight{}) {
		options = append(options, lightName, m.Light.String())
	}
	return options
}

// probedHDR is the HDR fields of ffprobe's side data.
type probedHDR struct {
	GreenX       Ratio  `json:"green_x"`
	GreenY       Ratio  `json:"green_y"`
	BlueX        Ratio  `json:"blue_x"`
	BlueY        Ratio  `json:"blue_y"`
	RedX         Ratio  `json:"red_x"`
	RedY         Ratio  `json:"red_y"`
	WhiteX       Ratio  `json:"white_point_x"`
	WhiteY       Ratio  `json:"white_point_y"`
	MaxLuminance Ratio  `json:"max_luminance"`
	MinLuminance Ratio  `json:"min_luminance"`
	MaxCLL       uint16 `json:"max_content"`
	MaxFALL      uint16 `json:"max_average"`

	DolbyVisionProfile int `json:"dv_profile"`
}

// describeColor sets the stream's code points and HDR metadata. The first frame's side data takes precedence.
func (s probedStream) describeColor(info *Info) error {
	info.Codes = colorspace.CICP{Primaries: findKey(primariesNames, s.Primaries), Transfer: findKey(transferNames, s.Transfer)}
	if info.Codes.Primaries == 0 && info.Matrix == yuv.BT2020 {
		info.Codes.Primaries = colorspace.PQ.Primaries
	}
	for _, d := range s.SideData {
		if d.DolbyVisionProfile == 5 {
			return errors.New("the video has Dolby Vision profile 5, whose IPT color is not supported")
		}
		var display MasteringDisplay
		for i, value := range []Ratio{d.GreenX, d.GreenY, d.BlueX, d.BlueY, d.RedX, d.RedY, d.WhiteX, d.WhiteY} {
			display[i] = uint32(math.Round(value.Float() * 50000))
		}
		if display[8], display[9] = uint32(math.Round(d.MaxLuminance.Float()*1e4)), uint32(math.Round(d.MinLuminance.Float()*1e4)); display.isValid() {
			info.HDR.Display = display
		}
		info.HDR.Light = cmp.Or(ContentLight{d.MaxCLL, d.MaxFALL}, info.HDR.Light)
	}
	return nil
}

// assumeMatrix returns the matrix of a video that names none.
func (i Info) assumeMatrix() yuv.Matrix {
	if i.Codes.Primaries == colorspace.PQ.Primaries {
		return yuv.BT2020
	}
	return guessMatrix(i.Width, i.Height)
}

// resolveColor applies the overrides in options, fills in what is unspecified, and sets Space.
func (i *Info) resolveColor(options Options) (err error) {
	i.Codes = colorspace.CICP{Primaries: cmp.Or(options.Codes.Primaries, i.Codes.Primaries), Transfer: cmp.Or(options.Codes.Transfer, i.Codes.Transfer)}
	i.HDR = HDRMetadata{cmp.Or(options.HDR.Display, i.HDR.Display), cmp.Or(options.HDR.Light, i.HDR.Light)}
	switch {
	case i.Codes.IsHDR():
		i.Codes.Primaries = cmp.Or(i.Codes.Primaries, colorspace.PQ.Primaries)
	case options.HDR != HDRMetadata{}:
		return errors.New("--mastering-display and --content-light need HDR video: add --transfer pq or --transfer hlg")
	default:
		i.HDR = HDRMetadata{}
	}
	if i.Matrix != yuv.GBR {
		i.Matrix = cmp.Or(options.Matrix, i.Matrix, i.assumeMatrix())
	}
	if i.IsAnimation() {
		if options.Codes != (colorspace.CICP{}) {
			return ErrNotVideo
		}
		i.Codes, i.Space = colorspace.SRGB, i.animation.colorTags.Space
		return nil
	}
	if i.file != nil && !i.Codes.IsHDR() && options.Codes == (colorspace.CICP{}) {
		if i.Space = i.file.readProfileSpace(); i.Space != (colorspace.Space{}) {
			i.Codes = colorspace.SRGB
			return nil
		}
	}
	if i.Space, err = i.Codes.NewSpace(cmp.Or(float64(i.HDR.Light.MaxCLL), float64(i.HDR.Display[8])/1e4)); err != nil {
		return fmt.Errorf("%w: override it with --primaries or --transfer", err)
	}
	return nil
}

// ErrNotVideo rejects color overrides for an image file.
var ErrNotVideo = errors.New("--primaries and --transfer apply to video, and not to an image file")

// ColorTags returns the tags of an animation. They are zero for other video.
func (i Info) ColorTags() imagefile.ColorTags {
	if !i.IsAnimation() {
		return imagefile.ColorTags{}
	}
	return i.animation.colorTags
}

// ConvertColor returns i in the color space of target: SDR video, PQ or HLG. With the zero target, video keeps its space,
// and rendered frames, animations and video with an ICC profile get sRGB.
func (i Info) ConvertColor(target colorspace.CICP) Info {
	switch {
	case target.IsHDR():
		if i.Format.Bits = max(i.Format.Bits, 10); i.Matrix == yuv.GBR {
			i.Range = yuv.Limited
		}
		if i.Matrix = yuv.BT2020; target.Transfer != i.Codes.Transfer {
			i.HDR = HDRMetadata{}
		}
		i.Codes = target
	case target == colorspace.SDRVideo && i.Codes != colorspace.SRGB && i.Space != colorspace.Space{}:
		if i.Codes.IsHDR() {
			i.Format.Bits = 8
		}
		if i.Codes, i.HDR = target, (HDRMetadata{}); i.Matrix != yuv.GBR {
			i.Matrix = yuv.BT709
		}
	}
	i.Space, _ = i.Codes.NewSpace(0) // the codes have been validated
	return i
}

// NewConversion returns the conversion from i to output. Between SDR video and HDR it uses BT.1886, as ITU-R BT.2408 does.
func (i Info) NewConversion(output Info) colorspace.Conversion {
	if output.Codes.IsHDR() && i.Codes.IsSDRVideo() {
		i.Space.Color.Encoding = pixel.BT1886
	}
	if i.Codes.IsHDR() && output.Codes.IsSDRVideo() {
		output.Space.Color.Encoding = pixel.BT1886
	}
	return i.Space.ConvertTo(output.Space)
}
