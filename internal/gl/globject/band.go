package globject

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Band is a range of level 0's rows, counted through all its slices.
type Band struct{ From, To int }

// RowBytes is the size of one tightly packed row of level 0.
func (im *Image) RowBytes() int { return im.Width * im.Format.TexelBytes() }

// MaxBandCount is the limit of BandCount.
const MaxBandCount = 16

// BandCount is the number of bands of level 0. The CPU can work on one band while the bus transfers another.
// Only a large 2D texture has more than one, and none of a signed format.
func (im *Image) BandCount() int {
	const bandBytes = 2_000_000
	if (im.Target == gl.TEXTURE_2D || im.Target == gl.TEXTURE_RECTANGLE) && im.Format.Kind != Signed {
		return min(max(im.Bytes(0)/bandBytes, 1), MaxBandCount)
	}
	return 1
}

// Band returns the band with an index below BandCount.
func (im *Image) Band(index int) Band {
	rowCount, count := im.Whole().To, im.BandCount()
	return Band{rowCount * index / count, rowCount * (index + 1) / count}
}

// Whole is the band of all rows.
func (im *Image) Whole() Band { return Band{0, im.Height * im.Depth} }

// ReadBand is Read for one Band of the image.
func (im *Image) ReadBand(b Band, buffer uint32) {
	if b == im.Whole() {
		im.Read(0, buffer)
		return
	}
	state := glstate.Save()
	defer state.Restore()
	state.Pack(buffer)
	state.PixelStore(uint32(b.From), gl.PACK_SKIP_ROWS)
	format, xtype := im.Format.Transfer()
	gl.GetTextureSubImage(im.Name, 0, 0, int32(b.From), 0, int32(im.Width), int32(b.To-b.From), 1, format, xtype, int32(im.Bytes(0)), nil)
}

// WriteBand is the reverse of ReadBand.
func (im *Image) WriteBand(b Band, buffer uint32) {
	if b == im.Whole() {
		im.Write(0, buffer)
		return
	}
	state := glstate.Save()
	defer state.Restore()
	state.Unpack(buffer)
	state.PixelStore(uint32(b.From), gl.UNPACK_SKIP_ROWS)
	format, xtype := im.Format.Transfer()
	gl.TextureSubImage2D(im.Name, 0, 0, int32(b.From), int32(im.Width), int32(b.To-b.From), format, xtype, nil)
}
