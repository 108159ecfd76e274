package globject

import (
	"unsafe"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// WriteHost replaces level 0 of a 2D texture with rows that start pitch bytes apart in host memory.
// The format must not be SNORM. The memory can be reused when WriteHost returns.
func (im *Image) WriteHost(pixels []byte, pitch int) {
	state := glstate.Save()
	defer state.Restore()
	state.Unpack(0)
	format, xtype := im.Format.Transfer()
	rowCount := im.setHostPitch(state, gl.UNPACK_ROW_LENGTH, pixels, pitch)
	for y := 0; y < im.Height; y += rowCount {
		gl.TextureSubImage2D(im.Name, 0, 0, int32(y), int32(im.Width), int32(rowCount), format, xtype, unsafe.Pointer(&pixels[y*pitch]))
	}
}

// ReadHost is the reverse of WriteHost. It waits for the GPU, and does not write the bytes between rows.
func (im *Image) ReadHost(pixels []byte, pitch int) {
	state := glstate.Save()
	defer state.Restore()
	state.Pack(0)
	format, xtype := im.Format.Transfer()
	rowCount := im.setHostPitch(state, gl.PACK_ROW_LENGTH, pixels, pitch)
	for y := 0; y < im.Height; y += rowCount {
		gl.GetTextureSubImage(im.Name, 0, 0, int32(y), 0, int32(im.Width), int32(rowCount), 1, format, xtype,
			int32((rowCount-1)*pitch+im.RowBytes()), unsafe.Pointer(&pixels[y*pitch]))
	}
}

// setHostPitch returns the number of rows that one GL call can transfer: GL counts a pitch in whole texels.
// It panics if pixels is too short, since GL would overrun it.
func (im *Image) setHostPitch(state *glstate.Saved, rowLength uint32, pixels []byte, pitch int) (rowCount int) {
	_ = pixels[(im.Height-1)*pitch+im.RowBytes()-1]
	if pitch%im.Format.TexelBytes() != 0 || im.Height*pitch > MaxLevelBytes {
		return 1
	}
	state.PixelStore(uint32(pitch/im.Format.TexelBytes()), rowLength)
	return im.Height
}
