package alu

import "github.com/glcuda/glcuda/internal/compiler/ir"

// valueMask returns the bits that a value of type t occupies.
func valueMask(t ir.Type) uint64 { return 1<<t.Width - 1 }

func signMask(t ir.Type) uint64 { return 1 << (t.Width - 1) }

// withWidth returns the scalar type of t's kind and the given width.
func withWidth(t ir.Type, width uint) ir.Type { return ir.Type{Kind: t.Kind, Width: width} }

// extendBits sign-extends or zero-extends an integer of type t to 64 bits.
func extendBits(t ir.Type, a uint64) uint64 {
	shift := (64 - t.Width) & 63
	if t.Kind == ir.Signed {
		return uint64(int64(a<<shift) >> shift)
	}
	return a << shift >> shift
}

// getRange returns the minimum and maximum of an integer type.
func getRange(t ir.Type) (low int64, high uint64) {
	if t.Kind == ir.Signed {
		return -int64(signMask(t)), signMask(t) - 1
	}
	return 0, valueMask(t)
}

// clampToRange clamps n to the range of an integer type.
func clampToRange(t ir.Type, n int64) uint64 {
	low, high := getRange(t)
	if n < 0 {
		return uint64(max(n, low))
	}
	return min(uint64(n), high)
}

// infinityBits returns a float type's +Inf, which is also the mask of its exponent.
func infinityBits(t ir.Type) uint64 {
	switch t.Width {
	case 16:
		return 0x7c00
	case 32:
		return 0x7f800000
	}
	return 0x7ff << 52
}

// oneBits returns a float type's 1.0.
func oneBits(t ir.Type) uint64 { return infinityBits(t) >> 1 & infinityBits(t) }
