package imagefile

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/jpeg"
	"io"
	"iter"
	"math"
	"slices"
)

// The second bytes of JPEG's markers.
const (
	jpegBaselineFrame    = 0xc0
	jpegExtendedFrame    = 0xc1
	jpegProgressiveFrame = 0xc2
	jpegFirstRestart     = 0xd0
	jpegStartOfImage     = 0xd8
	jpegEndOfImage       = 0xd9
	jpegStartOfScan      = 0xda
	jpegRestartInterval  = 0xdd
	jpegApp0             = 0xe0
	jpegApp1             = 0xe1
	jpegApp2             = 0xe2
	jpegApp13            = 0xed
	jpegComment          = 0xfe
)

// unsupportedJPEGProcesses names the coding processes that image/jpeg lacks, by their frame markers.
var unsupportedJPEGProcesses = map[byte]string{0xc3: "lossless", 0xc9: "arithmetic", 0xca: "arithmetic", 0xcb: "arithmetic"}

func decodeJPEG(_ context.Context, r io.Reader) (*Image, error) {
	file, err := readWithinLimits(r, decodeJPEGConfig)
	if err != nil {
		return nil, err
	}
	if lacksOnlyEndMarker(file) {
		file = append(file, 0xff, jpegEndOfImage) // a truncated last scan still fails to decode
	}
	stored, err := decodePixels(file, jpeg.Decode)
	if err != nil {
		return nil, err
	}
	return parseJPEGSegments(file).newImage(stored, false), nil
}

// decodeJPEGConfig names the coding process where [jpeg.DecodeConfig] reports an unknown marker.
func decodeJPEGConfig(r io.Reader) (image.Config, error) {
	var header bytes.Buffer
	config, err := jpeg.DecodeConfig(io.TeeReader(r, &header))
	if _, unsupported := errors.AsType[jpeg.UnsupportedError](err); unsupported {
		_, _ = io.CopyN(&header, r, maxJPEGSegmentBytes) // completes the segment, if the file has it
		for marker, data := range splitJPEGSegments(header.Bytes()) {
			if process, ok := unsupportedJPEGProcesses[marker]; ok {
				return config, unsupportedf("%s coding", process)
			}
			if marker == jpegExtendedFrame && len(data) > 0 && data[0] != 8 {
				return config, unsupportedf("%d-bit precision", data[0])
			}
		}
	}
	return config, err
}

// splitJPEGSegments yields each segment's marker and data, through the end marker. It skips entropy-coded data and padding.
func splitJPEGSegments(file []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for rest := file[2:]; ; {
			if _, rest, _ = bytes.Cut(rest, []byte{0xff}); len(rest) == 0 {
				return
			}
			switch marker := rest[0]; {
			case marker == jpegEndOfImage:
				yield(marker, nil)
				return
			case marker == 0 || marker == 0xff || marker >= jpegFirstRestart && marker <= jpegStartOfImage:
			case len(rest) < 3:
				return
			default:
				end := 1 + int(rest[1])<<8 + int(rest[2])
				if end < 3 || end > len(rest) || !yield(marker, rest[3:end]) {
					return
				}
				rest = rest[end:]
			}
		}
	}
}

// lacksOnlyEndMarker reports whether file has no end marker, but scans that refine every coefficient of every component.
func lacksOnlyEndMarker(file []byte) bool {
	var pending [256]uint64 // a bit for each coefficient, by component identifier
	progressive := false
	for marker, data := range splitJPEGSegments(file) {
		switch {
		case marker == jpegEndOfImage:
			return false
		case marker >= jpegBaselineFrame && marker <= jpegProgressiveFrame:
			progressive = marker == jpegProgressiveFrame
			for i := 6; i < len(data); i += 3 {
				pending[data[i]] = math.MaxUint64
			}
		case marker == jpegStartOfScan && len(data) >= 6:
			components, spectrum := data[1:len(data)-3], data[len(data)-3:]
			finished := uint64(math.MaxUint64)
			if first, last, pointTransform := spectrum[0], spectrum[1], spectrum[2]&15; progressive && pointTransform != 0 {
				finished = 0
			} else if progressive {
				finished = uint64(2)<<last - uint64(1)<<first
			}
			for component := range slices.Chunk(components, 2) {
				pending[component[0]] &^= finished
			}
		}
	}
	return pending == [256]uint64{}
}
