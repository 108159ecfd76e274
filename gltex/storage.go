package gltex

import (
	"cmp"
	"errors"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/gl/globject"
)

// storage is a GL image with the objects through which CUDA and compute shaders access it.
type storage struct {
	image    globject.Image
	resource *cudart.ImageResource // nil until the first map
	cuda     conversion
	// rejected is set once the driver has rejected a format that it usually accepts.
	rejected bool
	shader   shaderImage
	weighted weightedResolve
}

func isMultisampled(im *globject.Image) bool {
	return im.Samples > 1 || im.Target == gl.TEXTURE_2D_MULTISAMPLE
}

// isRegistrable reports whether CUDA accepts the image's format and target, as far as is known.
func (s *storage) isRegistrable() bool {
	return s.image.Format.Registrable && !s.rejected && s.image.Target != gl.TEXTURE_1D
}

// needsStaging is also true for an image that the host may resize: NVIDIA's GL rejects new storage for a registered one.
func (s *storage) needsStaging(owner *resourceState) bool {
	resizable := s.image.Mutable && !owner.owned && owner.options.Registered == 0
	return !s.isRegistrable() || resizable && owner.bridge.copier == nil && !isMultisampled(&s.image)
}

func (s *storage) route(owner *resourceState) Route {
	route := owner.bridge.Route()
	if route == Direct && (s.needsStaging(owner) || isMultisampled(&s.image)) {
		return Converted
	}
	return route
}

// register registers the image with CUDA unless it is registered. On failure it leaves no GL object behind.
func (s *storage) register(owner *resourceState) error {
	if s.resource != nil {
		return nil
	}
	if err := owner.checkRegistration(s.route(owner)); err != nil {
		return err
	}
	err := s.convertAndRegister(owner)
	// NVIDIA's driver accepts some formats that its documentation does not list. Other versions may not.
	if format := s.image.Format; isRejection(err) && s.isRegistrable() && format.Canonical() != format && owner.options.Registered == 0 {
		s.rejected = true
		err = s.convertAndRegister(owner)
	}
	if err == nil {
		owner.bridge.setGLCheck(s.resource)
	}
	return err
}

// isRejection reports whether the driver failed a call for a reason other than memory or a fault.
func isRejection(err error) bool {
	cause, ok := errors.AsType[*cudart.Error](err)
	return ok && cause.Code != 0 && !errors.Is(err, cudart.ErrSticky) && !errors.Is(err, cudart.ErrOutOfMemory)
}

func (s *storage) convertAndRegister(owner *resourceState) (err error) {
	if handle := owner.options.Registered; handle != 0 {
		s.resource, err = owner.bridge.context.AdoptImage(handle)
		return err
	}
	if err = s.createConversion(owner); err == nil {
		last := cmp.Or(s.cuda.staging, s.cuda.source(&s.image))
		s.resource, err = owner.bridge.registrar.RegisterImage(last.Name, last.Target, cmp.Or(owner.options.Flags, cudart.RegisterSurface))
	}
	if err != nil {
		s.cuda.delete()
	}
	return err
}

func (s *storage) createConversion(owner *resourceState) (err error) {
	staged := s.needsStaging(owner)
	shape := s.image
	if !s.isRegistrable() {
		shape.Format = shape.Format.Canonical()
	}
	if isMultisampled(&s.image) || s.image.NeedsProxy() && staged && !canCopyBits(&s.image, shape.Format) {
		if s.cuda.proxy, err = globject.NewProxy(s.image); err != nil {
			return err
		}
	}
	if !staged {
		return nil
	}
	if shape.Target == gl.TEXTURE_1D || shape.NeedsProxy() {
		shape.Target, shape.Samples = gl.TEXTURE_2D, 1
	}
	return s.cuda.createStaging(owner.bridge, &s.image, shape)
}

func (s *storage) deleteHelpers() {
	s.cuda.delete()
	s.shader.delete()
	s.weighted.delete()
}
