package gl

import (
	"cmp"
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// Textures implements backend.Images for callers whose images are GL textures, on either backend.
type Textures struct {
	bridge   *gltex.Bridge
	backend  *Backend // nil until OpenBackend
	uses     []gltex.Use
	buffers  []gltex.Use
	staging  []stagingTexture
	reserved bool // keep staging textures while they are unused
}

// NewTextures makes no GL call.
func NewTextures(bridge *gltex.Bridge) *Textures { return &Textures{bridge: bridge} }

// OpenBackend returns the GL backend, whose dispatches Access brackets. Release closes it.
func (t *Textures) OpenBackend() (_ backend.Backend, err error) {
	if t.backend == nil {
		if t.backend, err = newBackend(t.bridge); err != nil {
			return nil, err
		}
	}
	return t.backend, nil
}

// Check implements backend.Images.
func (t *Textures) Check() error { return t.bridge.Check() }

// Describe implements backend.Images.
func (t *Textures) Describe(texture *gltex.Texture, written bool) (desc backend.ImageDesc, err error) {
	if texture.Bridge() != t.bridge {
		return desc, fmt.Errorf("%v belongs to another bridge: %w", texture, cudart.ErrInvalid)
	}
	if err := texture.Refresh(); err != nil {
		return desc, err
	}
	if shape := texture.Desc(); shape.Depth > 1 || shape.Target == gltex.Target3D {
		return desc, fmt.Errorf("%v is not a single 2D image: %w", texture, gltex.ErrUnsupported)
	}
	desc = backend.ImageDesc{Shape: shapeOf(texture), Color: texture.Color(), GLFormat: uint32(texture.Format())}
	if err := link.CheckFormat(desc.Format); err != nil {
		return desc, fmt.Errorf("%v is %w: %w", texture, gltex.ErrUnsupported, err)
	}
	if written && texture.ReadOnly() {
		return desc, fmt.Errorf("%v: %w", texture, gltex.ErrReadOnly)
	}
	// Its channels differ in precision, so that a result would get a color cast.
	if texture.Format() == gltex.R11FG11FB10F {
		desc.GLFormat = 0
	}
	return desc, nil
}

func shapeOf(texture *gltex.Texture) framegraph.Shape {
	return framegraph.Shape{Width: texture.Width(), Height: texture.Height(), Format: texture.Format().ArrayFormat()}
}

func formatOf(desc backend.ImageDesc) gltex.Format {
	return gltex.Format(cmp.Or(desc.GLFormat, formats[desc.Format].Internal))
}

// Aliases implements backend.Images.
func (*Textures) Aliases(a, b *gltex.Texture) bool {
	return a.Name() == b.Name() && a.Desc().Target == b.Desc().Target
}

// Create implements backend.Images.
func (t *Textures) Create(desc backend.ImageDesc) (*gltex.Texture, error) {
	return t.bridge.NewTexture(desc.Width, desc.Height, formatOf(desc))
}

// Matches implements backend.Images.
func (*Textures) Matches(texture *gltex.Texture, desc backend.ImageDesc) bool {
	return texture.Width() == desc.Width && texture.Height() == desc.Height && texture.Format() == formatOf(desc) && texture.Name() != 0
}

// SetColor implements backend.Images.
func (*Textures) SetColor(texture *gltex.Texture, color pixel.Color) *gltex.Texture {
	texture.SetColor(color)
	return texture
}

// Close implements backend.Images.
func (*Textures) Close(texture *gltex.Texture) error { return texture.Close() }

// Access implements backend.Images. On GL it leaves the host's bindings as they were.
func (t *Textures) Access(kind backend.Kind, uses []backend.Use[*gltex.Texture], work func() error) error {
	if kind == backend.GL {
		t.setUses(uses)
		return t.withShaders(work)
	}
	if err := t.assignStaging(uses); err != nil {
		return err
	}
	if err := t.copyStaged(false); err != nil {
		return err
	}
	t.setUses(uses)
	for i := range uses {
		t.uses[i].Resource = t.getSubstitute(uses[i].Image)
	}
	if err := t.bridge.Map(t.uses, func(cudart.Stream) error { return work() }); err != nil {
		return err
	}
	return t.copyStaged(true)
}

func (t *Textures) setUses(uses []backend.Use[*gltex.Texture]) {
	t.uses = t.uses[:0]
	for _, use := range uses {
		access := gltex.ReadWrite
		if !use.Writes {
			access = getReadAccess(use)
		} else if !use.Reads {
			access = gltex.WriteOnly
		}
		t.uses = append(t.uses, gltex.Use{Resource: use.Image, Access: access})
	}
	t.uses = append(t.uses, t.buffers...)
}

func getReadAccess(use backend.Use[*gltex.Texture]) gltex.Access {
	if use.IsColor {
		return gltex.ReadColor
	}
	return gltex.ReadOnly
}

func (t *Textures) withShaders(work func() error) error {
	return t.bridge.WithShaderAccess(t.uses, func() error {
		t.backend.hostState.Save(t.backend.bindings)
		defer t.backend.hostState.Restore()
		return work()
	})
}

// Resolve implements backend.Images.
func (t *Textures) Resolve(kind backend.Kind, texture *gltex.Texture, srgb bool) (memory backend.Memory, err error) {
	if memory.Shape = shapeOf(texture); kind == backend.CUDA {
		memory.Array, err = t.getSubstitute(texture).Array()
		return memory, err
	}
	if srgb {
		if memory.SRGBName, err = texture.ShaderImageSRGB(); err != nil {
			return memory, err
		}
	}
	memory.Name, err = texture.ShaderImage()
	return memory, err
}
