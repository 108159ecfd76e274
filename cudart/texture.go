package cudart

import (
	"fmt"
	"math"
	"slices"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

// AddressMode selects what a fetch outside a texture returns.
type AddressMode uint8

// The address modes. Wrap and Mirror need normalized coordinates.
const (
	AddressClamp  AddressMode = iota // the nearest edge texel
	AddressWrap                      // the texture repeats
	AddressMirror                    // the texture repeats, flipped each time
	AddressBorder                    // TextureDesc.Border
)

var rawAddressModes = [...]driver.AddressMode{driver.AddressClamp, driver.AddressWrap, driver.AddressMirror, driver.AddressBorder}

// FilterMode selects how a fetch between texels is interpolated.
type FilterMode uint8

// The filter modes. Linear needs a texture that is read as floats.
const (
	FilterPoint  = FilterMode(driver.FilterPoint)
	FilterLinear = FilterMode(driver.FilterLinear)
)

// TextureDesc describes how a texture is sampled. The zero value clamps, takes the
// nearest texel, counts in texels, and reads 8- and 16-bit integers as normalized floats.
type TextureDesc struct {
	Address               [3]AddressMode
	Filter                FilterMode
	SRGB                  bool // decode 8-bit sRGB to linear RGB
	NormalizedCoordinates bool // 0 to 1 spans the texture; mipmapped arrays need it
	ReadAsInteger         bool
	Border                [4]float32

	// For mipmapped arrays.
	MipmapFilter                  FilterMode
	MaxAnisotropy                 uint8
	LevelBias, MinLevel, MaxLevel float32
}

// ResourceDesc is the memory behind a texture: exactly one of Array, Mipmapped and Buffer.
type ResourceDesc struct {
	Array     Array
	Mipmapped MipmappedArray
	// Buffer is one row of Format texels or, with a Height, a 2D image whose rows
	// start Pitch bytes apart. The pointer and the pitch must have the device's alignment.
	Buffer               Buffer
	Format               Format
	Width, Height, Pitch int
}

// ViewDesc selects some levels or layers of an array, or its texels as another
// format of the same size. The zero value is no view.
type ViewDesc struct {
	Format                Format
	Width, Height, Depth  int // those of the array's Layout
	FirstLevel, LastLevel int
	FirstLayer, LastLayer int
}

// Texture is a texture object, through which kernels sample memory. It can be used
// for as long as that memory can. It is a small comparable value, safe for concurrent use.
type Texture struct {
	array Array // set if the array owns the texture
	state *textureState
}

type textureState struct {
	object   // in use if the texture came from NewTexture
	handle   driver.Texture
	resource ResourceDesc
	desc     TextureDesc
	view     ViewDesc
}

const opCreateTexture = "create a texture object for"

// NewTexture creates a texture object of any kind, which the caller closes.
// For a whole array, [Array.Texture] needs no Close and is cached.
func (c *Context) NewTexture(resource ResourceDesc, desc TextureDesc, view ViewDesc) (Texture, error) {
	if err := c.check("create", "texture"); err != nil {
		return Texture{}, err
	}
	state, err := c.createTexture(resource, desc, view)
	if err != nil {
		return Texture{}, err
	}
	c.own(&state.object, "texture", func() error { return c.raw.DestroyTexture(state.handle) })
	return Texture{state: state}, nil
}

func (c *Context) createTexture(resource ResourceDesc, desc TextureDesc, view ViewDesc) (*textureState, error) {
	if problem := resource.validate(view); problem != "" {
		return nil, newError(ErrInvalid, "create", "texture", "%s", problem)
	}
	if err := resource.lease().checkIn(c, opCreateTexture, "memory"); err != nil {
		return nil, err
	}
	name, format := resource.lease().owner.name, resource.Format
	if array := resource.Array.state; array != nil {
		name, format = array.name, array.layout.Format
	}
	if view != (ViewDesc{}) {
		format = view.Format
	}
	if problem := desc.validate(format, resource.Mipmapped != MipmappedArray{}); problem != "" {
		return nil, newError(ErrInvalid, opCreateTexture, name, "%s", problem)
	}
	handle, err := c.raw.CreateTexture(resource.raw(), desc.raw(), view.raw())
	if err != nil {
		return nil, c.wrap(opCreateTexture, name, err)
	}
	return &textureState{handle: handle, resource: resource, desc: desc, view: view}, nil
}

// Handle is the CUtexObject, or 0 once it is closed or its memory is freed or unmapped.
func (t Texture) Handle() uint64 {
	if !t.Resource().lease().live() || t.state.closed.Load() {
		return 0
	}
	return uint64(t.state.handle)
}

// Resource is the memory that the texture samples.
func (t Texture) Resource() ResourceDesc {
	if t.state == nil || t.array.state != nil {
		return ResourceDesc{Array: t.array}
	}
	return t.state.resource
}

// Desc is how the texture is sampled.
func (t Texture) Desc() TextureDesc {
	if t.state == nil {
		return TextureDesc{}
	}
	return t.state.desc
}

// View is the texture's view, which is zero if it has none.
func (t Texture) View() ViewDesc {
	if t.state == nil {
		return ViewDesc{}
	}
	return t.state.view
}

// Close waits for queued work and destroys a texture from [Context.NewTexture].
// It does nothing to one from [Array.Texture].
func (t Texture) Close() error {
	if t.state == nil {
		return nil
	}
	return t.state.close()
}

func (t Texture) reference(c *Context) (uint64, error) {
	if err := t.Resource().lease().checkIn(c, "use", "texture"); err != nil {
		return 0, err
	}
	if t.state.closed.Load() {
		return 0, newError(ErrClosed, "use", "texture", "")
	}
	return uint64(t.state.handle), nil
}

func (r ResourceDesc) lease() lease {
	switch {
	case r.Array.state != nil:
		return r.Array.lease
	case r.Mipmapped.levels != nil:
		return r.Mipmapped.lease
	}
	return r.Buffer.lease
}

func (r ResourceDesc) validate(view ViewDesc) string {
	hasView := view != ViewDesc{}
	switch {
	case r != (ResourceDesc{}) && (r == ResourceDesc{Array: r.Array} || r == ResourceDesc{Mipmapped: r.Mipmapped}):
		if hasView {
			return view.validate()
		}
	case r.Buffer == Buffer{} || r.Array != Array{} || r.Mipmapped != MipmappedArray{}:
		return "ResourceDesc must set exactly one of Array, Mipmapped, and Buffer with its Format"
	case hasView:
		return "ViewDesc must be zero for a Buffer: only arrays have views"
	case !r.Format.valid():
		return formatRule
	case r.Width == 0 && r.Height == 0 && r.Pitch == 0:
		if r.Buffer.size == 0 || r.Buffer.size%r.Format.Bytes() != 0 {
			return fmt.Sprintf("%d bytes are not a whole number of %v texels", r.Buffer.size, r.Format)
		}
	case r.Width < 1 || r.Height < 1 || r.Width > r.Pitch/r.Format.Bytes() ||
		!fitsWithin(r.Buffer.size, r.Width*r.Format.Bytes(), r.Height-1, r.Pitch):
		return fmt.Sprintf("%d×%d %v at a pitch of %d does not fit a buffer of %d bytes", r.Width, r.Height, r.Format, r.Pitch, r.Buffer.size)
	}
	return ""
}

func (r ResourceDesc) raw() driver.ResourceDesc {
	switch {
	case r.Array.state != nil:
		return driver.ResourceDesc{Kind: driver.ResourceArray, Array: r.Array.state.handle}
	case r.Mipmapped.levels != nil:
		return driver.ResourceDesc{Kind: driver.ResourceMipmapped, Mipmapped: r.Mipmapped.handle}
	}
	raw := driver.ResourceDesc{
		Kind: driver.ResourcePitched, Pointer: r.Buffer.pointer, Element: driver.Element(r.Format.Element), Channels: r.Format.Channels,
		Width: r.Width, Height: r.Height, Pitch: r.Pitch,
	}
	if r.Height == 0 {
		raw.Kind, raw.Bytes = driver.ResourceLinear, r.Buffer.size
	}
	return raw
}

// validate describes what the driver would reject without a reason or silently ignore, or returns "".
func (d TextureDesc) validate(format Format, mipmapped bool) string {
	repeats := slices.Contains(d.Address[:], AddressWrap) || slices.Contains(d.Address[:], AddressMirror)
	integers := format.valid() && !format.IsFloat() && (d.ReadAsInteger || format.Element.Bytes() == 4)
	numbers := append(d.Border[:], d.LevelBias, d.MinLevel, d.MaxLevel)
	switch {
	case slices.Max(d.Address[:]) > AddressBorder || max(d.Filter, d.MipmapFilter) > FilterLinear:
		return fmt.Sprintf("unknown address or filter mode in Address %v, Filter %d, MipmapFilter %d", d.Address, d.Filter, d.MipmapFilter)
	case math.IsNaN(float64(slices.Max(numbers))):
		return "Border, LevelBias, MinLevel or MaxLevel is NaN"
	case repeats && !d.NormalizedCoordinates:
		return "AddressWrap and AddressMirror need NormalizedCoordinates"
	case mipmapped && !d.NormalizedCoordinates:
		return "a mipmapped array needs NormalizedCoordinates"
	case integers && d.Filter == FilterLinear:
		return fmt.Sprintf("Filter is FilterLinear, and %v read as integers cannot be filtered", format)
	case d.SRGB && format.valid() && (format.Element != Uint8 || d.ReadAsInteger):
		return "SRGB needs 8-bit texels that are read as floats"
	}
	return ""
}

func (d TextureDesc) raw() driver.TextureDesc {
	raw := driver.TextureDesc{
		Filter: driver.FilterMode(d.Filter), MipmapFilter: driver.FilterMode(d.MipmapFilter),
		Flags: flagIf(d.SRGB, driver.SRGB) | flagIf(d.NormalizedCoordinates, driver.NormalizedCoordinates) |
			flagIf(d.ReadAsInteger, driver.ReadAsInteger),
		MaxAnisotropy: uint32(d.MaxAnisotropy), LevelBias: d.LevelBias, MinLevel: d.MinLevel, MaxLevel: d.MaxLevel, Border: d.Border,
	}
	for i, mode := range d.Address {
		raw.Address[i] = rawAddressModes[mode]
	}
	return raw
}

func (v ViewDesc) validate() string {
	switch {
	case !v.Format.valid():
		return formatRule
	case v.Width < 1 || v.Height < 0 || v.Depth < 0:
		return fmt.Sprintf("the view's size (%d×%d×%d) must be that of its array", v.Width, v.Height, v.Depth)
	case v.FirstLevel < 0 || v.FirstLevel > v.LastLevel || v.FirstLayer < 0 || v.FirstLayer > v.LastLayer ||
		!isIndex(v.LastLevel) || !isIndex(v.LastLayer):
		return fmt.Sprintf("the view's levels (%d to %d) and layers (%d to %d) must ascend from first to last",
			v.FirstLevel, v.LastLevel, v.FirstLayer, v.LastLayer)
	}
	return ""
}

func (v ViewDesc) raw() driver.ViewDesc {
	return driver.ViewDesc{
		Element: driver.Element(v.Format.Element), Channels: v.Format.Channels, Width: v.Width, Height: v.Height, Depth: v.Depth,
		FirstLevel: v.FirstLevel, LastLevel: v.LastLevel, FirstLayer: v.FirstLayer, LastLayer: v.LastLayer,
	}
}
