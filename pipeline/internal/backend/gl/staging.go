package gl

import (
	"errors"
	"slices"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
)

// stagingTexture stays registered with CUDA, and stands in for textures that are replaced in each frame.
// Registering one takes milliseconds, and unregistering it waits for the GPU; a copy in GL takes microseconds.
type stagingTexture struct {
	*gltex.Texture
	use backend.Use[*gltex.Texture] // of the current Access; zero if unused
}

func (t *Textures) canStage() bool {
	_, err := t.OpenBackend()
	return err == nil && t.bridge.Route() == gltex.Direct
}

// assignStaging gives each use that is Resizing a staging texture, and frees the others unless they are reserved.
func (t *Textures) assignStaging(uses []backend.Use[*gltex.Texture]) (err error) {
	for i := range t.staging {
		t.staging[i].use = backend.Use[*gltex.Texture]{}
	}
	for _, use := range uses {
		if use.Resizing && t.getSubstitute(use.Image) == use.Image && t.canStage() {
			staging, err := t.acquireStaging(backend.ImageDesc{Shape: shapeOf(use.Image)})
			if err != nil {
				return err
			}
			staging.use = use
		}
	}
	t.staging = slices.DeleteFunc(t.staging, func(s stagingTexture) bool {
		unused := s.use.Image == nil && !t.reserved
		if unused {
			err = errors.Join(err, s.Close())
		}
		return unused
	})
	return err
}

// acquireStaging returns an unused staging texture that holds desc. It grows or creates one if none does.
func (t *Textures) acquireStaging(desc backend.ImageDesc) (*stagingTexture, error) {
	var tooSmall *stagingTexture
	for i := range t.staging {
		if s := &t.staging[i]; s.use.Image == nil && s.Format() == formatOf(desc) {
			if s.Width() >= desc.Width && s.Height() >= desc.Height {
				return s, nil
			}
			tooSmall = s
		}
	}
	if tooSmall != nil {
		return tooSmall, tooSmall.Resize(backend.Grow(tooSmall.Width(), desc.Width), backend.Grow(tooSmall.Height(), desc.Height))
	}
	texture, err := t.Create(desc)
	if err != nil {
		return nil, err
	}
	t.staging = append(t.staging, stagingTexture{Texture: texture})
	return &t.staging[len(t.staging)-1], nil
}

// getSubstitute returns the texture that CUDA maps for one of the caller's.
func (t *Textures) getSubstitute(texture *gltex.Texture) *gltex.Texture {
	for i := range t.staging {
		if t.staging[i].use.Image == texture {
			return t.staging[i].Texture
		}
	}
	return texture
}

// copyStaged copies the textures that passes read into their staging textures or, if back is set, those that they wrote out of them.
func (t *Textures) copyStaged(back bool) error {
	for _, s := range t.staging {
		source, destination := s.use.Image, s.Texture
		if back {
			source, destination = destination, source
		}
		if back && !s.use.Writes || !back && !s.use.Reads {
			continue
		}
		t.uses = append(t.uses[:0], gltex.Use{Resource: source, Access: getReadAccess(s.use)}, gltex.Use{Resource: destination, Access: gltex.WriteOnly})
		err := t.withShaders(func() error {
			from, sourceErr := t.Resolve(backend.GL, source, false)
			to, destinationErr := t.Resolve(backend.GL, destination, false)
			if err := errors.Join(sourceErr, destinationErr); err != nil {
				return err
			}
			from.Shape = shapeOf(s.use.Image)
			return t.backend.Copy(to, from)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Reserve implements backend.Images.
func (t *Textures) Reserve(kind backend.Kind, descs []backend.ImageDesc) error {
	if kind == backend.GL || !t.canStage() {
		return nil
	}
	t.reserved = true
	if err := t.assignStaging(nil); err != nil {
		return err
	}
	for _, desc := range descs {
		staging, err := t.acquireStaging(desc)
		if err == nil {
			err = t.backend.PrepareCopy(desc.Format)
		}
		if err != nil {
			return err
		}
		staging.use.Image = staging.Texture // in use until the next Access
		staging.Registration()
	}
	return nil
}

// Release implements backend.Images.
func (t *Textures) Release() error {
	t.reserved = false
	err := t.assignStaging(nil)
	if t.backend != nil {
		err = errors.Join(err, t.backend.Close())
	}
	return err
}
