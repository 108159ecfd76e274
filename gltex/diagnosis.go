package gltex

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Diagnosis explains why a bridge copies or has no CUDA context, and how to change that. It is a plain value.
type Diagnosis struct {
	// Cause is the most likely reason.
	Cause string
	// Remedy is what the user can do about it.
	Remedy string
	// Err is the underlying error, if there is one.
	Err error
}

// String gives the cause and the remedy in one line, or "" for the zero value.
func (d Diagnosis) String() string {
	if d.Cause == "" {
		return ""
	}
	return d.Cause + "; remedy: " + d.Remedy
}

// environment holds the inputs of a diagnosis.
type environment struct {
	vendor, renderer        string
	device                  cudart.DeviceInfo
	behindGL                bool
	windows, wsl, container bool
}

func inspectEnvironment(device cudart.Device) environment {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	return environment{
		vendor: glstate.String(gl.VENDOR), renderer: glstate.String(gl.RENDERER),
		device: device.Info(), behindGL: device.BehindGL(),
		windows: runtime.GOOS == "windows", wsl: exists("/dev/dxg"),
		container: slices.ContainsFunc([]string{"/.dockerenv", "/run/.containerenv", "/var/run/secrets/kubernetes.io"}, exists),
	}
}

func diagnose(s environment) Diagnosis {
	const offload = "set __NV_PRIME_RENDER_OFFLOAD=1 and __GLX_VENDOR_LIBRARY_NAME=nvidia"
	const vendorFile = "install NVIDIA's GL libraries with their EGL vendor file, /usr/share/glvnd/egl_vendor.d/10_nvidia.json"
	newDiagnosis := func(cause, remedy string) Diagnosis { return Diagnosis{Cause: cause, Remedy: remedy} }
	nvidia := strings.Contains(s.vendor, "NVIDIA")
	onCPU := strings.Contains(s.renderer, "llvmpipe") || strings.Contains(s.renderer, "softpipe")
	switch {
	case s.device.Software:
		return newDiagnosis("kernels run on the software device, which shares no memory with GL", "use an NVIDIA GPU")
	case s.wsl:
		return newDiagnosis("WSL2 has no interop between GL and CUDA", "run on Windows itself, or on Linux outside WSL2")
	case strings.Contains(s.device.Name, "MIG"):
		return newDiagnosis("a MIG instance cannot run GL", "use a GPU that is not partitioned")
	case nvidia && !s.behindGL:
		return newDiagnosis("GL and CUDA are on different NVIDIA GPUs",
			"leave the choice of device to gltex, and check that CUDA_VISIBLE_DEVICES includes GL's GPU")
	case nvidia:
		return newDiagnosis("NVIDIA's driver rejects interop with this GL context",
			"check that its GL and CUDA libraries are of one version, reboot after an update, and avoid indirect rendering")
	case s.windows:
		return newDiagnosis("GL is not on the NVIDIA GPU, as on a hybrid laptop or a remote desktop",
			"choose High performance for this program in Windows' graphics settings")
	case s.container:
		return newDiagnosis("GL does not use NVIDIA's driver in this container",
			"add graphics to NVIDIA_DRIVER_CAPABILITIES, and "+vendorFile)
	case onCPU:
		return newDiagnosis("GL runs on the CPU, as on a remote desktop or where NVIDIA's GL driver is missing",
			vendorFile+"; for a window, "+offload)
	}
	return newDiagnosis("GL is on another GPU, as on a hybrid laptop", offload)
}
