// Package link fuses functions written with glcuda.cuh into one PTX kernel.
//
// The header emits intrinsics: calls of glcuda_put, glcuda_fused and the like. [Inline] replaces those that mean the same on
// every backend, which inlines the per-pixel functions, and passes the loads and stores to a [Target].
// [LinkCUDA] uses the target for CUDA; package glsl has the one for GL.
package link

import (
	"crypto/sha256"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// pragmaUnwrapper extracts the intrinsics that glcuda.cuh wraps in pragmas.
var pragmaUnwrapper = strings.NewReplacer(`.pragma "glcuda:`, "", `:glcuda";`, "")

// Parse returns the kernels and per-pixel functions of a PTX file.
func Parse(source string) ([]*Function, error) {
	module, err := ptx.Parse(pragmaUnwrapper.Replace(source))
	if err != nil {
		return nil, err
	}
	var functions []*Function
	sourceDigest := sha256.Sum256([]byte(source))
	for _, entry := range module.Functions {
		if !entry.Entry || entry.Body == nil {
			continue
		}
		d, err := inspectEntry(module, entry)
		if err != nil {
			return nil, err
		}
		if d.usesHeader() {
			functions = append(functions, &Function{name: entry.Name, loadDefinition: func() (*definition, error) { return d, nil }})
			d.digest = digestFunction(sourceDigest, entry.Name)
		}
	}
	return functions, nil
}

func digestFunction(sourceDigest [sha256.Size]byte, name string) [sha256.Size]byte {
	return sha256.Sum256(append(sourceDigest[:], name...))
}
