package machine

import "github.com/glcuda/glcuda/internal/compiler/ir"

// special computes the value of a special register.
type special struct {
	perThreadValue func(b *block, thread int) uint32 // the same in every block
	perBlockValue  func(b *block) uint32             // the same for every thread
}

var specials = func() map[ir.Special]*special {
	perThread := func(f func(thread int) uint32) *special {
		return &special{perThreadValue: func(_ *block, thread int) uint32 { return f(thread) }}
	}
	table := map[ir.Special]*special{
		ir.WarpSize:          {perBlockValue: func(*block) uint32 { return warpSize }},
		ir.DynamicSharedSize: {perBlockValue: func(b *block) uint32 { return b.launch.SharedBytes }},
		ir.LaneID:            perThread(func(t int) uint32 { return uint32(t % warpSize) }),
		ir.WarpID:            perThread(func(t int) uint32 { return uint32(t / warpSize) }),
		ir.LaneMaskEq:        perThread(func(t int) uint32 { return 1 << (t % warpSize) }),
		ir.LaneMaskLt:        perThread(func(t int) uint32 { return 1<<(t%warpSize) - 1 }),
		ir.LaneMaskLe:        perThread(func(t int) uint32 { return 2<<(t%warpSize) - 1 }),
		ir.LaneMaskGe:        perThread(func(t int) uint32 { return -(1 << (t % warpSize)) }),
		ir.LaneMaskGt:        perThread(func(t int) uint32 { return -(2 << (t % warpSize)) }),
	}
	for axis := range ir.Special(3) {
		table[ir.TidX+axis] = &special{perThreadValue: func(b *block, t int) uint32 { return splitIndex(uint64(t), b.launch.Block)[axis] }}
		table[ir.NtidX+axis] = &special{perBlockValue: func(b *block) uint32 { return b.launch.Block[axis] }}
		table[ir.CtaidX+axis] = &special{perBlockValue: func(b *block) uint32 { return b.blockIndex[axis] }}
		table[ir.NctaidX+axis] = &special{perBlockValue: func(b *block) uint32 { return b.launch.Grid[axis] }}
	}
	return table
}()

// splitIndex converts a linear index to coordinates within size, with x varying fastest.
func splitIndex(index uint64, size [3]uint32) [3]uint32 {
	width, height := uint64(size[0]), uint64(size[1])
	return [3]uint32{uint32(index % width), uint32(index / width % height), uint32(index / width / height)}
}
