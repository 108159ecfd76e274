package driver

// Element is the type of one channel: a CUarray_format.
type Element uint32

// The elements.
const (
	Uint8   Element = 0x01
	Uint16  Element = 0x02
	Uint32  Element = 0x03
	Int8    Element = 0x08
	Int16   Element = 0x09
	Int32   Element = 0x0a
	Float16 Element = 0x10
	Float32 Element = 0x20
)

// Bytes is the element's size, or 0 for an unknown element.
func (e Element) Bytes() int {
	switch e {
	case Uint8, Int8:
		return 1
	case Uint16, Int16, Float16:
		return 2
	case Uint32, Int32, Float32:
		return 4
	}
	return 0
}

// ArrayFlags are the CUDA_ARRAY3D flags.
type ArrayFlags uint32

// The array flags.
const (
	ArrayLayered ArrayFlags = 0x01
	ArraySurface ArrayFlags = 0x02
	ArrayCubemap ArrayFlags = 0x04
	ArrayGather  ArrayFlags = 0x08
)

// ArrayDesc is a CUDA_ARRAY3D_DESCRIPTOR: an unused dimension is 0.
type ArrayDesc struct {
	Width, Height, Depth int
	Element              Element
	Channels             int
	Flags                ArrayFlags
}

// MemoryKind is the kind of memory at one end of a copy.
type MemoryKind uint8

// The kinds of memory.
const (
	Pageable MemoryKind = iota + 1 // Go's memory, valid only during the call
	Pinned
	DeviceMemory
	ArrayMemory
)

// CopyEnd is the source or destination of a Copy.
type CopyEnd struct {
	Kind    MemoryKind
	Host    []byte  // Pageable, Pinned
	Pointer Pointer // DeviceMemory
	Array   Array   // ArrayMemory
	// The origin of the region.
	XBytes, Y, Z int
	// Bytes per row and rows per slice, for all kinds but ArrayMemory.
	Pitch, Rows int
}

// Copy is a CUDA_MEMCPY3D. Height and Depth are at least 1.
type Copy struct {
	Src, Dst                  CopyEnd
	WidthBytes, Height, Depth int
}

// ResourceKind is a CUresourcetype.
type ResourceKind uint32

// The kinds of memory behind a texture object.
const (
	ResourceArray ResourceKind = iota
	ResourceMipmapped
	ResourceLinear
	ResourcePitched
)

// ResourceDesc is a CUDA_RESOURCE_DESC.
type ResourceDesc struct {
	Kind      ResourceKind
	Array     Array
	Mipmapped MipmappedArray
	// For ResourceLinear and ResourcePitched.
	Pointer  Pointer
	Element  Element
	Channels int
	// Bytes is for ResourceLinear, the rest for ResourcePitched.
	Bytes, Width, Height, Pitch int
}

// AddressMode is a CUaddress_mode.
type AddressMode uint32

// The address modes.
const (
	AddressWrap AddressMode = iota
	AddressClamp
	AddressMirror
	AddressBorder
)

// FilterMode is a CUfilter_mode.
type FilterMode uint32

// The filter modes.
const (
	FilterPoint FilterMode = iota
	FilterLinear
)

// TextureFlags are the CU_TRSF flags.
type TextureFlags uint32

// The texture flags.
const (
	ReadAsInteger         TextureFlags = 0x01
	NormalizedCoordinates TextureFlags = 0x02
	SRGB                  TextureFlags = 0x10
)

// TextureDesc is a CUDA_TEXTURE_DESC.
type TextureDesc struct {
	Address                       [3]AddressMode
	Filter, MipmapFilter          FilterMode
	Flags                         TextureFlags
	MaxAnisotropy                 uint32
	LevelBias, MinLevel, MaxLevel float32
	Border                        [4]float32
}

// ViewDesc is a CUDA_RESOURCE_VIEW_DESC, with its format as an element and channels.
type ViewDesc struct {
	Element               Element
	Channels              int
	Width, Height, Depth  int
	FirstLevel, LastLevel int
	FirstLayer, LastLayer int
}

// RegisterFlags are the CUgraphicsRegisterFlags.
type RegisterFlags uint32

// The register flags.
const (
	RegisterReadOnly     RegisterFlags = 0x01
	RegisterWriteDiscard RegisterFlags = 0x02
	RegisterSurface      RegisterFlags = 0x04
	RegisterGather       RegisterFlags = 0x08
)

// MapFlags are the CUgraphicsMapResourceFlags.
type MapFlags uint32

// The map flags.
const (
	MapReadOnly     MapFlags = 0x01
	MapWriteDiscard MapFlags = 0x02
)
