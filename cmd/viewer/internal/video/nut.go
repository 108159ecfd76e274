package video

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strconv"
	"time"
)

// Raw frames travel to and from ffmpeg in NUT, the one container that holds any planar format with exact timestamps.
// This file writes a single-stream NUT file, and nutreader.go reads one.

const nutFileID = "nut/multimedia container\x00"

// Packet start codes.
const (
	nutMainHeader   uint64 = 0x4E4D7A561F5F04AD
	nutStreamHeader uint64 = 0x4E5311405BF2F9DB
	nutSyncpoint    uint64 = 0x4E4BE4ADEECA4569
	nutInfo         uint64 = 0x4E49AB68B596BA78
)

// Frame flags.
const (
	nutKeyframe    = 1 << 0
	nutCodedPTS    = 1 << 3
	nutStreamID    = 1 << 4
	nutSizeMSB     = 1 << 5
	nutChecksum    = 1 << 6
	nutReserved    = 1 << 7
	nutHeaderIndex = 1 << 10
	nutMatchTime   = 1 << 11
	nutCodedFlags  = 1 << 12
)

// ticksPerSecond returns a clock rate near 60 kHz in which a frame at Rate lasts a whole number of ticks, if there is one.
func (i Info) ticksPerSecond() int {
	const nominal = 60000 // MPEG-4 Part 2 allows at most 65535
	if i.Rate.Num > nominal {
		return nominal
	}
	return nominal / i.Rate.Num * i.Rate.Num
}

// appendNUTIntegers appends each value in big-endian base 128.
func appendNUTIntegers(data []byte, values ...int) []byte {
	for _, value := range values {
		for shift := 56; shift > 0; shift -= 7 {
			if value>>shift != 0 {
				data = append(data, byte(value>>shift)|0x80)
			}
		}
		data = append(data, byte(value)&0x7F)
	}
	return data
}

func appendNUTString(data []byte, text string) []byte {
	return append(appendNUTIntegers(data, len(text)), text...)
}

// appendNUTChecksum appends the CRC-32 of data[start:]. Unlike that of hash/crc32, it is not bit-reflected.
func appendNUTChecksum(data []byte, start int) []byte {
	var crc uint32
	for _, b := range data[start:] {
		crc ^= uint32(b) << 24
		for range 8 {
			crc = crc<<1 ^ crc>>31*0x04C11DB7
		}
	}
	return binary.BigEndian.AppendUint32(data, crc)
}

// appendNUTPacket appends a packet of at most 4092 bytes.
func appendNUTPacket(data []byte, startCode uint64, payload []byte) []byte {
	data = appendNUTIntegers(binary.BigEndian.AppendUint64(data, startCode), len(payload)+4)
	return appendNUTChecksum(append(data, payload...), len(data))
}

// newNUTMuxer returns the stream header, and a function that writes one frame.
func newNUTMuxer(info Info) (header []byte, write frameWriter) {
	const version, maxDistance, ptsShift, stringType = 3, 65536, 7, 2
	const fieldCount, frameCodeCount = 6, 255
	clockRate, aspect := info.ticksPerSecond(), info.PixelAspect
	if !aspect.isKnown() {
		aspect = Ratio{}
	}
	main := appendNUTIntegers(nil, version, 1, maxDistance, 1, 1, clockRate, // one stream and one time base
		nutKeyframe|nutCodedPTS|nutSizeMSB|nutChecksum, fieldCount, 0, 1, 0, 0, 0, frameCodeCount, // frame code 0 has explicit times and sizes
		0) // no elided headers
	stream := appendNUTIntegers(appendNUTString([]byte{0, 0}, string(info.fourCC())), // stream 0 is video
		0, ptsShift, clockRate, 0, 0, 0, info.Width, info.Height, aspect.Num, aspect.Den, 0)
	rate := slices.Concat(appendNUTString([]byte{1, 0, 0, 0, 1}, "r_frame_rate"), // one tag of stream 0
		appendNUTString([]byte{stringType}, strconv.Itoa(info.Rate.Num)+"/"+strconv.Itoa(info.Rate.Den)))
	header = appendNUTPacket(appendNUTPacket(appendNUTPacket([]byte(nutFileID), nutMainHeader, main), nutStreamHeader, stream), nutInfo, rate)

	var syncpoint, prefix []byte
	return header, func(w io.Writer, frame Frame) error {
		pts := int(math.Round(float64(frame.Time) * float64(clockRate) / float64(time.Second)))
		syncpoint = appendNUTIntegers(syncpoint[:0], pts, 0)
		prefix = appendNUTPacket(prefix[:0], nutSyncpoint, syncpoint)
		prefix = appendNUTChecksum(appendNUTIntegers(prefix, 0, pts+1<<ptsShift, len(frame.Pixels)), len(prefix))
		return writeAll(w, prefix, frame.Pixels)
	}
}
