package video

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/glcuda/glcuda/cmd/viewer/internal/ffmpeg"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// demuxers are the formats that ffmpeg may detect. They exclude playlists and image sequences, which open other files.
const demuxers = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,ogg,asf,mxf,nut,ivf,dv,gif,apng,png_pipe,h264,hevc,m4v,obu"

func inputArgs(path string) []string {
	return []string{"-protocol_whitelist", "file", "-format_whitelist", demuxers, "-i", ffmpeg.FileURL(path)}
}

// probedStream is a stream in ffprobe's report.
type probedStream struct {
	Index, Width, Height, Channels int

	Type           string `json:"codec_type"`
	Codec          string `json:"codec_name"`
	CodecTag       string `json:"codec_tag_string"`
	PixelFormat    string `json:"pix_fmt"`
	ColorSpace     string `json:"color_space"`
	Primaries      string `json:"color_primaries"`
	Transfer       string `json:"color_transfer"`
	ColorRange     string `json:"color_range"`
	ChromaLocation string `json:"chroma_location"`
	FieldOrder     string `json:"field_order"`
	BaseRate       Ratio  `json:"r_frame_rate"`
	AverageRate    Ratio  `json:"avg_frame_rate"`
	TimeBase       Ratio  `json:"time_base"`
	Start          string `json:"start_time"`
	Duration       string
	SideData       []sideData `json:"side_data_list"`
	Tags           probedTags
	Disposition    struct {
		CoverArt int `json:"attached_pic"`
	}
}

type sideData struct {
	probedHDR
	Type     string `json:"side_data_type"`
	Rotation float64
}

type probedTags map[string]string

// get returns the value of a lower-case key. Matroska has its keys in upper case.
func (t probedTags) get(key string) string { return cmp.Or(t[key], t[strings.ToUpper(key)]) }

// probedFile is ffprobe's report on a file.
type probedFile struct {
	Streams      []probedStream
	PixelFormats []pixelFormat `json:"pixel_formats"`
	Format       struct {
		Name     string `json:"format_name"`
		Duration string
		Tags     probedTags
	}

	path            string
	video           probedStream // the stream to process
	packetCount     int          // of video, from its first keyframe; 0 unless scanPackets has run
	startsInsideGOP bool
}

// parseNumber returns 0 for ffprobe's "N/A".
func parseNumber(text string) float64 {
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

func probeFile(ctx context.Context, path string) (*probedFile, error) {
	output, err := ffmpeg.Output(ctx, nil, "ffprobe", append(inputArgs(path), "-show_streams", "-show_format", "-show_pixel_formats", "-of", "json")...)
	switch {
	case errors.Is(err, ffmpeg.ErrMissing):
		return nil, err
	case err != nil && strings.Contains(err.Error(), demuxers):
		return nil, errors.New("not an image or a video in a supported format")
	case err != nil:
		return nil, fmt.Errorf("not an image or a video, or a truncated one (%w)", err)
	}
	f := &probedFile{path: path}
	if err := json.Unmarshal(output, f); err != nil {
		return nil, fmt.Errorf("ffprobe: %w", err)
	}
	index := slices.IndexFunc(f.Streams, func(s probedStream) bool { return s.Type == "video" && s.Disposition.CoverArt == 0 })
	if index < 0 {
		return nil, errNoVideo
	}
	f.video = f.Streams[index]
	return f, f.video.validate()
}

func (s probedStream) validate() error {
	switch {
	case s.PixelFormat == "":
		return fmt.Errorf("ffmpeg cannot decode the %s stream: the stream is damaged, or the decoder is missing", s.Codec)
	case s.ColorSpace != "" && s.ColorSpace != "gbr" && s.ColorSpace != "reserved" && matricesByName[s.ColorSpace] == 0:
		return fmt.Errorf("the color matrix (%s) must be BT.601, BT.709 or BT.2020", s.ColorSpace)
	}
	return imagefile.CheckSize(s.Width, s.Height)
}

func (f *probedFile) hasDemuxer(names ...string) bool {
	name, _, _ := strings.Cut(f.Format.Name, ",")
	return slices.Contains(names, name)
}

// allowsDiscontinuities reports whether timestamps may jump. ffmpeg then rewrites them, based on the streams that it reads.
func (f *probedFile) allowsDiscontinuities() bool { return f.hasDemuxer("mpegts", "mpeg", "ogg") }

// syncArgs returns an output that discards every audio and video stream of input inputIndex. With it,
// the decoding and the encoding process read the same streams, and so rewrite timestamps identically.
func (f *probedFile) syncArgs(inputIndex int) (args []string) {
	if !f.allowsDiscontinuities() {
		return nil
	}
	for _, s := range f.Streams {
		if s.Width > 0 && s.Type == "video" || s.Channels > 0 {
			args = append(args, "-map", fmt.Sprintf("%d:%d", inputIndex, s.Index))
		}
	}
	return append(args, "-c", "copy", "-f", "null", "-")
}

// describe returns the video's properties, except its size and pixel aspect, which the decoder gives after rotation.
func (f *probedFile) describe(ctx context.Context) (info Info, err error) {
	v := f.video
	info = Info{Siting: sitingsByName[v.ChromaLocation], Matrix: matricesByName[v.ColorSpace], file: f}
	if err := f.describeSamples(&info); err != nil {
		return info, err
	}
	// The base rate is exact where the average is rounded, but can be a multiple of the real rate.
	if info.Rate = v.AverageRate; !info.Rate.isKnown() || math.Abs(v.BaseRate.Float()/info.Rate.Float()-1) < 0.01 {
		info.Rate = v.BaseRate
	}
	if !info.Rate.isKnown() {
		info.Rate = defaultRate
	}
	if ntsc := (Ratio{1000 * int(math.Round(info.Rate.Float())), 1001}); math.Abs(ntsc.Float()/info.Rate.Float()-1) < 1e-6 {
		info.Rate = ntsc // Matroska reports 60000/1001 as 19001/317
	}
	info.FrameCount = int(math.Round(parseNumber(f.Format.Duration) * info.Rate.Float()))
	if f.hasDemuxer("gif", "apng") {
		info.animation, err = readAnimation(f.path)
		return info, err
	}
	info.Field = f.probeFirstFrame(ctx)
	err = f.video.describeColor(&info)
	return info, err
}

// probeFirstFrame returns the field order, and adds the first frame's side data to the stream's.
// The frame's flags take precedence over the container's, which are often absent.
func (f *probedFile) probeFirstFrame(ctx context.Context) yuv.Field {
	var report struct {
		Frames []struct {
			Interlaced int        `json:"interlaced_frame"`
			TopFirst   int        `json:"top_field_first"`
			SideData   []sideData `json:"side_data_list"`
		}
	}
	output, _ := ffmpeg.Output(ctx, nil, "ffprobe", append(inputArgs(f.path),
		"-select_streams", strconv.Itoa(f.video.Index), "-read_intervals", "%+#2", "-show_frames", "-of", "json")...)
	_ = json.Unmarshal(output, &report) // the first packets need not be decodable, and the decoder reports any other failure
	field := map[string]yuv.Field{"tt": yuv.TopField, "tb": yuv.TopField, "bb": yuv.BottomField, "bt": yuv.BottomField}[f.video.FieldOrder]
	if len(report.Frames) > 0 {
		frame := report.Frames[0]
		if f.video.SideData = append(f.video.SideData, frame.SideData...); frame.Interlaced == 1 {
			field = map[int]yuv.Field{0: yuv.BottomField, 1: yuv.TopField}[frame.TopFirst]
		}
	}
	if slices.ContainsFunc(f.video.SideData, func(s sideData) bool { return s.Rotation != 0 }) {
		return yuv.Progressive // rotated rows are no longer fields
	}
	return field
}
