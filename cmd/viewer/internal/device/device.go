// Package device chooses the viewer's CUDA device and backend, and diagnoses the machine.
package device

import (
	"fmt"
	"strconv"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/pipeline"
)

// Request is the value of --device. The zero value is auto.
type Request struct {
	soft, hasIndex bool
	index          int
}

// UnmarshalText accepts "auto", "soft" or a GPU's index.
func (r *Request) UnmarshalText(text []byte) error {
	index, err := strconv.ParseUint(string(text), 10, 16)
	*r = Request{soft: string(text) == "soft", hasIndex: err == nil, index: int(index)}
	if *r == (Request{}) && string(text) != "auto" || err != nil && index != 0 {
		return fmt.Errorf("%q is not auto, soft or a GPU's index", text)
	}
	return nil
}

// Choice is the device to run on. It is a plain value.
type Choice struct {
	Device  cudart.Device
	Backend pipeline.Backend
	Notice  string // why CUDA is not used, or runs on the software device

	anyGPU    bool // the GPU of the GL context takes precedence over Device
	prefersGL bool // Device is the software device only because the machine has no supported GPU
}

// Choose finds the requested device. A nil backend is CUDA, or auto on a machine without a supported GPU.
func (r Request) Choose(backend *pipeline.Backend) (Choice, error) {
	choice, err := r.findDevice()
	switch {
	case backend != nil:
		choice.Backend = *backend
	case !choice.prefersGL:
		choice.Backend = pipeline.BackendCUDA
	}
	switch {
	case !choice.prefersGL:
	case choice.Backend == pipeline.BackendGL:
		choice.Notice = ""
	case choice.Backend == pipeline.BackendCUDA:
		choice.Notice = fmt.Sprintf("running on the software device, which is slow (%s)", choice.Notice)
	default:
		choice.Notice = fmt.Sprintf("running on the GL backend, and on the software device if a chain needs CUDA (%s)", choice.Notice)
	}
	return choice, err
}

func (r Request) findDevice() (Choice, error) {
	if r.soft {
		return Choice{Device: soft.Device()}, nil
	}
	devices, err := cudart.Devices()
	if r.hasIndex {
		if err != nil {
			return Choice{}, err
		}
		if r.index >= len(devices) {
			return Choice{}, fmt.Errorf("--device %d is out of range: `viewer doctor` lists this machine's GPUs (%d)", r.index, len(devices))
		}
		return Choice{Device: devices[r.index]}, devices[r.index].Check()
	}
	for _, d := range devices {
		if err = d.Check(); err == nil {
			return Choice{Device: d, anyGPU: true}, nil
		}
	}
	return Choice{Device: soft.Device(), Notice: fmt.Sprint(err), prefersGL: true}, nil
}

// Bridge opens a bridge between the device and the current GL context.
func (c Choice) Bridge() (*gltex.Bridge, error) {
	if c.anyGPU {
		return gltex.Open(gltex.Options{})
	}
	return gltex.Open(gltex.Options{Device: c.Device})
}

// Headless runs work with a bridge to a GL context that needs no display.
func (c Choice) Headless(work func(*gltex.Bridge) error) error {
	options := headless.Options{Device: c.Device}
	if c.prefersGL {
		options = headless.Options{} // the software device would select the CPU renderer
	}
	context, err := headless.New(options)
	if err != nil {
		return err
	}
	defer context.Close()
	bridge, err := c.Bridge()
	if err != nil {
		return err
	}
	defer bridge.Close()
	return work(bridge)
}
