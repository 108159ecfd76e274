package device

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"text/tabwriter"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// Opener runs work with a bridge to a windowed or headless GL context.
type Opener func(choice Choice, work func(*gltex.Bridge) error) error

const (
	driverRemedy = "install the NVIDIA driver, version 525 or later; in a container, pass the GPU in with --gpus all"
	gpuRemedy    = "use a GPU of compute capability 6.0 or later, with driver 525 or later"
)

// report is a two-column table of diagnostics.
type report struct{ *tabwriter.Writer }

func (r report) addRow(topic string, finding any) {
	_, _ = fmt.Fprintf(r, "%s\t%v\n", topic, finding) // Flush returns any error
}

func (r report) addProblem(topic string, finding any, remedy string) {
	r.addRow(topic, finding)
	r.addRow("  remedy", remedy)
}

// Doctor describes the driver, the GPUs, GL and both backends with and without a window, and ffmpeg, with a remedy for each problem.
// It fails only if the viewer cannot run at all.
func Doctor(w io.Writer, request Request, backend *pipeline.Backend, window Opener) error {
	r := report{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)}
	r.checkGPUs()
	choice, err := request.Choose(backend)
	if err != nil {
		return errors.Join(r.Flush(), err)
	}
	r.addRow("Device", choice.Device.Info().Name)
	r.addRow("Backend", choice.Backend)
	windowWorks := r.checkGL("Window GL", window, choice, "run on a desktop whose driver has OpenGL 4.5, or write files with -o")
	headlessWorks := r.checkGL("Headless GL", Choice.Headless, choice, "install EGL (Debian: libegl1 libegl-mesa0 libgl1-mesa-dri); -o needs it")
	r.checkFFmpeg(context.Background())
	if err := r.Flush(); err != nil || windowWorks || headlessWorks {
		return err
	}
	return errors.New("no OpenGL context works with the device")
}

func (r report) checkGPUs() {
	devices, err := cudart.Devices()
	if err != nil {
		r.addProblem("Driver", err, driverRemedy)
	}
	for i, d := range devices {
		if i == 0 {
			r.addRow("Driver", fmt.Sprintf("CUDA %v", d.Info().Driver))
		}
		r.addRow(fmt.Sprintf("GPU %d", i), d.Info())
		if err := d.Check(); err != nil {
			r.addProblem("  unsupported", err, gpuRemedy)
		}
	}
}

func (r report) checkGL(topic string, open Opener, choice Choice, remedy string) (works bool) {
	err := open(choice, func(bridge *gltex.Bridge) error {
		if err := verifyInterop(bridge); err != nil {
			return err
		}
		r.addRow(topic, fmt.Sprintf("%s, OpenGL %s", bridge.Renderer(), gl.GoStr(gl.GetString(gl.VERSION))))
		if diagnosis := bridge.Diagnosis(); diagnosis.Cause != "" {
			r.addProblem("  route", fmt.Sprintf("%v: %s", bridge.Route(), diagnosis.Cause), diagnosis.Remedy)
		} else {
			r.addRow("  route", fmt.Sprintf("%v, to %s", bridge.Route(), bridge.Context().Device().Info().Name))
		}
		r.checkBackend(bridge, pipeline.BackendCUDA, bridge.Context().Device().Info().Name, "use --backend gl")
		r.checkBackend(bridge, pipeline.BackendGL, bridge.Renderer(), "update the OpenGL driver, or use --backend cuda")
		return nil
	})
	if err != nil {
		r.addProblem(topic, err, remedy)
	}
	return err == nil
}

func (r report) checkBackend(bridge *gltex.Bridge, backend pipeline.Backend, processor, remedy string) {
	topic := fmt.Sprintf("  backend %v", backend)
	if err := verifyBackend(bridge, backend); err != nil {
		r.addProblem(topic, err, remedy)
	} else {
		r.addRow(topic, "works, on "+processor)
	}
}

// verifyBackend checks the result of one effect on one pixel.
func verifyBackend(bridge *gltex.Bridge, backend pipeline.Backend) error {
	input, err := bridge.NewTexture(1, 1, gltex.RGBA8)
	if err != nil {
		return err
	}
	defer input.Close()
	effects, err := Choice{Backend: backend}.NewPipeline(bridge, &stage.Exposure{Stops: 8})
	if err != nil {
		return err
	}
	defer effects.Close()
	if err := input.UploadBytes([]byte{128, 0, 128, 255}, 0); err != nil {
		return err
	}
	result, err := effects.Run(pipeline.Frame{Color: input})
	if err != nil {
		return err
	}
	expected, actual := []byte{255, 0, 255, 255}, make([]byte, 4)
	if err := result.DownloadBytes(actual, 0); err != nil || bytes.Equal(actual, expected) {
		return err
	}
	return fmt.Errorf("a test frame is %v, expected %v", actual, expected)
}

// checkFFmpeg reports the programs' paths, and the encoder that each container gets for 8-bit 4:2:0 video.
func (r report) checkFFmpeg(ctx context.Context) {
	for _, program := range []string{"ffmpeg", "ffprobe"} {
		path, err := exec.LookPath(program)
		if err != nil {
			r.addProblem(program, "not found", "install ffmpeg 5.1 or later to use OpenEXR, and video other than Y4M")
			return
		}
		r.addRow(program, path)
	}
	info := video.NewRGBInfo(video.Ratio{Num: 25, Den: 1}, false)
	info.Width, info.Height = 1920, 1080
	for _, extension := range []string{".mp4", ".mov", ".mkv", ".webm"} {
		container, _ := video.ContainerOf(extension)
		if plan, err := container.Plan(ctx, info); err != nil {
			r.addProblem("  "+extension+" encoder", err, "install an ffmpeg that has libx264 and libvpx")
		} else {
			r.addRow("  "+extension+" encoder", plan.EncoderName())
		}
	}
}

// verifyInterop checks that GL reads what CUDA writes.
func verifyInterop(bridge *gltex.Bridge) error {
	texture, err := bridge.NewTexture(1, 1, gltex.RGBA8)
	if err != nil {
		return err
	}
	defer texture.Close()
	written, read := []byte{1, 2, 3, 4}, make([]byte, 4)
	if err := texture.Process(func(a cudart.Array, s cudart.Stream) error { return a.Upload(s, written, 0) }); err != nil {
		return err
	}
	if err := texture.DownloadBytes(read, 0); err != nil || bytes.Equal(read, written) {
		return err
	}
	return fmt.Errorf("CUDA wrote %v to a texture, and GL read %v", written, read)
}
