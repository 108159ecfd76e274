package ir

// Kind is a family of types.
type Kind uint8

// The kinds of type.
const (
	None Kind = iota
	Predicate
	Bits
	Unsigned
	Signed
	Float
	BFloat
)

// Type is a fundamental type of PTX. The zero Type stands for none, and for the opaque types such as .texref.
type Type struct {
	Kind   Kind
	Width  uint // in bits; of one half if Packed
	Packed bool // two halves in 32 bits
}

// The types.
var (
	Pred   = Type{Kind: Predicate, Width: 1}
	B8     = Type{Kind: Bits, Width: 8}
	B16    = Type{Kind: Bits, Width: 16}
	B32    = Type{Kind: Bits, Width: 32}
	B64    = Type{Kind: Bits, Width: 64}
	U8     = Type{Kind: Unsigned, Width: 8}
	U16    = Type{Kind: Unsigned, Width: 16}
	U16x2  = Type{Kind: Unsigned, Width: 16, Packed: true}
	U32    = Type{Kind: Unsigned, Width: 32}
	U64    = Type{Kind: Unsigned, Width: 64}
	S8     = Type{Kind: Signed, Width: 8}
	S16    = Type{Kind: Signed, Width: 16}
	S16x2  = Type{Kind: Signed, Width: 16, Packed: true}
	S32    = Type{Kind: Signed, Width: 32}
	S64    = Type{Kind: Signed, Width: 64}
	F16    = Type{Kind: Float, Width: 16}
	F16x2  = Type{Kind: Float, Width: 16, Packed: true}
	F32    = Type{Kind: Float, Width: 32}
	F64    = Type{Kind: Float, Width: 64}
	BF16   = Type{Kind: BFloat, Width: 16}
	BF16x2 = Type{Kind: BFloat, Width: 16, Packed: true}
)

var typesByName = map[string]Type{
	"pred": Pred, "b8": B8, "b16": B16, "b32": B32, "b64": B64,
	"u8": U8, "u16": U16, "u16x2": U16x2, "u32": U32, "u64": U64,
	"s8": S8, "s16": S16, "s16x2": S16x2, "s32": S32, "s64": S64,
	"f16": F16, "f16x2": F16x2, "f32": F32, "f64": F64, "bf16": BF16, "bf16x2": BF16x2,
}

// Bytes returns the type's size in memory, which is 0 for a predicate.
func (t Type) Bytes() int {
	if t.Packed {
		return int(t.Width / 4)
	}
	return int(t.Width / 8)
}

// IsInteger reports whether the Kind is Signed or Unsigned.
func (t Type) IsInteger() bool { return t.Kind == Signed || t.Kind == Unsigned }

// String returns the PTX name, without the dot.
func (t Type) String() string {
	for name, candidate := range typesByName {
		if candidate == t {
			return name
		}
	}
	return "none"
}

// Space is a state space.
type Space uint8

// The state spaces. An instruction that names none has Generic.
const (
	Generic Space = iota
	Global
	Const
	Shared
	Local
	Param
)

var spacesByName = map[string]Space{"global": Global, "const": Const, "shared": Shared, "shared::cta": Shared, "local": Local, "param": Param}

// String returns the PTX name, without the dot.
func (s Space) String() string {
	return [...]string{"generic", "global", "const", "shared", "local", "param"}[s]
}

// Special is a read-only special register. All are 32 bits wide.
type Special uint8

// The special registers. The components of a vector are consecutive, so that TidX+axis is valid.
const (
	TidX Special = iota
	TidY
	TidZ
	NtidX
	NtidY
	NtidZ
	CtaidX
	CtaidY
	CtaidZ
	NctaidX
	NctaidY
	NctaidZ
	LaneID
	WarpID
	LaneMaskEq
	LaneMaskLt
	LaneMaskLe
	LaneMaskGe
	LaneMaskGt
	WarpSize
	DynamicSharedSize
)

var specialNames = [...]string{
	"%tid.x", "%tid.y", "%tid.z", "%ntid.x", "%ntid.y", "%ntid.z", "%ctaid.x", "%ctaid.y", "%ctaid.z", "%nctaid.x", "%nctaid.y", "%nctaid.z",
	"%laneid", "%warpid", "%lanemask_eq", "%lanemask_lt", "%lanemask_le", "%lanemask_ge", "%lanemask_gt", "WARP_SZ", "%dynamic_smem_size",
}

var specialsByName = indexNames[Special](specialNames[:])

// String returns the PTX name.
func (s Special) String() string { return specialNames[s] }
