package globject

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// CreateView creates a 2D view of level 0 of an immutable texture, with an identity swizzle and nearest filtering.
// The format must be in the view class of the texture's own.
func (im *Image) CreateView(format uint32) uint32 {
	view := glstate.Create(gl.GenTextures)
	gl.TextureView(view, gl.TEXTURE_2D, im.Name, format, 0, 1, 0, 1)
	gl.TextureParameteriv(view, gl.TEXTURE_SWIZZLE_RGBA, &glstate.IdentitySwizzle[0])
	gl.TextureParameteri(view, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
	gl.TextureParameteri(view, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
	if im.Format.Kind == DepthStencil {
		gl.TextureParameteri(view, gl.DEPTH_STENCIL_TEXTURE_MODE, gl.DEPTH_COMPONENT)
	}
	return view
}
