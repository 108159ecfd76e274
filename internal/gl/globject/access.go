package globject

import (
	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// TextureBarriers makes earlier shader writes to textures visible to every kind of GL access.
const TextureBarriers = gl.TEXTURE_FETCH_BARRIER_BIT | gl.SHADER_IMAGE_ACCESS_BARRIER_BIT |
	gl.TEXTURE_UPDATE_BARRIER_BIT | gl.FRAMEBUFFER_BARRIER_BIT

// Read packs one level of a texture into the start of a buffer.
func (im *Image) Read(level int, buffer uint32) {
	if im.Format.Kind == Signed {
		im.readSigned(level, buffer)
		return
	}
	format, xtype := im.Format.Transfer()
	im.pack(level, buffer, format, xtype, im.Bytes(level))
}

// Write is the reverse of Read.
func (im *Image) Write(level int, buffer uint32) {
	if im.Format.Kind == Signed {
		im.writeSigned(level, buffer)
		return
	}
	format, xtype := im.Format.Transfer()
	im.unpack(level, buffer, format, xtype)
}

// A cube map is transferred face by face: with direct state access, NVIDIA's GL permutes the faces of a mutable one.
const faces = 6

func (im *Image) pack(level int, buffer, format, xtype uint32, bytes int) {
	state := glstate.Save()
	defer state.Restore()
	state.Pack(buffer)
	if im.Target != gl.TEXTURE_CUBE_MAP {
		gl.GetTextureImage(im.Name, int32(level), format, xtype, int32(bytes), nil)
		return
	}
	state.CubeMap(im.Name)
	_, height, _ := im.Size(level)
	for face := range uint32(faces) {
		state.PixelStore(face*uint32(height), gl.PACK_SKIP_ROWS)
		gl.GetTexImage(gl.TEXTURE_CUBE_MAP_POSITIVE_X+face, int32(level), format, xtype, nil)
	}
}

func (im *Image) unpack(level int, buffer, format, xtype uint32) {
	state := glstate.Save()
	defer state.Restore()
	state.Unpack(buffer)
	width, height, depth := im.Size(level)
	switch w, h := int32(width), int32(height); im.Target {
	case gl.TEXTURE_1D:
		gl.TextureSubImage1D(im.Name, int32(level), 0, w, format, xtype, nil)
	case gl.TEXTURE_2D, gl.TEXTURE_RECTANGLE:
		gl.TextureSubImage2D(im.Name, int32(level), 0, 0, w, h, format, xtype, nil)
	case gl.TEXTURE_CUBE_MAP:
		state.CubeMap(im.Name)
		for face := range uint32(faces) {
			state.PixelStore(face*uint32(height), gl.UNPACK_SKIP_ROWS)
			gl.TexSubImage2D(gl.TEXTURE_CUBE_MAP_POSITIVE_X+face, int32(level), 0, 0, w, h, format, xtype, nil)
		}
	default:
		gl.TextureSubImage3D(im.Name, int32(level), 0, 0, 0, w, h, int32(depth), format, xtype, nil)
	}
}

// CopyFrom copies the levels that both images have. They must have the same size and compatible sized formats.
func (im *Image) CopyFrom(src *Image) {
	state := glstate.Save()
	defer state.Restore()
	im.Complete(state)
	src.Complete(state)
	for level := range min(im.Levels, src.Levels) {
		width, height, depth := im.Size(level)
		for layer := range int32(im.Layers()) {
			gl.CopyImageSubData(src.Name, src.Target, int32(level), 0, 0, layer, im.Name, im.Target, int32(level), 0, 0, layer,
				int32(width), int32(height), int32(depth/im.Layers()))
		}
	}
}

// Attach puts level 0 at an attachment point of a framebuffer.
func (im *Image) Attach(framebuffer, point uint32) {
	if im.Target == gl.RENDERBUFFER {
		gl.NamedFramebufferRenderbuffer(framebuffer, point, gl.RENDERBUFFER, im.Name)
	} else {
		gl.NamedFramebufferTexture(framebuffer, point, im.Name, 0)
	}
}

// Complete makes a texture complete until state is restored. GL's default filter leaves one without mipmaps incomplete.
// A mutable one must not be registered: NVIDIA's GL then rejects a change of its range of levels.
func (im *Image) Complete(state *glstate.Saved) {
	if im.Target == gl.RENDERBUFFER || im.Target == gl.TEXTURE_2D_MULTISAMPLE {
		return
	}
	if im.Mutable || im.Levels > 1 {
		state.TextureParameter(im.Name, gl.TEXTURE_BASE_LEVEL, 0)
	}
	if im.Mutable && im.Target != gl.TEXTURE_RECTANGLE { // levels that are left from an earlier size or format must not count
		state.TextureParameter(im.Name, gl.TEXTURE_MAX_LEVEL, int32(im.Levels-1))
	}
	if im.Format.Kind == Integer {
		state.TextureParameter(im.Name, gl.TEXTURE_MIN_FILTER, gl.NEAREST)
		state.TextureParameter(im.Name, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
	}
}

// Sample binds level 0 of a 2D texture to unit 0 until state is restored, so that a shader reads what is stored.
func (im *Image) Sample(state *glstate.Saved, sampler uint32) {
	state.Texture(im.Name, sampler)
	im.ResetSampling(state)
}

// ResetSampling overrides the texture parameters that change what a shader reads and that a sampler object does not replace.
func (im *Image) ResetSampling(state *glstate.Saved) {
	state.ResetSwizzle(im.Name)
	if im.Mutable || im.Levels > 1 { // GL clamps an immutable texture's base level
		state.TextureParameter(im.Name, gl.TEXTURE_BASE_LEVEL, 0)
	}
	if im.Format.Kind == DepthStencil {
		state.TextureParameter(im.Name, gl.DEPTH_STENCIL_TEXTURE_MODE, gl.DEPTH_COMPONENT)
	}
}
