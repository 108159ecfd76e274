// Command bench times glcuda beside its peers, on an NVIDIA GPU.
//
// Usage: bench [GROUP | GROUP/CASE]...
//
// The arguments may hold wildcards, as in 'npp/blur*'. Each case prints one line: its group, its name, our µs,
// the peer's µs and the floor's µs, separated by tabs. All else goes to standard error. The groups npp and
// srgb need nvcc and NPP. docs/performance.md describes the cases.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
)

func main() {
	selected, err := selectCases(groups(), os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	if err := run(selected); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(selected []group) error {
	if selected[0].name == "latency" {
		directory, err := useEmptyDriverCaches()
		defer os.RemoveAll(directory)
		if err != nil {
			return err
		}
	}
	devices, err := cudart.Devices()
	if err != nil {
		return err
	}
	npp := sync.OnceValues(buildNPP)
	if slices.ContainsFunc(selected, func(g group) bool { return g.name == "npp" || g.name == "srgb" }) {
		go npp() //nolint:errcheck // it compiles while the drivers start, and the cases report its error
	}
	context, err := headless.New(headless.Options{Device: devices[0]})
	if err != nil {
		return err
	}
	defer context.Close()
	bridge, err := gltex.Open(gltex.Options{Device: devices[0], ForbidCopy: true})
	if err != nil {
		return err
	}
	defer bridge.Close()
	fmt.Fprintf(os.Stderr, "# GPU: %v; GL %s\n", devices[0].Info(), gl.GoStr(gl.GetString(gl.VERSION)))

	r := newRig(bridge, os.Stderr)
	r.npp = npp
	failures, left := r.runGroups(selected, os.Stdout)
	if len(left) > 0 {
		err = resume(left)
	}
	if failures > 0 {
		err = errors.Join(fmt.Errorf("%d of the cases failed", failures), err)
	}
	return err
}

// resume runs cases in a new process, since one that has lost its CUDA context cannot use the GPU again.
func resume(cases []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.Command(self, cases...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
