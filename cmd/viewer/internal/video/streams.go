package video

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var textSubtitleCodecs = []string{"subrip", "ass", "ssa", "webvtt", "mov_text", "text"}

// sideDataNames names the side data that affects playback, and that raw frames do not carry.
var sideDataNames = map[string]string{
	"ATSC A53 Part 4 Closed Captions": "closed captions", "Spherical Mapping": "360° projection", "Stereo 3D": "stereo 3D layout",
	"DOVI configuration record": "Dolby Vision metadata", "HDR Dynamic Metadata SMPTE2094-40 (HDR10+)": "HDR10+ metadata",
	"ICC Profile": "ICC profile", "ICC profile": "ICC profile",
}

// describe names a stream in a list of losses.
func (s probedStream) describe() string {
	if s.Disposition.CoverArt == 1 {
		return "cover art"
	}
	codec := s.Codec
	if s.Type == "data" && !strings.HasPrefix(s.CodecTag, "[") {
		codec = s.CodecTag
	}
	return fmt.Sprintf("%s stream %d (%s)", s.Type, s.Index, cmp.Or(codec, "unknown codec"))
}

// otherStreams returns the streams with content of their own, except the processed video.
func (f *probedFile) otherStreams() []probedStream {
	return slices.DeleteFunc(slices.Clone(f.Streams), func(s probedStream) bool {
		isMetadata := s.Type == "data" && (s.CodecTag == "tmcd" || s.CodecTag == "text") // a timecode or chapters, which the muxer rebuilds
		isEmpty := s.Type == "audio" && s.Channels == 0 && f.allowsDiscontinuities()     // declared in a program table, but never sent
		return s.Index == f.video.Index || isMetadata || isEmpty
	})
}

// timecode returns the first frame's timecode, or "".
func (f *probedFile) timecode() string {
	timecode := cmp.Or(f.video.Tags.get("timecode"), f.Format.Tags.get("timecode"))
	for _, s := range f.Streams {
		timecode = cmp.Or(timecode, s.Tags.get("timecode"))
	}
	return timecode
}

// hasVendorTags reports whether the file has reverse-DNS keys, as phones write.
// The tag layout that holds them has no cover art, so a file with cover art counts as having none.
func (f *probedFile) hasVendorTags() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(f.Format.Tags)), func(key string) bool { return strings.Contains(key, ".") }) &&
		!slices.ContainsFunc(f.Streams, func(s probedStream) bool { return s.Disposition.CoverArt == 1 })
}

// mapStreams returns the options that carry file's other streams and metadata from input 1, and names what cannot be carried.
// Further video streams are not processed. Those that cannot be copied are encoded with e.
func (c *Container) mapStreams(file *probedFile, e *encoder) (args, losses []string) {
	holdsStreams := c.copied != ""
	for _, data := range file.video.SideData {
		if name := sideDataNames[data.Type]; name != "" && !slices.Contains(losses, name) {
			losses = append(losses, name)
		}
	}
	if file.timecode() != "" && !holdsStreams {
		losses = append(losses, "timecode")
	}
	outputIndex, videoCount := 1, 1
	for _, s := range file.otherStreams() {
		var options []string
		setCodec := func(name string) { options = append(options, fmt.Sprintf("-c:%d", outputIndex), name) }
		switch isCoverArt := s.Disposition.CoverArt == 1; {
		case !holdsStreams, isCoverArt && !c.hasCoverArt:
		case isCoverArt, s.Type == "attachment" && c.hasAttachments, slices.Contains(strings.Fields(c.copied), s.Codec):
			setCodec("copy")
		case s.Type == "video" && s.PixelFormat != "":
			options = e.codecArgs(videoCount)
		case s.Type == "audio" && s.Codec != "" && c.audioEncoder != "":
			setCodec(c.audioEncoder)
		case s.Type == "audio" && s.Codec != "":
			options = []string{fmt.Sprintf("-filter:%d", outputIndex), c.audioFilter}
		case slices.Contains(textSubtitleCodecs, s.Codec):
			setCodec(c.textEncoder)
		}
		if options == nil {
			losses = append(losses, s.describe())
			continue
		}
		args = append(append(args, "-map", fmt.Sprintf("1:%d", s.Index)), options...)
		if outputIndex++; s.Type == "video" {
			videoCount++
		}
	}
	if !holdsStreams {
		return nil, losses
	}
	for _, tag := range [][2]string{{"language", file.video.Tags.get("language")}, {"title", file.video.Tags.get("title")}, {"timecode", file.timecode()}} {
		if tag[1] != "" {
			args = append(args, "-metadata:s:0", tag[0]+"="+tag[1])
		}
	}
	if c.vendorTagOptions != "" && file.hasVendorTags() {
		args = append(args, strings.Fields(c.vendorTagOptions)...)
	}
	return append(args, "-map_metadata", "1"), losses
}
