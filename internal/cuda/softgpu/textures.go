package softgpu

import (
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/cuda/softgpu/texture"
)

// The alignments that a GPU requires of a texture in linear memory, in bytes.
const (
	textureAlignment = 512
	pitchAlignment   = 32
)

type surface struct{ *texture.Image }

func (c *context) CreateSurface(a driver.Array) (s driver.Surface, err error) {
	err = withObject(c, a, func(m *texture.Image) error {
		if m.Desc.Flags&driver.ArraySurface == 0 {
			return newError(driver.InvalidValue, "array %#x was created without the ArraySurface flag", a)
		}
		s = addObject[driver.Surface](c, surface{m})
		return nil
	})
	return s, err
}

func (c *context) DestroySurface(s driver.Surface) error { return destroyObject[surface](c, s) }

func (c *context) CreateTexture(resource driver.ResourceDesc, desc driver.TextureDesc, view driver.ViewDesc) (driver.Texture, error) {
	return getWithLock(c, func() (driver.Texture, error) {
		images, err := c.resolveImages(resource)
		if err == nil && view != (driver.ViewDesc{}) {
			images, err = applyView(images, resource.Kind, view)
		}
		if err != nil {
			return 0, err
		}
		switch resource.Kind {
		case driver.ResourceLinear: // never filtered, and zero out of range
			desc = driver.TextureDesc{Flags: desc.Flags &^ driver.NormalizedCoordinates, Address: [3]driver.AddressMode{driver.AddressBorder}}
		case driver.ResourceMipmapped:
			desc.Flags |= driver.NormalizedCoordinates
		case driver.ResourceArray, driver.ResourcePitched:
		}
		filter := max(desc.Filter, desc.MipmapFilter)
		switch {
		case filter > driver.FilterLinear || max(desc.Address[0], desc.Address[1], desc.Address[2]) > driver.AddressBorder:
			return 0, newError(driver.InvalidValue, "invalid Filter (%d), MipmapFilter (%d) or Address (%v)", desc.Filter, desc.MipmapFilter, desc.Address)
		case filter == driver.FilterLinear && texture.ReadsIntegers(images[0].Desc.Element, desc.Flags):
			return 0, newError(driver.InvalidValue, "integers cannot be filtered: Element %#x with Flags %#x requires FilterPoint", images[0].Desc.Element, desc.Flags)
		}
		return addObject[driver.Texture](c, texture.NewSampler(images, desc)), nil
	})
}

func (c *context) DestroyTexture(t driver.Texture) error {
	return destroyObject[*texture.Sampler](c, t)
}

// resolveImages returns the levels of a resource.
func (c *context) resolveImages(r driver.ResourceDesc) (images []*texture.Image, err error) {
	levels := mipmapped{r.Array}
	switch r.Kind {
	case driver.ResourceArray:
	case driver.ResourceMipmapped:
		levels, err = findObject[mipmapped](c, r.Mipmapped)
	case driver.ResourceLinear, driver.ResourcePitched:
		m, err := c.newLinearImage(r)
		return []*texture.Image{m}, err
	default:
		return nil, newError(driver.InvalidValue, "invalid resource Kind %d", r.Kind)
	}
	images = make([]*texture.Image, len(levels))
	for i := 0; i < len(levels) && err == nil; i++ {
		images[i], err = findObject[*texture.Image](c, levels[i])
	}
	return images, err
}

func (c *context) newLinearImage(r driver.ResourceDesc) (*texture.Image, error) {
	if !isValidFormat(r.Element, r.Channels) {
		return nil, newError(driver.InvalidValue, "invalid format: Channels is %d and Element is %#x", r.Channels, r.Element)
	}
	m := &texture.Image{Desc: driver.ArrayDesc{Width: r.Width, Height: r.Height, Element: r.Element, Channels: r.Channels}, Pitch: r.Pitch}
	if r.Kind == driver.ResourceLinear {
		m.Desc.Width, m.Desc.Height, m.Pitch = r.Bytes/m.TexelBytes(), 0, 0
	} else if checkArray(m.Desc) != nil || r.Height < 1 || r.Pitch < m.RowBytes() || r.Pitch > maxWidth*16 || r.Pitch%pitchAlignment != 0 {
		return nil, newError(driver.InvalidValue, "%d by %d texels need a pitch that holds a row and is a multiple of %d, not %d", r.Width, r.Height, pitchAlignment, r.Pitch)
	}
	if m.Desc.Width < 1 || r.Pointer%textureAlignment != 0 {
		return nil, newError(driver.InvalidValue, "the width (%d texels) must be positive, and Pointer (%#x) must be aligned to %d bytes", m.Desc.Width, r.Pointer, textureAlignment)
	}
	_, m.Offset = splitPointer(r.Pointer)
	m.Storage = c.findAllocation(r.Pointer)
	_, err := c.getBytes(r.Pointer, (m.Rows()-1)*m.Pitch+m.RowBytes())
	return m, err
}

// applyView reads some levels and layers of an array as another format of the same size.
func applyView(images []*texture.Image, kind driver.ResourceKind, v driver.ViewDesc) ([]*texture.Image, error) {
	base := images[0]
	layered := base.Desc.Flags&driver.ArrayLayered != 0
	reason := ""
	switch {
	case kind != driver.ResourceArray && kind != driver.ResourceMipmapped:
		reason = "requires an array resource"
	case !isValidFormat(v.Element, v.Channels) || v.Element.Bytes()*v.Channels != base.TexelBytes():
		reason = "changes the size of a texel"
	case v.Width != base.Desc.Width || v.Height != base.Desc.Height || v.Depth != base.Desc.Depth:
		reason = "differs from the array in size"
	case v.FirstLevel < 0 || v.FirstLevel > v.LastLevel || v.LastLevel >= len(images):
		reason = "has a level range outside the array"
	case v.FirstLayer < 0 || v.FirstLayer > v.LastLayer || v.LastLayer >= base.Slices() || !layered && v.LastLayer > 0:
		reason = "has a layer range outside the array"
	}
	if reason != "" {
		return nil, newError(driver.InvalidValue, "view %+v %s", v, reason)
	}
	images = images[v.FirstLevel : v.LastLevel+1]
	for i, original := range images {
		m := *original
		m.Desc.Element, m.Desc.Channels = v.Element, v.Channels
		if layered {
			m.Offset, m.Desc.Depth = v.FirstLayer*m.Rows()*m.Pitch, v.LastLayer-v.FirstLayer+1
		}
		images[i] = &m
	}
	return images, nil
}

// kernelView implements machine.Device. Kernels only read the context, while their launch holds its lock.
type kernelView struct{ *context }

func (r kernelView) Allocation(p driver.Pointer) []byte {
	if s := r.findAllocation(p); s != nil {
		return s.Bytes
	}
	return nil
}

func (r kernelView) Sampler(t driver.Texture) *texture.Sampler {
	if s, found := r.objects[uint64(t)].(*texture.Sampler); found && !s.Freed() {
		return s
	}
	return nil
}

func (r kernelView) Surface(s driver.Surface) *texture.Image {
	if s, found := r.objects[uint64(s)].(surface); found && !s.Freed() {
		return s.Image
	}
	return nil
}
