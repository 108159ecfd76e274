package globject

import (
	"errors"
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Check returns the reason why GL cannot create the image, or nil.
func (im *Image) Check() error {
	width, height, depth := limits(im.Target)
	multisample := im.Target == gl.TEXTURE_2D_MULTISAMPLE || im.Target == gl.RENDERBUFFER
	switch {
	case width == 0:
		return fmt.Errorf("a %s is %w", TargetName(im.Target), ErrUnsupported)
	case min(im.Width, im.Height, im.Depth) < 1 || im.Width > width || im.Height > height || im.Depth > depth:
		return fmt.Errorf("the size (%d×%d×%d) must be from 1×1×1 to %d×%d×%d", im.Width, im.Height, im.Depth, width, height, depth)
	case im.Bytes(0) > MaxLevelBytes:
		return fmt.Errorf("level 0 (%d bytes) must be under 2 GiB", im.Bytes(0))
	case im.Target == gl.TEXTURE_CUBE_MAP && (im.Width != im.Height || im.Depth != 6):
		return fmt.Errorf("a cube map needs six square faces, not %d of %d×%d", im.Depth, im.Width, im.Height)
	case im.Levels < 1 || im.Levels > im.MaxLevels():
		return fmt.Errorf("the level count (%d) must be from 1 to %d", im.Levels, im.MaxLevels())
	case im.Samples < 1 || im.Samples > im.maxSamples(multisample):
		return fmt.Errorf("the sample count (%d) must be from 1 to %d", im.Samples, im.maxSamples(multisample))
	case im.Target == gl.TEXTURE_3D && im.Format.IsDepth():
		return errors.New("GL has no 3D depth textures")
	}
	return nil
}

func (im *Image) maxSamples(multisample bool) int {
	switch {
	case !multisample:
		return 1
	case im.Format.Kind == Integer:
		return glstate.Int(gl.MAX_INTEGER_SAMPLES)
	case im.Format.IsDepth():
		return min(glstate.Int(gl.MAX_SAMPLES), glstate.Int(gl.MAX_DEPTH_TEXTURE_SAMPLES))
	}
	return min(glstate.Int(gl.MAX_SAMPLES), glstate.Int(gl.MAX_COLOR_TEXTURE_SAMPLES))
}

// Create creates an image of a shape that passes Check. It holds zeros. A texture is immutable, clamped and filtered.
func Create(shape Image) (Image, error) {
	im := shape
	internal, levels := im.Format.Internal, int32(im.Levels)
	width, height := int32(im.Width), int32(im.Height)
	if im.Target == gl.RENDERBUFFER {
		im.Name = glstate.Create(gl.CreateRenderbuffers)
		samples := int32(im.Samples)
		if samples == 1 {
			samples = 0
		}
		gl.NamedRenderbufferStorageMultisample(im.Name, samples, internal, width, height)
	} else {
		im.Name = glstate.Create(func(n int32, name *uint32) { gl.CreateTextures(shape.Target, n, name) })
		switch im.Target {
		case gl.TEXTURE_1D:
			gl.TextureStorage1D(im.Name, levels, internal, width)
		case gl.TEXTURE_3D, gl.TEXTURE_2D_ARRAY:
			gl.TextureStorage3D(im.Name, levels, internal, width, height, int32(im.Depth))
		case gl.TEXTURE_2D_MULTISAMPLE:
			gl.TextureStorage2DMultisample(im.Name, int32(im.Samples), internal, width, height, true)
		default:
			gl.TextureStorage2D(im.Name, levels, internal, width, height)
		}
	}
	created, err := Describe(im.Name, im.Target == gl.RENDERBUFFER)
	if err != nil {
		im.Delete()
		return Image{}, ErrNoMemory
	}
	created.Format = shape.Format // a driver may report the wider format that it stores
	if im.Target != gl.RENDERBUFFER {
		created.initialize()
	} else if err := created.clearRenderbuffer(); err != nil {
		created.Delete()
		return Image{}, err
	}
	return created, nil
}

// clearRenderbuffer blits from a new texture, which unlike a clear ignores the host's write masks.
func (im *Image) clearRenderbuffer() error {
	zeros, err := NewProxy(*im)
	if err == nil {
		zeros.CopyToOriginal()
		zeros.Delete()
	}
	return err
}

func (im *Image) initialize() {
	format, xtype := im.Format.Transfer()
	if im.Format.Kind == DepthStencil {
		format, xtype = gl.DEPTH_STENCIL, gl.UNSIGNED_INT_24_8
	}
	for level := range im.Levels {
		gl.ClearTexImage(im.Name, int32(level), format, xtype, nil)
	}
	if im.Target == gl.TEXTURE_2D_MULTISAMPLE {
		return
	}
	minify, magnify := int32(gl.LINEAR), int32(gl.LINEAR)
	if im.Format.Kind == Integer {
		minify, magnify = gl.NEAREST, gl.NEAREST
	} else if im.Levels > 1 {
		minify = gl.LINEAR_MIPMAP_LINEAR
	}
	gl.TextureParameteri(im.Name, gl.TEXTURE_MIN_FILTER, minify)
	gl.TextureParameteri(im.Name, gl.TEXTURE_MAG_FILTER, magnify)
	for _, axis := range [...]uint32{gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T, gl.TEXTURE_WRAP_R} {
		gl.TextureParameteri(im.Name, axis, gl.CLAMP_TO_EDGE)
	}
}

// Delete deletes the image.
func (im *Image) Delete() {
	if im.Target == gl.RENDERBUFFER {
		glstate.Delete(gl.DeleteRenderbuffers, im.Name)
	} else {
		glstate.Delete(gl.DeleteTextures, im.Name)
	}
}
