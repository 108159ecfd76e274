package libcuda

// #include "abi.h"
import "C"

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

func (c *context) MemoryInfo() (free, total uint64, err error) {
	r := c.call(cuMemGetInfo, out, out)
	return uint64(r.out[0]), uint64(r.out[1]), r.err()
}

func (c *context) Alloc(bytes int) (driver.Pointer, error) {
	return value[driver.Pointer](c.call(cuMemAlloc, out, word(bytes)))
}

func (c *context) Free(p driver.Pointer) error { return c.call(cuMemFree, word(p)).err() }

func (c *context) AllocPinned(bytes int) ([]byte, error) {
	var start *byte
	if err := c.call(cuMemHostAlloc, ref(&start), word(bytes), word(hostAllocPortable)).err(); err != nil {
		return nil, err
	}
	return unsafe.Slice(start, bytes), nil
}

func (c *context) FreePinned(memory []byte) error {
	return c.call(cuMemFreeHost, ref(unsafe.SliceData(memory))).err()
}

func (c *context) PinHost(memory []byte) error {
	return c.call(cuMemHostRegister, ref(unsafe.SliceData(memory)), word(len(memory)), word(0)).err()
}

func (c *context) UnpinHost(memory []byte) error {
	return c.call(cuMemHostUnregister, ref(unsafe.SliceData(memory))).err()
}

func (c *context) Fill(p driver.Pointer, with byte, bytes int, s driver.Stream) error {
	return c.call(cuMemsetD8Async, word(p), word(with), word(bytes), word(s)).err()
}

func arrayDescOf(d driver.ArrayDesc) *C.glcuda_array_desc {
	return &C.glcuda_array_desc{
		Width: C.size_t(d.Width), Height: C.size_t(d.Height), Depth: C.size_t(d.Depth),
		Format: C.uint32_t(d.Element), NumChannels: C.uint32_t(d.Channels), Flags: C.uint32_t(d.Flags),
	}
}

func (c *context) CreateArray(d driver.ArrayDesc) (driver.Array, error) {
	return value[driver.Array](c.call(cuArray3DCreate, out, ref(arrayDescOf(d))))
}

func (c *context) DestroyArray(a driver.Array) error { return c.call(cuArrayDestroy, word(a)).err() }

func (c *context) DescribeArray(a driver.Array) (driver.ArrayDesc, error) {
	var d C.glcuda_array_desc
	err := c.call(cuArray3DGetDescriptor, ref(&d), word(a)).err()
	return driver.ArrayDesc{
		Width: int(d.Width), Height: int(d.Height), Depth: int(d.Depth),
		Element: driver.Element(d.Format), Channels: int(d.NumChannels), Flags: driver.ArrayFlags(d.Flags),
	}, err
}

func (c *context) CreateMipmappedArray(d driver.ArrayDesc, levels int) (driver.MipmappedArray, error) {
	return value[driver.MipmappedArray](c.call(cuMipmappedArrayCreate, out, ref(arrayDescOf(d)), word(levels)))
}

func (c *context) DestroyMipmappedArray(m driver.MipmappedArray) error {
	return c.call(cuMipmappedArrayDestroy, word(m)).err()
}

func (c *context) MipmapLevel(m driver.MipmappedArray, level int) (driver.Array, error) {
	return value[driver.Array](c.call(cuMipmappedArrayGetLevel, out, word(m), word(level)))
}

func resourceDescOf(d driver.ResourceDesc) *C.glcuda_resource_desc {
	raw := &C.glcuda_resource_desc{resType: C.uint32_t(d.Kind)}
	switch d.Kind {
	case driver.ResourceArray:
		raw.memory = C.uint64_t(d.Array)
	case driver.ResourceMipmapped:
		raw.memory = C.uint64_t(d.Mipmapped)
	case driver.ResourceLinear, driver.ResourcePitched:
		raw.memory, raw.format, raw.numChannels = C.uint64_t(d.Pointer), C.uint32_t(d.Element), C.uint32_t(d.Channels)
		raw.width = C.size_t(d.Bytes)
		if d.Kind == driver.ResourcePitched {
			raw.width, raw.height, raw.pitchInBytes = C.size_t(d.Width), C.size_t(d.Height), C.size_t(d.Pitch)
		}
	}
	return raw
}

func textureDescOf(d driver.TextureDesc) *C.glcuda_texture_desc {
	raw := &C.glcuda_texture_desc{
		filterMode: C.uint32_t(d.Filter), flags: C.uint32_t(d.Flags), maxAnisotropy: C.uint32_t(d.MaxAnisotropy),
		mipmapFilterMode: C.uint32_t(d.MipmapFilter), mipmapLevelBias: C.float(d.LevelBias),
		minMipmapLevelClamp: C.float(d.MinLevel), maxMipmapLevelClamp: C.float(d.MaxLevel),
	}
	for i, mode := range d.Address {
		raw.addressMode[i] = C.uint32_t(mode)
	}
	for i, channel := range d.Border {
		raw.borderColor[i] = C.float(channel)
	}
	return raw
}

// viewElements is the order of CUresourceViewFormat, which has 1, 2 and 4 channels of each.
var viewElements = []driver.Element{
	driver.Uint8, driver.Int8, driver.Uint16, driver.Int16, driver.Uint32, driver.Int32, driver.Float16, driver.Float32,
}

func viewFormat(element driver.Element, channels int) int {
	return 3*slices.Index(viewElements, element) + bits.Len(uint(channels))
}

func viewDescOf(d driver.ViewDesc) *C.glcuda_view_desc {
	if d == (driver.ViewDesc{}) {
		return nil
	}
	return &C.glcuda_view_desc{
		format: C.uint32_t(viewFormat(d.Element, d.Channels)), width: C.size_t(d.Width), height: C.size_t(d.Height), depth: C.size_t(d.Depth),
		firstMipmapLevel: C.uint32_t(d.FirstLevel), lastMipmapLevel: C.uint32_t(d.LastLevel),
		firstLayer: C.uint32_t(d.FirstLayer), lastLayer: C.uint32_t(d.LastLayer),
	}
}

func (c *context) CreateTexture(r driver.ResourceDesc, t driver.TextureDesc, v driver.ViewDesc) (driver.Texture, error) {
	return value[driver.Texture](c.call(cuTexObjectCreate, out, ref(resourceDescOf(r)), ref(textureDescOf(t)), ref(viewDescOf(v))))
}

func (c *context) DestroyTexture(t driver.Texture) error {
	return c.call(cuTexObjectDestroy, word(t)).err()
}

func (c *context) CreateSurface(a driver.Array) (driver.Surface, error) {
	resource := resourceDescOf(driver.ResourceDesc{Kind: driver.ResourceArray, Array: a})
	return value[driver.Surface](c.call(cuSurfObjectCreate, out, ref(resource)))
}

func (c *context) DestroySurface(s driver.Surface) error {
	return c.call(cuSurfObjectDestroy, word(s)).err()
}
