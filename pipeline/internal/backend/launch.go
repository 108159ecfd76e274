package backend

import (
	"encoding/binary"
	"math"

	"github.com/glcuda/glcuda/internal/compiler/link"
)

// Launch is the values of one kernel pass in one frame.
type Launch struct {
	// Name is the pass's title, for profilers.
	Name string
	// Values has each function's argument struct, in the order of link.ValueParam.
	Values [][]byte
	// Memory follows link.Pass.Resources.
	Memory []Memory
	// MemoryUnchanged is set if the pass's last successful dispatch had the same Memory.
	MemoryUnchanged bool
	// Width and Height are the pixels that the kernel's tiles must cover.
	Width, Height int
	// Time and Seed are the result of glcuda::frame.
	Time float32
	Seed uint32
	// Overlap lets a program that was compiled for it start before the previous launch ends.
	Overlap bool
}

// BlockCount is the size of the grid.
func (l *Launch) BlockCount(layout *link.Layout) (x, y int) {
	return (l.Width + layout.Tile[0] - 1) / layout.Tile[0], (l.Height + layout.Tile[1] - 1) / layout.Tile[1]
}

// PackValues writes the parameters that every backend shares into an argument block, and leaves handles as they are.
func (l *Launch) PackValues(args []byte, layout *link.Layout) {
	for i := range layout.Params {
		param := &layout.Params[i]
		switch field := args[param.Offset:][:param.Bytes]; param.Kind {
		case link.ValueParam:
			copy(field, l.Values[param.Index])
		case link.TimeParam:
			binary.LittleEndian.PutUint32(field, math.Float32bits(l.Time))
		case link.SeedParam:
			binary.LittleEndian.PutUint32(field, l.Seed)
		case link.WidthParam:
			binary.LittleEndian.PutUint32(field, uint32(l.Memory[param.Index].Width))
		case link.HeightParam:
			binary.LittleEndian.PutUint32(field, uint32(l.Memory[param.Index].Height))
		}
	}
}
