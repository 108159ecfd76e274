package globject

import (
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// Kind is a format's numeric type.
type Kind uint8

// The kinds of format.
const (
	Normalized Kind = iota
	SRGB
	Signed // normalized to -1..1
	Float
	Integer
	Depth
	DepthStencil
)

// Format describes a sized internal format.
type Format struct {
	Internal uint32
	Name     string
	Kind     Kind
	// Registrable formats are accepted by cuGraphicsGLRegisterImage.
	Registrable bool
	// canonical is the result of Canonical, or 0 for the format itself.
	canonical uint32
	// Storable formats can be written by a shader's imageStore.
	Storable bool
	// Element and Channels are the texel that CUDA sees, which is that of the canonical format.
	Element  driver.Element
	Channels int
}

// Canonical is the R, RG or RGBA format whose texel is exactly Element × Channels. It holds every value of f.
func (f *Format) Canonical() *Format {
	if f.canonical == 0 {
		return f
	}
	return LookUp(f.canonical)
}

// ShaderFormat is the format in which compute shaders access f. It is the canonical one, except that
// unsigned 8- and 16-bit integers are normalized, since CUDA's arrays do not tell the two apart.
func (f *Format) ShaderFormat() *Format {
	for _, other := range Formats {
		if f.Kind == Integer && other.Kind == Normalized && other.Element == f.Element && other.Channels == f.Channels {
			return other
		}
	}
	return f.Canonical()
}

// IsDepth reports whether the format holds depth.
func (f *Format) IsDepth() bool { return f.Kind == Depth || f.Kind == DepthStencil }

// TexelBytes is the size of the texel that CUDA sees.
func (f *Format) TexelBytes() int { return f.Element.Bytes() * f.Channels }

// Attachment is the format's attachment point in a framebuffer, and its mask in a blit.
func (f *Format) Attachment() (point, mask uint32) {
	if f.IsDepth() {
		return gl.DEPTH_ATTACHMENT, gl.DEPTH_BUFFER_BIT
	}
	return gl.COLOR_ATTACHMENT0, gl.COLOR_BUFFER_BIT
}

// Transfer is the format and type with which GL reads and writes the texel that CUDA sees.
func (f *Format) Transfer() (format, xtype uint32) {
	switch {
	case f.IsDepth():
		format = gl.DEPTH_COMPONENT
	case f.Kind == Integer:
		format = [...]uint32{1: gl.RED_INTEGER, 2: gl.RG_INTEGER, 4: gl.RGBA_INTEGER}[f.Channels]
	default:
		format = [...]uint32{1: gl.RED, 2: gl.RG, 4: gl.RGBA}[f.Channels]
	}
	return format, transferTypes[f.Element]
}

var transferTypes = map[driver.Element]uint32{
	driver.Uint8: gl.UNSIGNED_BYTE, driver.Uint16: gl.UNSIGNED_SHORT, driver.Uint32: gl.UNSIGNED_INT,
	driver.Int8: gl.BYTE, driver.Int16: gl.SHORT, driver.Int32: gl.INT,
	driver.Float16: gl.HALF_FLOAT, driver.Float32: gl.FLOAT,
}

// Formats lists every supported format.
var Formats = listFormats()

func listFormats() []*Format {
	var formats []*Format
	// A family is R, RG and RGBA of one element: NVIDIA's list of what CUDA accepts.
	family := func(suffix string, kind Kind, element driver.Element, r, rg, rgba uint32) {
		formats = append(formats,
			&Format{r, "R" + suffix, kind, true, 0, true, element, 1},
			&Format{rg, "RG" + suffix, kind, true, 0, true, element, 2},
			&Format{rgba, "RGBA" + suffix, kind, true, 0, true, element, 4})
	}
	family("8", Normalized, driver.Uint8, gl.R8, gl.RG8, gl.RGBA8)
	family("16", Normalized, driver.Uint16, gl.R16, gl.RG16, gl.RGBA16)
	family("16F", Float, driver.Float16, gl.R16F, gl.RG16F, gl.RGBA16F)
	family("32F", Float, driver.Float32, gl.R32F, gl.RG32F, gl.RGBA32F)
	family("8UI", Integer, driver.Uint8, gl.R8UI, gl.RG8UI, gl.RGBA8UI)
	family("16UI", Integer, driver.Uint16, gl.R16UI, gl.RG16UI, gl.RGBA16UI)
	family("32UI", Integer, driver.Uint32, gl.R32UI, gl.RG32UI, gl.RGBA32UI)
	family("8I", Integer, driver.Int8, gl.R8I, gl.RG8I, gl.RGBA8I)
	family("16I", Integer, driver.Int16, gl.R16I, gl.RG16I, gl.RGBA16I)
	family("32I", Integer, driver.Int32, gl.R32I, gl.RG32I, gl.RGBA32I)
	return append(formats, []*Format{
		// The driver accepts these too, and pads three channels to four.
		{gl.SRGB8_ALPHA8, "SRGB8_ALPHA8", SRGB, true, gl.RGBA8, false, driver.Uint8, 4},
		{gl.SRGB8, "SRGB8", SRGB, true, gl.RGBA8, false, driver.Uint8, 4},
		{gl.RGB8, "RGB8", Normalized, true, gl.RGBA8, false, driver.Uint8, 4},
		{gl.RGB32F, "RGB32F", Float, true, gl.RGBA32F, false, driver.Float32, 4},

		{gl.RGB16, "RGB16", Normalized, false, gl.RGBA16, false, driver.Uint16, 4},
		{gl.RGB16F, "RGB16F", Float, false, gl.RGBA16F, false, driver.Float16, 4},
		{gl.R11F_G11F_B10F, "R11F_G11F_B10F", Float, false, gl.RGBA16F, true, driver.Float16, 4},
		{gl.RGB10_A2, "RGB10_A2", Normalized, false, gl.RGBA16, true, driver.Uint16, 4},
		{gl.R8_SNORM, "R8_SNORM", Signed, false, gl.R16F, true, driver.Float16, 1},
		{gl.RG8_SNORM, "RG8_SNORM", Signed, false, gl.RG16F, true, driver.Float16, 2},
		{gl.RGB8_SNORM, "RGB8_SNORM", Signed, false, gl.RGBA16F, false, driver.Float16, 4},
		{gl.RGBA8_SNORM, "RGBA8_SNORM", Signed, false, gl.RGBA16F, true, driver.Float16, 4},
		{gl.R16_SNORM, "R16_SNORM", Signed, false, gl.R32F, true, driver.Float32, 1},
		{gl.RG16_SNORM, "RG16_SNORM", Signed, false, gl.RG32F, true, driver.Float32, 2},
		{gl.RGB16_SNORM, "RGB16_SNORM", Signed, false, gl.RGBA32F, false, driver.Float32, 4},
		{gl.RGBA16_SNORM, "RGBA16_SNORM", Signed, false, gl.RGBA32F, true, driver.Float32, 4},
		{gl.DEPTH_COMPONENT16, "DEPTH_COMPONENT16", Depth, false, gl.R32F, false, driver.Float32, 1},
		{gl.DEPTH_COMPONENT24, "DEPTH_COMPONENT24", Depth, false, gl.R32F, false, driver.Float32, 1},
		{gl.DEPTH_COMPONENT32, "DEPTH_COMPONENT32", Depth, false, gl.R32F, false, driver.Float32, 1},
		{gl.DEPTH_COMPONENT32F, "DEPTH_COMPONENT32F", Depth, false, gl.R32F, false, driver.Float32, 1},
		{gl.DEPTH24_STENCIL8, "DEPTH24_STENCIL8", DepthStencil, false, gl.R32F, false, driver.Float32, 1},
		{gl.DEPTH32F_STENCIL8, "DEPTH32F_STENCIL8", DepthStencil, false, gl.R32F, false, driver.Float32, 1},
	}...)
}

// LookUp returns a supported format, or nil.
func LookUp(internal uint32) *Format {
	for _, f := range Formats {
		if f.Internal == internal {
			return f
		}
	}
	return nil
}

// sized finds what the driver chose for an unsized format, from the bits of its red or depth channel.
func sized(internal uint32, bits int) *Format {
	return LookUp(map[[2]uint32]uint32{
		{gl.RED, 8}: gl.R8, {gl.RG, 8}: gl.RG8, {gl.RGB, 8}: gl.RGB8, {gl.RGBA, 8}: gl.RGBA8,
		{gl.SRGB, 8}: gl.SRGB8, {gl.SRGB_ALPHA, 8}: gl.SRGB8_ALPHA8,
		{gl.DEPTH_COMPONENT, 16}: gl.DEPTH_COMPONENT16, {gl.DEPTH_COMPONENT, 24}: gl.DEPTH_COMPONENT24,
		{gl.DEPTH_COMPONENT, 32}: gl.DEPTH_COMPONENT32,
		{gl.DEPTH_STENCIL, 24}:   gl.DEPTH24_STENCIL8, {gl.DEPTH_STENCIL, 32}: gl.DEPTH32F_STENCIL8,
	}[[2]uint32{internal, uint32(bits)}])
}

// FormatName names any internal format.
func FormatName(internal uint32) string {
	if f := LookUp(internal); f != nil {
		return f.Name
	}
	if name, ok := unsupportedFormats[internal]; ok {
		return name
	}
	return fmt.Sprintf("format %#04x", internal)
}

var unsupportedFormats = map[uint32]string{
	gl.RGB9_E5: "RGB9_E5", gl.RGB10_A2UI: "RGB10_A2UI", gl.RGB565: "RGB565", gl.RGB5_A1: "RGB5_A1", gl.RGBA4: "RGBA4",
	gl.R3_G3_B2: "R3_G3_B2", gl.RGB4: "RGB4", gl.RGB5: "RGB5", gl.RGB10: "RGB10", gl.RGB12: "RGB12", gl.RGBA2: "RGBA2", gl.RGBA12: "RGBA12",
	gl.RGB8UI: "RGB8UI", gl.RGB16UI: "RGB16UI", gl.RGB32UI: "RGB32UI", gl.RGB8I: "RGB8I", gl.RGB16I: "RGB16I", gl.RGB32I: "RGB32I",
	gl.STENCIL_INDEX8: "STENCIL_INDEX8", gl.RED: "unsized RED", gl.RG: "unsized RG", gl.RGB: "unsized RGB", gl.RGBA: "unsized RGBA",
	gl.COMPRESSED_RGBA_BPTC_UNORM_ARB: "compressed BPTC", gl.COMPRESSED_SRGB_ALPHA_BPTC_UNORM_ARB: "compressed sRGB BPTC",
	gl.COMPRESSED_RGB_BPTC_SIGNED_FLOAT_ARB: "compressed signed float BPTC", gl.COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT_ARB: "compressed float BPTC",
	gl.COMPRESSED_RED_RGTC1: "compressed RGTC1", gl.COMPRESSED_RG_RGTC2: "compressed RGTC2",
	gl.COMPRESSED_RGB_S3TC_DXT1_EXT: "compressed DXT1", gl.COMPRESSED_RGBA_S3TC_DXT1_EXT: "compressed DXT1",
	gl.COMPRESSED_RGBA_S3TC_DXT3_EXT: "compressed DXT3", gl.COMPRESSED_RGBA_S3TC_DXT5_EXT: "compressed DXT5",
	gl.COMPRESSED_RGB8_ETC2: "compressed ETC2", gl.COMPRESSED_RGBA8_ETC2_EAC: "compressed ETC2",
}
