//go:build cgo

package libcuda

import (
	"unsafe"

	"github.com/glcuda/glcuda/internal/cuda/driver"
)

func (c *context) RegisterImage(name, target uint32, flags driver.RegisterFlags) (driver.Resource, error) {
	return value[driver.Resource](c.callGL(cuGraphicsGLRegisterImage, out, word(name), word(target), word(flags)))
}

func (c *context) RegisterBuffer(name uint32, flags driver.RegisterFlags) (driver.Resource, error) {
	return value[driver.Resource](c.callGL(cuGraphicsGLRegisterBuffer, out, word(name), word(flags)))
}

func (c *context) Unregister(r driver.Resource) error {
	return c.callGL(cuGraphicsUnregisterResource, word(r)).err()
}

func (c *context) SetMapFlags(r driver.Resource, flags driver.MapFlags) error {
	return c.callGL(cuGraphicsResourceSetMapFlags, word(r), word(flags)).err()
}

func (c *context) Map(resources []driver.Resource, s driver.Stream) error {
	return c.callGL(cuGraphicsMapResources, word(len(resources)), ref(unsafe.SliceData(resources)), word(s)).err()
}

func (c *context) Unmap(resources []driver.Resource, s driver.Stream) error {
	return c.callGL(cuGraphicsUnmapResources, word(len(resources)), ref(unsafe.SliceData(resources)), word(s)).err()
}

func (c *context) MappedArray(r driver.Resource, layer, level int) (driver.Array, error) {
	return value[driver.Array](c.callGL(cuGraphicsSubResourceGetMappedArray, out, word(r), word(layer), word(level)))
}

func (c *context) MappedMipmappedArray(r driver.Resource) (driver.MipmappedArray, error) {
	return value[driver.MipmappedArray](c.callGL(cuGraphicsResourceGetMappedMipmappedArray, out, word(r)))
}

func (c *context) MappedPointer(r driver.Resource) (driver.Pointer, int, error) {
	mapped := c.callGL(cuGraphicsResourceGetMappedPointer, out, out, word(r))
	return driver.Pointer(mapped.out[0]), int(mapped.out[1]), mapped.err()
}
