package globject

import (
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// targets holds each target's name and the query for what is bound to it.
var targets = map[uint32]struct {
	name    string
	binding uint32
}{
	gl.TEXTURE_1D:                   {"1D texture", gl.TEXTURE_BINDING_1D},
	gl.TEXTURE_2D:                   {"2D texture", gl.TEXTURE_BINDING_2D},
	gl.TEXTURE_3D:                   {"3D texture", gl.TEXTURE_BINDING_3D},
	gl.TEXTURE_RECTANGLE:            {"rectangle texture", gl.TEXTURE_BINDING_RECTANGLE},
	gl.TEXTURE_2D_ARRAY:             {"2D array texture", gl.TEXTURE_BINDING_2D_ARRAY},
	gl.TEXTURE_CUBE_MAP:             {"cube map", gl.TEXTURE_BINDING_CUBE_MAP},
	gl.TEXTURE_2D_MULTISAMPLE:       {"multisample texture", gl.TEXTURE_BINDING_2D_MULTISAMPLE},
	gl.TEXTURE_1D_ARRAY:             {"1D array texture", gl.TEXTURE_BINDING_1D_ARRAY},
	gl.TEXTURE_CUBE_MAP_ARRAY:       {"cube map array", gl.TEXTURE_BINDING_CUBE_MAP_ARRAY},
	gl.TEXTURE_2D_MULTISAMPLE_ARRAY: {"multisample array texture", gl.TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY},
	gl.TEXTURE_BUFFER:               {"buffer texture", gl.TEXTURE_BINDING_BUFFER},
	gl.RENDERBUFFER:                 {"renderbuffer", 0},
}

// TargetName names any target.
func TargetName(target uint32) string {
	if t, ok := targets[target]; ok {
		return t.name
	}
	return fmt.Sprintf("target %#04x", target)
}

// TargetOf finds the target of an existing texture from the binding that it changes.
// Not every driver and profile supports GL_TEXTURE_TARGET.
func TargetOf(texture uint32) uint32 {
	before := map[uint32]uint32{}
	for target, t := range targets {
		if t.binding != 0 {
			before[target] = uint32(glstate.Int(t.binding))
		}
	}
	gl.BindTextureUnit(uint32(glstate.Int(gl.ACTIVE_TEXTURE)-gl.TEXTURE0), texture)
	for target, bound := range before {
		if uint32(glstate.Int(targets[target].binding)) == texture {
			gl.BindTexture(target, bound)
			return target
		}
	}
	return 0
}

// limits is the largest shape of a target, or a zero width if the target is unsupported.
func limits(target uint32) (width, height, depth int) {
	size := glstate.Int(gl.MAX_TEXTURE_SIZE)
	switch target {
	case gl.TEXTURE_1D:
		return size, 1, 1
	case gl.TEXTURE_2D, gl.TEXTURE_2D_MULTISAMPLE:
		return size, size, 1
	case gl.TEXTURE_2D_ARRAY:
		return size, size, glstate.Int(gl.MAX_ARRAY_TEXTURE_LAYERS)
	case gl.TEXTURE_3D:
		size = glstate.Int(gl.MAX_3D_TEXTURE_SIZE)
		return size, size, size
	case gl.TEXTURE_CUBE_MAP:
		size = glstate.Int(gl.MAX_CUBE_MAP_TEXTURE_SIZE)
		return size, size, 6
	case gl.TEXTURE_RECTANGLE:
		size = glstate.Int(gl.MAX_RECTANGLE_TEXTURE_SIZE)
		return size, size, 1
	case gl.RENDERBUFFER:
		size = glstate.Int(gl.MAX_RENDERBUFFER_SIZE)
		return size, size, 1
	}
	return 0, 0, 0
}
