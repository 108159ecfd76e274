package gltex

import (
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
)

func TestDiagnose_NamesCauseAndRemedy(t *testing.T) {
	for expected, s := range map[string]environment{
		"software device":            {device: cudart.DeviceInfo{Software: true}, container: true},
		"WSL2":                       {vendor: "Microsoft Corporation", wsl: true, container: true},
		"MIG":                        {device: cudart.DeviceInfo{Name: "NVIDIA A100 MIG 1g.5gb"}},
		"CUDA_VISIBLE_DEVICES":       {vendor: "NVIDIA Corporation"},
		"one version":                {vendor: "NVIDIA Corporation", behindGL: true},
		"High performance":           {vendor: "Intel", windows: true},
		"NVIDIA_DRIVER_CAPABILITIES": {renderer: "llvmpipe", container: true},
		"10_nvidia.json":             {renderer: "llvmpipe"},
		"__NV_PRIME_RENDER_OFFLOAD":  {vendor: "Intel", renderer: "Mesa Intel(R) Xe Graphics"},
	} {
		if got := diagnose(s).String(); !strings.Contains(got, expected) {
			t.Errorf("%+v gives %q, without %q", s, got, expected)
		}
	}
}
