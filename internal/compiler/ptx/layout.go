package ptx

// TypeSize is the size in bytes of a type such as "f32", or 0 for "pred" and for a name that is not a type.
func TypeSize(name string) int {
	switch name {
	case "b8", "u8", "s8":
		return 1
	case "b16", "u16", "s16", "f16", "bf16":
		return 2
	case "b32", "u32", "s32", "f32", "f16x2", "bf16x2":
		return 4
	case "b64", "u64", "s64", "f64", "texref", "surfref", "samplerref":
		return 8
	case "b128":
		return 16
	}
	return 0
}

// Size is the variable's size in bytes. An array with no bound is as long as its initializer.
func (v *Variable) Size() int {
	size := v.elementSize()
	for _, n := range v.Dims {
		size *= n
	}
	return max(size, len(v.Init)*TypeSize(v.Type))
}

// Alignment is the stated alignment in bytes, or else the natural one.
func (v *Variable) Alignment() int {
	return max(v.Align, v.elementSize(), 1)
}

func (v *Variable) elementSize() int {
	return TypeSize(v.Type) * max(v.Vector, 1)
}

// AllocateAfter returns the start and end offsets of the variable when it follows usedBytes bytes of other variables.
func (v *Variable) AllocateAfter(usedBytes int) (offset, end int) {
	align := v.Alignment()
	offset = (usedBytes + align - 1) / align * align
	return offset, offset + v.Size()
}

// ParamLayout returns each parameter's offset in a launch's packed arguments, and the end of the last.
func (f *Function) ParamLayout() (offsets []int, size int) {
	offsets = make([]int, len(f.Params))
	for i, p := range f.Params {
		offsets[i], size = p.AllocateAfter(size)
	}
	return offsets, size
}
