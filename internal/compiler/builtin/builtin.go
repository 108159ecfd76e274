// Package builtin declares the functions of kernels/cuda, with their argument structs.
package builtin

import (
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/kernels"
)

//go:generate go run ../../cmd/kernelgen -go functions.go ../../../kernels/cuda

// NoArgs is the name of the empty argument struct in the sources.
type NoArgs = kernels.NoArgs

func declare[A any](file, name string) kernels.Typed[A] {
	return kernels.NewTyped[A](link.Builtin(file, name))
}
