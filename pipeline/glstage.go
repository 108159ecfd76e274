package pipeline

import (
	"fmt"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/stage"
)

// GLStage is a stage that draws with the host's own GL code. On the CUDA backend, each one costs another map.
type GLStage struct {
	stage.Base
	// Draw fills output from input. Both are the pipeline's RGBA32F textures in the [stage.Linear] space, and are not mapped.
	Draw func(input, output *gltex.Texture) error
}

// Declare implements [stage.Stage].
func (s *GLStage) Declare(g *stage.Graph) {
	if g.Redirect(s) {
		return
	}
	if s.Draw == nil {
		g.Fail(fmt.Errorf("GLStage.Draw is nil: %w", cudart.ErrInvalid))
	}
	stage.DeclareGLPass(g, s)
}

func drawGLStage(s stage.Stage, input, output *gltex.Texture) error {
	glStage, ok := s.(*GLStage)
	if !ok {
		return fmt.Errorf("a GL pass was declared by a %T, not a *GLStage: %w", s, cudart.ErrInvalid)
	}
	return glStage.Draw(input, output)
}
