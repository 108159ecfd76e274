package input

import (
	"errors"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// NewTexture creates a texture with the texel layout of an [imagefile.Image].
func NewTexture(bridge *gltex.Bridge, width, height int, depth imagefile.Depth, color pixel.Color) (*gltex.Texture, error) {
	formats := map[imagefile.Depth]gltex.Format{imagefile.Uint8: gltex.RGBA8, imagefile.Uint16: gltex.RGBA16, imagefile.Float32: gltex.RGBA32F}
	texture, err := bridge.NewTexture(width, height, formats[depth])
	if err == nil {
		texture.SetColor(color)
	}
	return texture, err
}

type imageSource struct{ texture *gltex.Texture }

func newImageSource(bridge *gltex.Bridge, f *File, managesColor bool) (Source, error) {
	m := f.Image
	var conversion colorspace.Conversion
	if managesColor {
		conversion = m.Space.ConvertTo(colorspace.Space{})
	}
	conversion.Input.Alpha = m.Alpha
	texture, err := NewTexture(bridge, m.Width, m.Height, m.Depth, conversion.Input)
	if err != nil {
		return nil, err
	}
	s := &imageSource{texture}
	if err = texture.UploadBytes(m.Pixels, 0); err == nil && conversion.Before != nil {
		err = s.applyStages(f, conversion.Before)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// newPipeline returns a pipeline on the file's backend.
func (f *File) newPipeline(bridge *gltex.Bridge, stages ...stage.Stage) (*pipeline.Pipeline, error) {
	p, err := pipeline.New(bridge, stages...)
	if err != nil {
		return nil, err
	}
	if err := p.SetBackend(f.Backend); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// applyStages replaces the texture with the linear result of stages.
func (s *imageSource) applyStages(f *File, stages []stage.Stage) error {
	original := s.texture
	p, err := f.newPipeline(original.Bridge(), stages...)
	if err != nil {
		return err
	}
	defer p.Close()
	converted, err := original.Bridge().NewTexture(original.Width(), original.Height(), gltex.RGBA16F)
	if err != nil {
		return err
	}
	defer original.Close()
	converted.SetColor(pixel.Color{Alpha: original.Color().Alpha})
	s.texture = converted
	_, err = p.Run(pipeline.Frame{Color: original, Output: converted})
	return err
}

func (s *imageSource) Frame(request FrameRequest) (pipeline.Frame, error) {
	return request.frame(s.texture), nil
}

func (s *imageSource) Close() { _ = s.texture.Close() }
