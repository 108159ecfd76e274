package cudart

import "github.com/glcuda/glcuda/internal/cuda/driver"

// Registrar makes GL objects mappable. A [*Context] is one.
type Registrar interface {
	RegisterImage(name, target uint32, flags RegisterFlags) (*ImageResource, error)
	RegisterBuffer(name uint32, flags RegisterFlags) (*BufferResource, error)
}

// NewRegistrar returns a Registrar whose resources belong to c, but are mapped by the result of newGraphics
// instead of the driver. Package gltex implements its copied route with it.
func NewRegistrar(c *Context, newGraphics func(driver.Context) driver.Graphics) Registrar {
	return graphicsRegistrar{c, newGraphics(c.raw)}
}

// SetGLCheck makes Close, of the resource or of its context, skip the driver's graphics calls
// while isCurrent reports that the resource's GL context is not current.
func SetGLCheck(r Resource, isCurrent func() bool) { r.registration().hasGL = isCurrent }
