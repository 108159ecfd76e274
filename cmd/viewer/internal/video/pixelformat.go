package video

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/pipeline/yuv"
)

// pixelFormat is ffprobe's descriptor of a pixel format.
type pixelFormat struct {
	Name         string
	ChromaShiftX int `json:"log2_chroma_w"`
	ChromaShiftY int `json:"log2_chroma_h"`
	Flags        struct{ RGB, Alpha, Palette int }
	Components   []struct {
		BitDepth int `json:"bit_depth"`
	}
}

// describeSamples sets the smallest planar format that holds the video's samples, and its range.
func (f *probedFile) describeSamples(info *Info) error {
	index := slices.IndexFunc(f.PixelFormats, func(p pixelFormat) bool { return p.Name == f.video.PixelFormat })
	if index < 0 || len(f.PixelFormats[index].Components) == 0 {
		return fmt.Errorf("the pixel format (%s) is not supported", f.video.PixelFormat)
	}
	p := f.PixelFormats[index]
	format := yuv.Format{Sampling: yuv.Chroma444, Bits: 16, Alpha: p.Flags.Alpha == 1 || f.alphaDecoder() != ""}
	isRGB := p.Flags.RGB == 1 || p.Flags.Palette == 1 || len(p.Components) == 2 // no planar format has gray and alpha
	switch {
	case isRGB:
		info.Matrix = yuv.GBR
	case len(p.Components) == 1:
		format.Sampling = yuv.Gray
	case p.ChromaShiftX > 0 && p.ChromaShiftY > 0:
		format.Sampling = yuv.Chroma420
	case p.ChromaShiftX > 0:
		format.Sampling = yuv.Chroma422
	}
	for _, bits := range []int{12, 10, 8} {
		if p.Components[0].BitDepth <= bits && (bits != 12 || !format.Alpha || format.Sampling != yuv.Chroma420) { // there is no yuva420p12
			format.Bits = bits
		}
	}
	info.Format, info.Range = format, yuv.Limited
	if isRGB || f.video.ColorRange == "pc" || strings.HasPrefix(p.Name, "yuvj") || format.Sampling == yuv.Gray && f.video.ColorRange != "tv" {
		info.Range = yuv.Full
	}
	return nil
}

// alphaDecoder returns the decoder for a VP8 or VP9 stream with alpha, which ffmpeg's default decoders ignore, or "".
func (f *probedFile) alphaDecoder() string {
	if f.video.Tags.get("alpha_mode") != "1" {
		return ""
	}
	return map[string]string{"vp8": "libvpx", "vp9": "libvpx-vp9"}[f.video.Codec]
}

var samplingNames = map[yuv.Sampling]string{yuv.Chroma420: "420", yuv.Chroma422: "422", yuv.Chroma444: "444", yuv.Gray: "mono"}

// pixelFormatName returns ffmpeg's name for the frames' layout.
func (i Info) pixelFormatName() string {
	alpha, depth := "", ""
	if i.Format.Alpha {
		alpha = "a"
	}
	if i.Format.Bits > 8 {
		depth = fmt.Sprintf("%dle", i.Format.Bits)
	}
	switch {
	case i.Matrix == yuv.GBR:
		return "gbr" + alpha + "p" + depth
	case i.Format.Sampling == yuv.Gray:
		return "gray" + depth
	}
	return "yuv" + alpha + samplingNames[i.Format.Sampling] + "p" + depth
}

// fourCC returns NUT's codec tag for raw frames with chroma planes.
func (i Info) fourCC() []byte {
	family, planeCount := byte('Y'), byte('3')
	if i.Matrix == yuv.GBR {
		family = 'G'
	}
	if i.Format.Alpha {
		planeCount = '4'
	}
	if family == 'Y' && !i.Format.Alpha && i.Format.Bits == 8 {
		return []byte(map[yuv.Sampling]string{yuv.Chroma420: "I420", yuv.Chroma422: "Y42B", yuv.Chroma444: "444P"}[i.Format.Sampling])
	}
	return []byte{family, planeCount, map[yuv.Sampling]byte{yuv.Chroma420: 11, yuv.Chroma422: 10}[i.Format.Sampling], byte(i.Format.Bits)}
}
