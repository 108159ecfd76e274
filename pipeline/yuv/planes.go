package yuv

import (
	"math"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/builtin"
	"github.com/glcuda/glcuda/stage"
)

// offerPlanes lets a following stage resample the samples of a progressive image without decoding all of it.
// textures are the Y, U and V inputs of the decoding kernel, and decode its arguments.
func (i *Image) offerPlanes(g *stage.Graph, key any, textures [3]stage.Resource, decode *builtin.YUVDecodeArgs) {
	planes := stage.Planes{Resources: textures}
	planes.Matrix, planes.ChromaScale, planes.Step[2] = decode.Matrix, decode.Scale, decode.Interleaved
	planes.ChromaOffset = [2]float32{decode.Offset[0] - 0.5, decode.Offset[1] - 0.5}
	planes.ChromaSize = [2]int32{int32(textures[1].Width), int32(textures[1].Height)}

	// Device memory is read where it is, with no copy to an image.
	if memory, pitch, step, ok := i.locateOnDevice(); ok {
		planes.InBuffers, planes.Pitch, planes.Step = true, [2]int32(pitch[:]), step
		for channel := range memory {
			planes.Resources[channel] = g.DeviceBuffer("plane", key, memory[channel])
			for row := range 3 {
				planes.Matrix[4*row+channel] /= 255
			}
		}
	}
	g.SetPlanes(planes)
}

// locateOnDevice returns the memory from each channel's first sample, and the bytes between its rows and samples.
// It fails unless the samples are bytes in open device memory, and the chroma planes have one pitch.
func (i *Image) locateOnDevice() (memory [3]cudart.Buffer, pitch, step [3]int32, ok bool) {
	for channel := range memory {
		plane, offset, distance := i.Format.locateChannel(channel)
		buffer, rowDistance, onDevice := i.selectedMemory(plane).Skip(offset).DeviceMemory()
		if _, rowCount := i.planeSize(plane); !onDevice || i.Format.Bits != 8 || rowDistance > math.MaxInt32/rowCount || buffer.Check() != nil {
			return memory, pitch, step, false
		}
		memory[channel], pitch[channel], step[channel] = buffer, int32(rowDistance), int32(distance)
	}
	return memory, pitch, step, pitch[1] == pitch[2]
}

// locateChannel returns the plane of luma (0) or a chroma channel in storage order, its first sample, and the distance between its samples.
func (f Format) locateChannel(channel int) (plane, offset, step int) {
	switch chromaFirst := int(f.Packing) - int(LumaFirst); {
	case f.Packing != Planar && channel == 0:
		return 0, chromaFirst, 2
	case f.Packing != Planar:
		return 0, 2*channel - 1 - chromaFirst, 4
	case channel == 0 || f.Sampling == Gray:
		return 0, 0, 1
	case f.Interleaved:
		return 1, channel - 1, 2
	}
	return channel, 0, 1
}
