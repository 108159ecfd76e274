package video

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
)

// readProfileSpace returns the space of the video's ICC profile in a QuickTime or MP4 file, which ffprobe reports but does not print.
// It is zero without a valid RGB profile.
func (f *probedFile) readProfileSpace() (space colorspace.Space) {
	if !f.hasDemuxer("mov") || !slices.ContainsFunc(f.video.SideData, func(s sideData) bool { return sideDataNames[s.Type] == "ICC profile" }) {
		return space
	}
	_, data, _ := bytes.Cut(readMovieBox(f.path), []byte("colrprof"))
	if profile, err := colorspace.ParseProfile(data); err == nil && profile.ChannelCount == 3 {
		space, _ = profile.NewSpace() // zero on an error; the profile is reported as lost in any case
	}
	return space
}

// readMovieBox returns the start of the moov box, or nil.
func readMovieBox(path string) []byte {
	const maxBytes = 64 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	var header [16]byte
	for offset, size := int64(0), int64(1); size > 0; offset += size {
		if _, err := file.ReadAt(header[:], offset); err != nil {
			break
		}
		if size = int64(binary.BigEndian.Uint32(header[:])); size == 1 {
			size = int64(binary.BigEndian.Uint64(header[8:]))
		}
		if string(header[4:8]) == "moov" {
			box, _ := io.ReadAll(io.NewSectionReader(file, offset, min(size, maxBytes))) // the decoder reports a read error
			return box
		}
	}
	return nil
}
