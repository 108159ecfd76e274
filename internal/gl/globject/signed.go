package globject

import (
	"encoding/binary"
	"math"

	"github.com/go-gl/gl/v4.6-core/gl"
	"github.com/x448/float16"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// NVIDIA's pixel transfers convert SNORM incorrectly: off by one code value, or to zero. So
// SNORM texels are transferred in their own type, and converted to floats on the CPU.

// signedTransfer is the format and type that an SNORM format is stored in, and their channels.
func (f *Format) signedTransfer() (format, xtype uint32, channels int) {
	format, _ = f.Transfer()
	xtype, channels = gl.SHORT, f.Channels
	if f.Element == driver.Float16 {
		xtype = gl.BYTE
	}
	if f.Internal == gl.RGB8_SNORM || f.Internal == gl.RGB16_SNORM {
		format, channels = gl.RGB, 3
	}
	return format, xtype, channels
}

// eachSigned pairs each stored channel with its float, which has twice its bytes. A fourth channel that is not stored gets nil.
func (f *Format) eachSigned(stored, floats []byte, channels int, visit func(code, float []byte)) {
	size := f.Element.Bytes()
	for i := range len(floats) / size {
		var code []byte
		if i%f.Channels < channels {
			code, stored = stored[:size/2], stored[size/2:]
		}
		visit(code, floats[i*size:][:size])
	}
}

func (im *Image) readSigned(level int, buffer uint32) {
	format, xtype, channels := im.Format.signedTransfer()
	stored, floats := make([]byte, im.Bytes(level)/2/im.Format.Channels*channels), make([]byte, im.Bytes(level))
	transferBuffer := bufferOf(stored)
	defer glstate.Delete(gl.DeleteBuffers, transferBuffer)
	im.pack(level, transferBuffer, format, xtype, len(stored))
	gl.GetNamedBufferSubData(transferBuffer, 0, len(stored), gl.Ptr(stored))

	im.Format.eachSigned(stored, floats, channels, func(code, float []byte) {
		value := float32(1)
		switch len(code) {
		case 1:
			value = max(float32(int8(code[0]))/math.MaxInt8, -1)
		case 2:
			value = max(float32(int16(binary.NativeEndian.Uint16(code)))/math.MaxInt16, -1)
		}
		if len(float) == 2 {
			binary.NativeEndian.PutUint16(float, float16.Fromfloat32(value).Bits())
		} else {
			binary.NativeEndian.PutUint32(float, math.Float32bits(value))
		}
	})
	converted := bufferOf(floats)
	defer glstate.Delete(gl.DeleteBuffers, converted)
	gl.CopyNamedBufferSubData(converted, buffer, 0, 0, len(floats))
}

func (im *Image) writeSigned(level int, buffer uint32) {
	format, xtype, channels := im.Format.signedTransfer()
	stored, floats := make([]byte, im.Bytes(level)/2/im.Format.Channels*channels), make([]byte, im.Bytes(level))
	gl.GetNamedBufferSubData(buffer, 0, len(floats), gl.Ptr(floats))

	im.Format.eachSigned(stored, floats, channels, func(code, float []byte) {
		switch len(code) {
		case 1:
			code[0] = byte(quantize(float16.Frombits(binary.NativeEndian.Uint16(float)).Float32(), math.MaxInt8))
		case 2:
			binary.NativeEndian.PutUint16(code, uint16(quantize(math.Float32frombits(binary.NativeEndian.Uint32(float)), math.MaxInt16)))
		}
	})
	transferBuffer := bufferOf(stored)
	defer glstate.Delete(gl.DeleteBuffers, transferBuffer)
	im.unpack(level, transferBuffer, format, xtype)
}

// quantize gives the nearest code, where maxCode represents 1. NaN is 0.
func quantize(value float32, maxCode float64) int {
	if math.IsNaN(float64(value)) {
		return 0
	}
	return int(math.Round(maxCode * float64(min(max(value, -1), 1))))
}

func bufferOf(bytes []byte) uint32 {
	buffer := glstate.Create(gl.CreateBuffers)
	gl.NamedBufferData(buffer, len(bytes), gl.Ptr(bytes), gl.STREAM_COPY)
	return buffer
}
