//go:build toolkit && !gpu

package stage_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/cuda/softgpu"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/stagetest"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/kernels/cuda"
)

// maxSpillBytes allows each thread to spill a few registers, which stay in the L1 cache.
const maxSpillBytes = 32

// architecture has the limits of one multiprocessor, from the CUDA Programming Guide's table of compute capabilities.
type architecture struct {
	capability                                   int
	maxWarps, maxBlocks                          int
	sharedBytes, sharedUnit, reservedSharedBytes int // the last two are for each block
	// minWarps is the lowest acceptable occupancy: three warps for each scheduler, or two on Turing, whose schedulers have half the float lanes.
	minWarps int
}

var geForceArchitectures = []architecture{
	{61, 64, 32, 96 << 10, 256, 0, 12},
	{75, 32, 16, 64 << 10, 256, 0, 8},
	{86, 48, 16, 100 << 10, 128, 1024, 12},
	{120, 48, 24, 100 << 10, 128, 1024, 12},
}

// resourceUsage is what a kernel needs: shared memory for each block, and the rest for each thread.
type resourceUsage struct {
	threadCount, registerCount, sharedBytes, spillBytes, stackBytes int
}

// countResidentWarps is the occupancy. Each of the four schedulers has 16,384 registers, and gives a thread a multiple of 8.
func (a architecture) countResidentWarps(u resourceUsage) int {
	roundUp := func(n, unit int) int { return (n + unit - 1) / unit * unit }
	blockWarps := roundUp(u.threadCount, 32) / 32
	registerWarps := 4 * (16384 / (32 * roundUp(u.registerCount, 8)))
	sharedBlocks := a.sharedBytes / roundUp(max(u.sharedBytes+a.reservedSharedBytes, 1), a.sharedUnit)
	return blockWarps * min(a.maxBlocks, min(a.maxWarps, registerWarps)/blockWarps, sharedBlocks)
}

// assemble runs ptxas on a module of one kernel. The pinned ptxas predates sm_120, and CUDA 13 has dropped sm_61.
func (a architecture) assemble(t *testing.T, ptx string) resourceUsage {
	ptxas := "ptxas"
	if a.capability >= 100 {
		if ptxas = os.Getenv("GLCUDA_PTXAS_13"); ptxas == "" {
			t.Skip("GLCUDA_PTXAS_13 is not set: run under scripts/with-ptxas13.sh")
		}
	}
	path := filepath.Join(t.TempDir(), "kernel.ptx")
	expect.OK(t, os.WriteFile(path, []byte(ptx), 0o600))
	log, err := exec.Command(ptxas, "-v", fmt.Sprint("-arch=sm_", a.capability), "-o", os.DevNull, path).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, log)
	}
	var usage resourceUsage
	for pattern, field := range map[string]*int{
		`\.maxntid (\d+)`: &usage.threadCount, `Used (\d+) registers`: &usage.registerCount, `(\d+) bytes smem`: &usage.sharedBytes,
		`(\d+) bytes spill stores`: &usage.spillBytes, `(\d+) bytes stack frame`: &usage.stackBytes,
	} {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(string(log) + ptx); match != nil {
			*field = expect.Must(strconv.Atoi(match[1]))(t)
		} else if field != &usage.sharedBytes {
			t.Fatalf("nothing matches %q in the PTX or in the log of ptxas: %s", pattern, log)
		}
	}
	return usage
}

// linkKernels returns the PTX of each kernel that the architecture runs, as the first chain that uses it links it.
func (a architecture) linkKernels(t *testing.T) map[string]string {
	var mu sync.Mutex
	modules, entry := map[string]string{}, regexp.MustCompile(`\.entry (\w+)`)
	addModule := func(ptx string) {
		mu.Lock()
		defer mu.Unlock()
		if name := entry.FindStringSubmatch(ptx)[1]; modules[name] == "" {
			modules[name] = ptx
		}
	}
	launched, device := map[string]bool{}, softgpu.New(softgpu.Options{Major: a.capability / 10, Minor: a.capability % 10})
	rig := stagetest.NewOn(t, testdevice.Open(t, recordingDriver{assemblingDriver{testdevice.IdleDriver{Driver: device}, addModule}, launched}))
	launchEveryKernel(t, rig, a.capability, launched, func(c referenceCase) {
		rig.Apply(stagetest.Noise(c.size.width, c.size.height, c.format), c.stage)
	})
	for _, file := range selfTestedFiles {
		for _, f := range expect.Must(link.Parse(string(expect.Must(cuda.PTX.ReadFile(file))(t))))(t) {
			if !expect.Must(f.Signature())(t).PerPixel && !strings.HasSuffix(f.Name(), "_gl") {
				addModule(expect.Must(link.LinkCUDA(newUnfusedPass(t, f), link.CUDAOptions{Capability: a.capability}))(t).PTX)
			}
		}
	}
	return modules
}

// newUnfusedPass binds each slot of a kernel to an RGBA8 image, or to a buffer if the kernel needs one.
func newUnfusedPass(t *testing.T, kernel *link.Function) link.Pass {
	for bufferMask := range 1 << link.MaxInputs {
		pass, formats := link.Pass{Kernel: kernel}, make([]cudart.Format, link.MaxInputs+link.MaxOutputs)
		ports := make([]link.Port, len(formats))
		for i := range formats {
			if bufferMask>>i&1 == 0 {
				formats[i] = cudart.RGBA8
			}
			ports[i].Resource, pass.Resources = i, append(pass.Resources, link.Resource{Format: formats[i]})
		}
		if kernel.CheckSlots(formats[:link.MaxInputs], formats[link.MaxInputs:]) == nil {
			pass.Inputs, pass.Outputs = ports[:link.MaxInputs], ports[link.MaxInputs:]
			return pass
		}
	}
	t.Fatalf("%s accepts no combination of RGBA8 images and buffers", kernel.Name())
	return link.Pass{}
}

func TestToolkitPtxas_FitsBuiltinKernelsOnGeForce(t *testing.T) {
	for _, a := range geForceArchitectures {
		t.Run(fmt.Sprint("sm_", a.capability), func(t *testing.T) {
			t.Parallel()
			modules := a.linkKernels(t)
			for _, name := range slices.Sorted(maps.Keys(modules)) {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					usage := a.assemble(t, modules[name])
					warpCount := a.countResidentWarps(usage)
					t.Logf("%d resident warps: %+v", warpCount, usage)
					if bytes := max(usage.spillBytes, usage.stackBytes); bytes > maxSpillBytes {
						t.Errorf("each thread uses %d bytes of local memory, expected at most %d", bytes, maxSpillBytes)
					}
					if warpCount < a.minWarps {
						t.Errorf("%d warps fit on a multiprocessor, expected at least %d", warpCount, a.minWarps)
					}
				})
			}
		})
	}
}
