// Package cuda is the directory of glcuda.cuh and of the built-in kernels. To find it for nvcc's -I:
//
//	go list -f '{{.Dir}}' github.com/glcuda/glcuda/kernels/cuda
package cuda

import (
	"embed"
	"io/fs"
)

// Header is the text of glcuda.cuh.
//
//go:embed glcuda.cuh
var Header string

//go:embed glcuda*.cuh depth*.cuh sign.cuh
var headerFiles embed.FS

// Headers returns the text of glcuda.cuh, glcuda_effect.cuh and the headers that those include, by file name.
func Headers() map[string]string {
	names, _ := fs.Glob(headerFiles, "*") // embedded files are always readable
	headers := map[string]string{}
	for _, name := range names {
		text, _ := headerFiles.ReadFile(name)
		headers[name] = string(text)
	}
	return headers
}

// PTX has the built-in kernels, compiled. Its files are not a stable interface.
//
//go:embed *.ptx
var PTX embed.FS
