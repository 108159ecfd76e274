// Package presets holds chains that need no Go code. To see one on the viewer's scene:
//
//	viewer --fx @examples/presets/depth-fog.fx
package presets

//go:generate go run github.com/glcuda/glcuda/internal/cmd/kernelgen
//go:generate go run ../internal/presetimages
