package gltex

import (
	"image"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/imageconv"
)

// Format is a sized GL internal format. The integer and SNORM formats that have no
// constant here are written as Format(gl.RG16UI).
type Format uint32

// Formats that CUDA maps directly. Three channels are padded to four.
const (
	R8          Format = gl.R8
	RG8         Format = gl.RG8
	RGB8        Format = gl.RGB8
	RGBA8       Format = gl.RGBA8
	SRGB8       Format = gl.SRGB8
	SRGB8Alpha8 Format = gl.SRGB8_ALPHA8
	R16         Format = gl.R16
	RG16        Format = gl.RG16
	RGBA16      Format = gl.RGBA16
	R16F        Format = gl.R16F
	RG16F       Format = gl.RG16F
	RGBA16F     Format = gl.RGBA16F
	R32F        Format = gl.R32F
	RG32F       Format = gl.RG32F
	RGB32F      Format = gl.RGB32F
	RGBA32F     Format = gl.RGBA32F
	RGBA8UI     Format = gl.RGBA8UI
	R32UI       Format = gl.R32UI
	R32I        Format = gl.R32I
)

// Formats that take the [Converted] route. Depth is read-only, and arrives as R32F from 0 to 1.
const (
	RGB16            Format = gl.RGB16
	RGB16F           Format = gl.RGB16F
	R11FG11FB10F     Format = gl.R11F_G11F_B10F
	RGB10A2          Format = gl.RGB10_A2
	RGBA8SNorm       Format = gl.RGBA8_SNORM
	RG16SNorm        Format = gl.RG16_SNORM
	Depth16          Format = gl.DEPTH_COMPONENT16
	Depth24          Format = gl.DEPTH_COMPONENT24
	Depth32F         Format = gl.DEPTH_COMPONENT32F
	Depth24Stencil8  Format = gl.DEPTH24_STENCIL8
	Depth32FStencil8 Format = gl.DEPTH32F_STENCIL8
)

// String is GL's name for the format, without its prefix.
func (f Format) String() string { return globject.FormatName(uint32(f)) }

// ArrayFormat is the texel that CUDA sees, or the zero value if the format is unsupported.
func (f Format) ArrayFormat() cudart.Format {
	if info := globject.LookUp(uint32(f)); info != nil {
		return cudart.Format{Element: cudart.Element(info.Element), Channels: info.Channels}
	}
	return cudart.Format{}
}

// ResolveColor replaces [pixel.ByFormat] with the format's default: [pixel.Integer] for an integer format,
// and otherwise that of its [Format.ArrayFormat].
func (f Format) ResolveColor(color pixel.Color) pixel.Color {
	if info := globject.LookUp(uint32(f)); color.Encoding == pixel.ByFormat && info != nil && info.Kind == globject.Integer {
		color.Encoding = pixel.Integer
	}
	return color.ResolveFormat(f.ArrayFormat())
}

// FormatFor is RGBA8, or RGBA16 for an image that holds more than 8 bits a channel.
func FormatFor(img image.Image) Format {
	if imageconv.IsHighDepth(img) {
		return RGBA16
	}
	return RGBA8
}

// Target is the kind of a GL image.
type Target uint32

// The supported targets. CUDA sees a 1D texture as a 2D array of one row.
const (
	Target1D          Target = gl.TEXTURE_1D
	Target2D          Target = gl.TEXTURE_2D
	Target3D          Target = gl.TEXTURE_3D
	Target2DArray     Target = gl.TEXTURE_2D_ARRAY
	TargetRectangle   Target = gl.TEXTURE_RECTANGLE
	TargetCube        Target = gl.TEXTURE_CUBE_MAP
	TargetMultisample Target = gl.TEXTURE_2D_MULTISAMPLE
	// TargetRenderbuffer is a renderbuffer, which this package treats as a texture.
	TargetRenderbuffer Target = gl.RENDERBUFFER
)

func (t Target) String() string { return globject.TargetName(uint32(t)) }

// Route is how an object's contents reach CUDA.
type Route uint8

const (
	// Direct shares the object's memory.
	Direct Route = iota + 1
	// Converted copies on the GPU, to and from a staging texture: for images that CUDA rejects or that the host may resize.
	Converted
	// Copied goes through host memory, where GL and CUDA cannot share at all.
	Copied
)

func (r Route) String() string {
	switch r {
	case Direct:
		return "direct"
	case Converted:
		return "converted"
	case Copied:
		return "copied"
	}
	return "no route"
}
