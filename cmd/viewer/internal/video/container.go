package video

import (
	"path/filepath"
	"strings"
)

// Container is a video file format that can be written. It is immutable.
type Container struct {
	Name string // as in messages

	muxer          string
	options        string     // of the muxer
	ticksPerSecond int        // if the muxer has a fixed time base; ffmpeg 5.1 gives bitstream filters wrong times unless the encoder shares it
	encoders       []*encoder // in order of preference

	// copied lists the codecs that are muxed unchanged. Other audio and text subtitles are transcoded.
	copied                      string
	audioEncoder, textEncoder   string
	audioFilter                 string // converts to a channel layout that audioEncoder takes
	vendorTagOptions            string // make the muxer write any key
	hasFieldOrder               bool
	hasCoverArt, hasAttachments bool
}

const anyQuickTimeKey = "-movflags use_metadata_tags"

const (
	mpegCodecs = "h264 hevc mpeg4 mpeg2video mjpeg aac mp3 ac3 eac3 alac "
	pcmCodecs  = "pcm_s16le pcm_s16be pcm_s24le pcm_s24be "
	webmCodecs = "vp8 vp9 av1 opus vorbis webvtt "
)

// Containers that callers select without a file extension.
var (
	Y4M  = &Container{Name: "Y4M", hasFieldOrder: true} // needs no ffmpeg
	APNG = &Container{Name: "PNG", muxer: "apng", encoders: []*encoder{apng}}
)

var containersByExtension = map[string]*Container{
	".y4m": Y4M,
	".mp4": {
		Name: "MP4", muxer: "mp4", options: "-strict unofficial", // admits MP3 below 16 kHz
		encoders: []*encoder{x265, x264, openH264, vp9, mpeg4}, copied: mpegCodecs + "vp9 av1 opus mov_text dvd_subtitle",
		audioEncoder: "aac", textEncoder: "mov_text", vendorTagOptions: anyQuickTimeKey, hasFieldOrder: true, hasCoverArt: true,
	},
	".mov": {
		Name: "QuickTime", muxer: "mov", encoders: []*encoder{x265, x264, openH264, proRes, mpeg4}, copied: mpegCodecs + pcmCodecs + "prores dnxhd qtrle png mov_text",
		audioEncoder: "aac", textEncoder: "mov_text", vendorTagOptions: anyQuickTimeKey, hasFieldOrder: true,
	},
	".mkv": {
		Name: "Matroska", muxer: "matroska", ticksPerSecond: 1000, encoders: []*encoder{x265, x264, openH264, vp9, ffv1},
		copied:       mpegCodecs + pcmCodecs + webmCodecs + "prores ffv1 pcm_s32le pcm_f32le mp2 flac dts truehd subrip ass dvd_subtitle dvb_subtitle hdmv_pgs_subtitle",
		audioEncoder: "flac", textEncoder: "ass", hasFieldOrder: true, hasAttachments: true,
	},
	".webm": {
		Name: "WebM", muxer: "webm", ticksPerSecond: 1000, encoders: []*encoder{vp9, vp9Alpha}, copied: webmCodecs,
		textEncoder: "webvtt", audioFilter: "aformat=channel_layouts=mono|stereo|3.0|quad|5.0|5.1|6.1|7.1", // the muxer selects Opus, or else Vorbis
	},
}

// ContainerOf returns the container for a path's extension.
func ContainerOf(path string) (*Container, bool) {
	c, ok := containersByExtension[strings.ToLower(filepath.Ext(path))]
	return c, ok
}
