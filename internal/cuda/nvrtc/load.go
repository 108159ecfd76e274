//go:build cgo

package nvrtc

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/glcuda/glcuda/internal/dynlib"
)

const installRemedy = "install the CUDA toolkit, version 12 or 13, and set CUDA_HOME to its directory, or load PTX instead"

// candidates holds a loader for each path. A loader returns nil if the path is not a usable NVRTC.
var candidates = sync.OnceValue(func() (loaders []func() *compiler) {
	for _, path := range listCandidates(runtime.GOOS, os.Getenv) {
		loaders = append(loaders, sync.OnceValue(func() *compiler { return loadCompiler(path) }))
	}
	return loaders
})

// installedCompilers yields the compilers in search order. It loads each only when the iteration reaches it.
func installedCompilers(yield func(*compiler) bool) {
	for _, load := range candidates() {
		if c := load(); c != nil && !yield(c) {
			return
		}
	}
}

// listCandidates lists the possible paths of NVRTC: in a toolkit that the user named, on the
// system's search path, then in the toolkit's default directory.
func listCandidates(goos string, getenv func(string) string) []string {
	names, directories := []string{"libnvrtc.so.13", "libnvrtc.so.12"}, []string{"lib64", "lib"}
	if goos == "windows" {
		names, directories = []string{"nvrtc64_130_0.dll", "nvrtc64_120_0.dll"}, []string{"bin/x64", "bin"}
	}
	var paths []string
	addToolkit := func(toolkit string) {
		if toolkit == "" {
			return
		}
		for _, directory := range directories {
			for _, name := range names {
				paths = append(paths, filepath.Join(toolkit, directory, name))
			}
		}
	}
	addToolkit(getenv("CUDA_HOME"))
	addToolkit(getenv("CUDA_PATH"))
	paths = append(paths, names...)
	if goos != "windows" {
		addToolkit("/usr/local/cuda")
	}
	return paths
}

// library holds the addresses of NVRTC's functions.
type library struct {
	create, compile, destroy, logSize, log, ptxSize, ptx, errorString uintptr
	version, targetCount, targets                                     uintptr
}

func loadCompiler(path string) *compiler {
	shared, err := dynlib.Open(path)
	if err != nil {
		return nil
	}
	l := new(library)
	for name, address := range map[string]*uintptr{
		"nvrtcCreateProgram": &l.create, "nvrtcCompileProgram": &l.compile, "nvrtcDestroyProgram": &l.destroy,
		"nvrtcGetProgramLogSize": &l.logSize, "nvrtcGetProgramLog": &l.log,
		"nvrtcGetPTXSize": &l.ptxSize, "nvrtcGetPTX": &l.ptx, "nvrtcGetErrorString": &l.errorString,
		"nvrtcVersion": &l.version, "nvrtcGetNumSupportedArchs": &l.targetCount, "nvrtcGetSupportedArchs": &l.targets,
	} {
		if *address = shared.Symbol(name); *address == 0 {
			return nil
		}
	}
	c := l.describe()
	if directory := filepath.Dir(path); directory != "." {
		preloadBuiltins(directory, c)
	}
	return c
}

// preloadBuiltins loads the library that NVRTC later opens by name alone, which fails if its directory is
// not on the search path. If the library is missing, NVRTC's own error names it.
func preloadBuiltins(directory string, c *compiler) {
	prefix := fmt.Sprintf("libnvrtc-builtins.so.%d.%d", c.major, c.minor)
	if runtime.GOOS == "windows" {
		prefix = fmt.Sprintf("nvrtc-builtins64_%d%d", c.major, c.minor)
	}
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_, _ = dynlib.Open(filepath.Join(directory, entry.Name()))
			return
		}
	}
}
