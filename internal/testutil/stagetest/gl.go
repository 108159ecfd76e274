package stagetest

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/engine"
	"github.com/glcuda/glcuda/stage"
)

var usesGL = os.Getenv("GLCUDA_TEST_BACKEND") == "gl"

// MaxSide returns the longest side of an image that the rigs of [New] accept.
func MaxSide() int {
	if usesGL {
		return 16384 // the minimum of GL_MAX_TEXTURE_SIZE
	}
	return stage.MaxSize
}

// glThread runs the GL calls of all rigs, since subtests use their parent's rig from other goroutines.
var glThread = func() chan<- func() {
	calls := make(chan func())
	go func() {
		runtime.LockOSThread()
		for call := range calls {
			call()
		}
	}()
	return calls
}()

// sharedBridge belongs to glThread, and stays open until the process ends.
var sharedBridge *gltex.Bridge

func callOnGLThread(call func()) {
	done := make(chan struct{})
	glThread <- func() {
		defer close(done)
		call()
	}
	<-done
}

var textureFormats = []gltex.Format{
	gltex.R8, gltex.RG8, gltex.RGBA8, gltex.R16, gltex.RG16, gltex.RGBA16,
	gltex.R16F, gltex.RG16F, gltex.RGBA16F, gltex.R32F, gltex.RG32F, gltex.RGBA32F,
}

// toTextureFormat returns the GL format of one of Formats, and otherwise 0.
func toTextureFormat(format cudart.Format) gltex.Format {
	if i := slices.IndexFunc(textureFormats, func(f gltex.Format) bool { return f.ArrayFormat() == format }); i >= 0 {
		return textureFormats[i]
	}
	return 0
}

// glRunner runs an engine's frames on a pipeline with the GL backend. It copies the images through host memory.
type glRunner struct {
	pipeline *pipeline.Pipeline
	context  *cudart.Context
	output   cudart.Array // of the last frame, if that had no Output
}

func newGLRunner(tb testing.TB, ctx *cudart.Context, stages []stage.Stage) (_ *glRunner, err error) {
	r, device := &glRunner{context: ctx}, gltest.Device(tb)
	callOnGLThread(func() {
		if sharedBridge == nil {
			if _, err = headless.New(headless.Options{Device: device, Software: gltest.Route() == gltex.Copied}); err != nil {
				return
			}
			if sharedBridge, err = gltex.Open(gltex.Options{DisableCUDA: true}); err != nil {
				return
			}
		}
		if r.pipeline, err = pipeline.New(sharedBridge, stages...); err == nil {
			err = r.pipeline.SetBackend(pipeline.BackendGL)
		}
	})
	return r, err
}

func (r *glRunner) Run(stream cudart.Stream, frame engine.Frame) (output engine.Image, err error) {
	callOnGLThread(func() { output, err = r.run(stream, frame) })
	return output, err
}

func (r *glRunner) run(stream cudart.Stream, frame engine.Frame) (_ engine.Image, err error) {
	var textures []*gltex.Texture
	defer func() {
		for _, texture := range textures {
			err = errors.Join(err, texture.Close())
		}
	}()
	upload := func(image engine.Image) (texture *gltex.Texture) {
		if image.Array == (cudart.Array{}) || err != nil {
			return nil
		}
		layout := image.Array.Layout()
		if texture, err = sharedBridge.NewTexture(layout.Width, layout.Height, toTextureFormat(layout.Format)); err == nil {
			textures = append(textures, texture)
			texture.SetColor(image.Color)
			texels := make([]byte, layout.Width*layout.Height*layout.Format.Bytes())
			err = errors.Join(image.Array.Download(stream, texels, 0), texture.UploadBytes(texels, 0))
		}
		return texture
	}
	glFrame := pipeline.Frame{
		Color: upload(frame.Color), Depth: upload(engine.Image{Array: frame.Depth}), Motion: upload(engine.Image{Array: frame.Motion}),
		Output: upload(frame.Output), Extras: map[string]*gltex.Texture{}, Width: frame.Width, Height: frame.Height,
		Camera: frame.Camera, Format: toTextureFormat(frame.Format), OutputColor: frame.OutputColor, Encoding: frame.Encoding, Time: frame.Time, Seed: frame.Seed,
	}
	for name, array := range frame.Extras {
		glFrame.Extras[name] = upload(engine.Image{Array: array})
	}
	if err != nil {
		return engine.Image{}, err
	}
	result, err := r.pipeline.Run(glFrame)
	if result == nil {
		return engine.Image{}, err
	}
	return r.download(stream, result, frame.Output.Array)
}

// download copies a frame's result to array or, if that is zero, to a new one.
func (r *glRunner) download(stream cudart.Stream, result *gltex.Texture, array cudart.Array) (_ engine.Image, err error) {
	layout := cudart.Layout{Width: result.Width(), Height: result.Height(), Format: result.Format().ArrayFormat()}
	if array == (cudart.Array{}) {
		if err := r.output.Close(); err != nil {
			return engine.Image{}, err
		}
		if r.output, err = r.context.NewArray(layout); err != nil {
			return engine.Image{}, err
		}
		array = r.output
	}
	texels := make([]byte, layout.Width*layout.Height*layout.Format.Bytes())
	return engine.Image{Array: array, Color: result.Color()}, errors.Join(result.DownloadBytes(texels, 0), array.Upload(stream, texels, 0))
}

func (r *glRunner) SetStages(stages ...stage.Stage) (err error) {
	callOnGLThread(func() { err = r.pipeline.SetStages(stages...) })
	return err
}

func (r *glRunner) Timings() (timings []engine.Timing) {
	callOnGLThread(func() { timings = r.pipeline.Timings() })
	return timings
}

func (r *glRunner) SetFusion(on bool) { callOnGLThread(func() { r.pipeline.SetFusion(on) }) }

func (r *glRunner) SetTiming(on bool) { callOnGLThread(func() { r.pipeline.SetTiming(on) }) }

func (r *glRunner) Reset() { callOnGLThread(r.pipeline.Reset) }

func (r *glRunner) Flush() (err error) {
	callOnGLThread(func() { err = r.pipeline.Flush() })
	return err
}

func (r *glRunner) Explain() string { return r.pipeline.Explain() }

func (r *glRunner) Close() (err error) {
	callOnGLThread(func() { err = r.pipeline.Close() })
	return errors.Join(err, r.output.Close())
}
