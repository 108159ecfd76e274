package input

import (
	"image"

	"github.com/glcuda/glcuda/cmd/viewer/internal/scene"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// FrameRequest holds the parameters of one frame. It is a plain value.
type FrameRequest struct {
	scene.FrameState
	Index  int         // counts every frame, also while paused
	Size   image.Point // of the scene
	Jitter [2]float32  // of the scene's camera
}

// Source produces frames as GL textures. It belongs to the thread of its bridge.
type Source interface {
	// Frame's textures are valid until the next call.
	Frame(FrameRequest) (pipeline.Frame, error)
	Close()
}

// Source prepares the file's frames for display: a video follows the request's time, and loops.
// With managesColor, each texture's color describes it fully. Without, an image's texture has the file's samples and no color space.
func (f *File) Source(bridge *gltex.Bridge, managesColor bool) (Source, error) {
	switch {
	case f.Image != nil:
		return newImageSource(bridge, f, managesColor)
	case f.Video != nil:
		return newPlayer(bridge, f)
	}
	return newSceneSource(bridge)
}

func (s FrameRequest) frame(color *gltex.Texture) pipeline.Frame {
	return pipeline.Frame{Color: color, Time: s.Time, Seed: uint32(s.Index)}
}

type sceneSource struct {
	scene    *scene.Scene
	target   *gltex.RenderTarget
	extras   map[string]*gltex.Texture
	previous *scene.FrameState
}

func newSceneSource(bridge *gltex.Bridge) (Source, error) {
	target, err := bridge.NewRenderTarget(gltex.RenderTargetOptions{Width: 1, Height: 1, Extra: []gltex.Format{gltex.RG16F, gltex.RGBA16F}})
	if err != nil {
		return nil, err
	}
	s, err := scene.New()
	if err != nil {
		_ = target.Close()
		return nil, err
	}
	return &sceneSource{scene: s, target: target, extras: map[string]*gltex.Texture{}}, nil
}

func (s *sceneSource) Frame(request FrameRequest) (pipeline.Frame, error) {
	width, height := request.Size.X, request.Size.Y
	if err := s.target.Resize(width, height); err != nil {
		return pipeline.Frame{}, err
	}
	frame := request.frame(s.target.Color())
	frame.Depth, frame.Motion = s.target.Depth(), s.target.Extra(0)
	s.extras["normal"], frame.Extras = s.target.Extra(1), s.extras
	frame.Camera.Projection, frame.Camera.Jitter = scene.Projection(width, height), request.Jitter
	if s.previous == nil {
		s.previous = &request.FrameState
	}
	if err := s.target.Bind(); err != nil {
		return pipeline.Frame{}, err
	}
	s.scene.Draw(request.FrameState, *s.previous, frame.Camera.Projection, stage.Jittered(frame.Camera.Projection, frame.Camera.Jitter, width, height))
	*s.previous = request.FrameState
	return frame, nil
}

func (s *sceneSource) Close() {
	s.scene.Close()
	_ = s.target.Close()
}
