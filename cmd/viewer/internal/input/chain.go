package input

import (
	"fmt"
	"image"

	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

// Chain is the list of stages to run. It is not safe for concurrent use.
type Chain struct {
	Stages []stage.Stage
	Preset string // the path of the preset that they were loaded from, or ""
}

// LoadChain reads a preset.
func LoadChain(path string) (*Chain, error) {
	stages, err := chain.Load(path)
	return &Chain{Stages: stages, Preset: path}, err
}

// Files lists the preset and the files that its stages were loaded from.
func (c *Chain) Files() []string {
	files := chain.Files(c.Stages)
	if c.Preset != "" {
		files = append(files, c.Preset)
	}
	return files
}

// getTAAScale returns how many times the chain's TAA stage enlarges an image of a size, or 0 without one.
func (c *Chain) getTAAScale(size image.Point) float32 {
	for _, s := range c.Stages {
		if taa, ok := s.(*stage.TAA); ok && !taa.Disabled {
			if size == (image.Point{}) { // before the window's first frame
				return 1
			}
			return max(1, float32(taa.Width)/float32(size.X), float32(taa.Height)/float32(size.Y))
		}
	}
	return 0
}

// GetJitter returns the camera's offset in a frame, which is 0 unless the chain resolves it.
func (c *Chain) GetJitter(index int, size image.Point) [2]float32 {
	if scale := c.getTAAScale(size); scale > 0 {
		return stage.UpsamplingJitter(index, scale)
	}
	return [2]float32{}
}

// ConvergenceFrameCount returns the number of frames of a size after which the chain's result has converged: one period of the jitter.
func (c *Chain) ConvergenceFrameCount(size image.Point) int {
	scale := min(c.getTAAScale(size), 8)
	return max(1, int(16*scale*scale))
}

// Refocus multiplies the focus distance of each DOF stage by factor.
func (c *Chain) Refocus(factor float32) {
	for _, s := range c.Stages {
		if dof, ok := s.(*stage.DOF); ok {
			dof.Focus *= factor
		}
	}
}

// The default chains. Their disabled stages can be enabled in the window.
const (
	sceneChain = `ao(radius=0.8, intensity=1.5, enabled=%[1]t) taa(enabled=%[2]t) dof(focus=14.5, focal_length=120, fstop=1.4, enabled=%[1]t)
		motionblur(enabled=%[2]t) bloom(strength=0.12, firefly=100) exposure(stops=1) tonemap(curve=aces) smaa(enabled=%[3]t) vignette grain(amount=0.04) dither`
	hdrChain = "bloom(enabled=false) exposure(enabled=false) grade(enabled=false) tonemap(curve=agx) dither(enabled=false)"
	sdrChain = "blur(enabled=false) sharpen(enabled=false) exposure(enabled=false) grade(enabled=false) vignette(enabled=false) grain(enabled=false)"
)

// DefaultChain returns the chain used without --fx: post-processing for the scene, and tone mapping for an HDR image on an SDR output.
// The format is that of the image to be written, or 0 for a window or a video.
func (f *File) DefaultChain(software bool, format imagefile.Format) (*Chain, error) {
	text := sdrChain
	switch {
	case format.IsFloat():
	case f.IsScene():
		// The software device is fast enough for the expensive effects only in a still image.
		still := format != 0
		text = fmt.Sprintf(sceneChain, !software || still, !software, software && still)
	case f.Image != nil && f.Image.Depth == imagefile.Float32:
		text = hdrChain
	}
	stages, err := chain.Parse(text)
	return &Chain{Stages: stages}, err
}
