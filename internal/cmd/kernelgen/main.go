// Command kernelgen compiles each .cu file of a directory to a .ptx beside it, with the nvcc on PATH.
//
// Usage: kernelgen [-go FILE] [DIRECTORY]
//
// With -go it also declares the sources' functions and argument structs, for package builtin.
// It skips a source whose PTX is up to date, unless the environment variable KERNELGEN_FORCE is set.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	goFile := flag.String("go", "", "write Go declarations to this `file`")
	flag.Parse()
	if err := run(flag.Arg(0), *goFile, os.Getenv("KERNELGEN_FORCE") != ""); err != nil {
		fmt.Fprintln(os.Stderr, "kernelgen:", err)
		os.Exit(1)
	}
}

func run(directory, goFile string, force bool) error {
	kernels, err := exec.Command("go", "list", "-e", "-f", "{{.Dir}}", "github.com/glcuda/glcuda/kernels").Output()
	if err != nil {
		return fmt.Errorf("finding glcuda.cuh: %w", err)
	}
	headers := filepath.Join(strings.TrimSpace(string(kernels)), "cuda")
	paths, err := filepath.Glob(filepath.Join(directory, "*.cu"))
	if err != nil {
		return err
	}
	var sources []source
	for _, path := range paths {
		s, err := readSource(path, headers)
		if err != nil {
			return err
		}
		if force || !s.isUpToDate() {
			if err := s.compile(); err != nil {
				return err
			}
		}
		sources = append(sources, s)
	}
	if goFile == "" {
		return nil
	}
	code, err := generateDeclarations(sources)
	if err != nil {
		return err
	}
	return os.WriteFile(goFile, code, 0o644)
}
