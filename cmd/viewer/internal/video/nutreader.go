package video

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"time"
)

// nutFrameCode holds the defaults that a frame's first byte selects.
type nutFrameCode struct{ flags, ptsDelta, sizeMultiplier, sizeRemainder, reservedCount, headerIndex int }

// nutReader demuxes the single raw video stream that ffmpeg writes. After an error, its methods return zeros.
type nutReader struct {
	stream *bufio.Reader
	err    error
	offset int // in the stream, in bytes

	frameCodes        []nutFrameCode
	elidedHeaders     [][]byte
	timeBase          Ratio
	ptsShift, lastPTS int
	width, height     int
	pixelAspect       Ratio
}

// newNUTReader reads up to the first frame.
func newNUTReader(stream *bufio.Reader) (*nutReader, error) {
	r := &nutReader{stream: stream, elidedHeaders: [][]byte{nil}}
	r.skip(len(nutFileID))
	r.readPackets()
	return r, r.err
}

func (r *nutReader) readByte() (value byte) {
	if r.err == nil {
		value, r.err = r.stream.ReadByte()
		r.offset++
	}
	return value
}

func (r *nutReader) skip(count int) {
	if r.err == nil {
		_, r.err = r.stream.Discard(count)
		r.offset += count
	}
}

func (r *nutReader) readUnsigned() (value int) {
	for {
		b := r.readByte()
		if value = value<<7 | int(b&0x7F); b < 0x80 {
			return value
		}
	}
}

func (r *nutReader) readSigned() int {
	value := r.readUnsigned() + 1
	return value >> 1 * (1 - value&1*2)
}

// readPackets reads every packet before the next frame. Only a packet starts with 'N'.
func (r *nutReader) readPackets() {
	for r.err == nil {
		var head []byte
		if head, r.err = r.stream.Peek(1); r.err != nil || head[0] != 'N' {
			return
		}
		if head, r.err = r.stream.Peek(8); r.err != nil {
			return
		}
		startCode := binary.BigEndian.Uint64(head)
		r.skip(8)
		size := r.readUnsigned()
		if size > 4096 {
			r.skip(4) // the header's checksum
		}
		end := r.offset + size
		switch startCode {
		case nutMainHeader:
			r.readMainHeader()
		case nutStreamHeader:
			r.readStreamHeader()
		case nutSyncpoint:
			r.lastPTS = r.readUnsigned()
		}
		r.skip(end - r.offset)
	}
}

func (r *nutReader) skipIntegers(count int) {
	for range count {
		r.readUnsigned()
	}
}

func (r *nutReader) readMainHeader() {
	r.skipIntegers(4) // version, stream count, maximum distance, time base count
	r.timeBase = Ratio{r.readUnsigned(), r.readUnsigned()}
	r.frameCodes, r.elidedHeaders = nil, r.elidedHeaders[:1]
	for code := (nutFrameCode{sizeMultiplier: 1}); len(r.frameCodes) < 256 && r.err == nil; {
		code.flags, code.sizeRemainder, code.reservedCount = r.readUnsigned(), 0, 0
		var ignored int
		count, fieldCount := -1, r.readUnsigned()
		if fieldCount > 0 {
			code.ptsDelta = r.readSigned()
		}
		fields := []*int{&code.sizeMultiplier, &ignored, &code.sizeRemainder, &code.reservedCount, &count, &ignored, &code.headerIndex}
		for _, field := range fields[:min(max(fieldCount-1, 0), len(fields))] {
			*field = r.readUnsigned()
		}
		if count < 0 {
			count = code.sizeMultiplier - code.sizeRemainder
		}
		for range count {
			if len(r.frameCodes) == 'N' {
				r.frameCodes = append(r.frameCodes, nutFrameCode{})
			}
			r.frameCodes = append(r.frameCodes, code)
			code.sizeRemainder++
		}
	}
	for range r.readUnsigned() {
		header := make([]byte, r.readUnsigned())
		for index := range header {
			header[index] = r.readByte()
		}
		r.elidedHeaders = append(r.elidedHeaders, header)
	}
}

func (r *nutReader) readStreamHeader() {
	r.skipIntegers(2)        // stream ID and class
	r.skip(r.readUnsigned()) // codec tag
	r.skipIntegers(1)        // time base index
	r.ptsShift = r.readUnsigned()
	r.skipIntegers(3)        // maximum PTS distance, decode delay, flags
	r.skip(r.readUnsigned()) // codec data
	r.width, r.height, r.pixelAspect = r.readUnsigned(), r.readUnsigned(), Ratio{r.readUnsigned(), r.readUnsigned()}
}

// readFrame fills pixels and returns the frame's timestamp, or io.EOF after the last frame.
func (r *nutReader) readFrame(pixels []byte) (time.Duration, error) {
	if r.readPackets(); r.err != nil {
		return 0, r.err
	}
	code := r.frameCodes[r.readByte()]
	readIfFlag := func(flag, fallback int) int {
		if code.flags&flag != 0 {
			return r.readUnsigned()
		}
		return fallback
	}
	code.flags ^= readIfFlag(nutCodedFlags, 0)
	readIfFlag(nutStreamID, 0)
	switch coded, modulus := readIfFlag(nutCodedPTS, -1), 1<<r.ptsShift; {
	case coded < 0:
		r.lastPTS += code.ptsDelta
	case coded < modulus: // the low bits of a time near the previous one
		base := r.lastPTS - (modulus-1)/2
		r.lastPTS = base + (coded-base)&(modulus-1)
	default:
		r.lastPTS = coded - modulus
	}
	size := code.sizeRemainder + code.sizeMultiplier*readIfFlag(nutSizeMSB, 0)
	readIfFlag(nutMatchTime, 0)
	headerIndex := readIfFlag(nutHeaderIndex, code.headerIndex)
	if r.skipIntegers(readIfFlag(nutReserved, code.reservedCount)); code.flags&nutChecksum != 0 {
		r.skip(4)
	}
	if size > 4096 {
		headerIndex = 0
	}
	if r.err == nil && size != len(pixels) {
		return 0, fmt.Errorf("ffmpeg decoded a frame of %d bytes, expected %d", size, len(pixels))
	}
	_, err := io.ReadFull(r.stream, pixels[copy(pixels, r.elidedHeaders[headerIndex]):])
	if cmp.Or(r.err, err) != nil {
		return 0, errTruncatedFrame
	}
	return toDuration(float64(r.lastPTS) * r.timeBase.Float()), nil
}
