package gltex

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/gl/glcopy"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Options configures a [Bridge]. The zero value uses the GPU behind the current GL context.
type Options struct {
	// Device is the CUDA device to open.
	Device cudart.Device
	// Context is a CUDA context to use instead. It must outlive the bridge, which does not close it.
	Context *cudart.Context
	// Stream is the default stream for maps, and implies its Context. If it is zero, the bridge creates one.
	Stream cudart.Stream
	// ForbidCopy makes Open fail with [ErrNoInterop] rather than take the [Copied] route.
	ForbidCopy bool
	// ForceCopy takes the [Copied] route even where interop works.
	ForceCopy bool
	// OptionalCUDA makes Open return a bridge without CUDA instead of an error, where CUDA is unavailable or
	// ForbidCopy rejects it. [Bridge.Context] is then nil, and [Bridge.Diagnosis] gives the reason. Everything
	// that needs only GL works, and a map returns an error that wraps cudart.ErrUnavailable.
	OptionalCUDA bool
	// DisableCUDA opens a bridge without CUDA, and does not load the driver. It excludes Device, Context and Stream.
	DisableCUDA bool
}

// Bridge connects one GL context to one CUDA context. It belongs to the GL context's thread.
type Bridge struct {
	context                 *cudart.Context
	stream                  cudart.Stream
	ownsContext, ownsStream bool
	registrar               cudart.Registrar
	copier                  *glcopy.Graphics // nil unless the route is Copied
	renderer                string
	diagnosis               Diagnosis

	marker *glstate.Marker // nil once the bridge's GL objects are deleted
	query  globject.Query
	closed bool

	resources    []Resource
	targets      []*RenderTarget
	freeMappings []*Mapping // reused by scopes
	scopeDepth   int        // callbacks in progress

	programs   programs
	pixels     pixelBuffer
	fillKernel fillKernel
}

// Open connects the calling thread's current GL context to CUDA. It registers and maps a
// test texture to select the route. If CUDA cannot be used for any reason, the error wraps
// cudart.ErrUnavailable and GL's state is unchanged.
func Open(options Options) (*Bridge, error) {
	b := new(Bridge)
	if err := b.open(options); err != nil {
		_ = b.Close() // any failure here is a consequence of err
		return nil, fmt.Errorf("gltex: %w", err)
	}
	return b, nil
}

func (b *Bridge) open(options Options) error {
	if options.ForbidCopy && options.ForceCopy {
		return invalidf("ForbidCopy and ForceCopy are both set")
	}
	if options.DisableCUDA && (options.Device != cudart.Device{} || options.Context != nil || options.Stream != cudart.Stream{}) {
		return invalidf("DisableCUDA is set together with Device, Context or Stream")
	}
	if err := glstate.Load(); errors.Is(err, ErrNoContext) {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", cudart.ErrUnavailable, err)
	}
	if b.renderer = glstate.String(gl.RENDERER); b.renderer == "" {
		return ErrNoContext
	}
	if err := glstate.CheckVersion(); err != nil {
		return fmt.Errorf("%w: %w", cudart.ErrUnavailable, err)
	}
	b.marker = glstate.Mark()
	if options.DisableCUDA {
		b.diagnosis = Diagnosis{
			Cause: "Options.DisableCUDA is set", Remedy: "leave it unset to use CUDA",
			Err: fmt.Errorf("%w: Options.DisableCUDA is set", cudart.ErrUnavailable),
		}
		return nil
	}
	err := b.openCUDA(options)
	if err == nil {
		err = b.chooseRoute(options)
	}
	if !options.OptionalCUDA || !errors.Is(err, cudart.ErrUnavailable) {
		return err
	}
	if b.diagnosis.Cause == "" {
		b.diagnosis = Diagnosis{Cause: err.Error(), Remedy: "to use CUDA, run on an NVIDIA GPU (Pascal or later) with driver 525 or later"}
	}
	b.diagnosis.Err = err
	err = b.closeCUDA(true)
	b.context, b.stream, b.registrar, b.ownsContext, b.ownsStream = nil, cudart.Stream{}, nil, false, false
	return err
}

func (b *Bridge) openCUDA(options Options) (err error) {
	b.context, b.stream = options.Context, options.Stream
	hasStream := b.stream != cudart.Stream{}
	if hasStream && b.context == nil {
		b.context = b.stream.Context()
	}
	device := options.Device
	switch hasDevice := device != (cudart.Device{}); {
	case hasStream && b.stream.Context() != b.context:
		return invalidf("Options.Stream belongs to another context than Options.Context")
	case b.context != nil && hasDevice && b.context.Device() != device:
		return invalidf("Options.Context belongs to another device than Options.Device")
	case b.context == nil:
		if !hasDevice {
			devices, err := cudart.Devices()
			if err != nil {
				return err
			}
			if device, err = selectDevice(devices); err != nil {
				return err
			}
		}
		if b.context, err = device.Open(); err != nil {
			return err
		}
		b.ownsContext = true
	}
	if hasStream {
		_, err = b.stream.Done()
		return err
	}
	b.stream, err = b.context.NewStream()
	b.ownsStream = err == nil
	return err
}

// selectDevice returns the supported GPU that runs GL, or else the first supported one.
func selectDevice(devices []cudart.Device) (cudart.Device, error) {
	supported := slices.DeleteFunc(slices.Clone(devices), func(d cudart.Device) bool { return d.Check() != nil })
	if len(supported) == 0 {
		return cudart.Device{}, devices[0].Check()
	}
	return supported[max(slices.IndexFunc(supported, cudart.Device.BehindGL), 0)], nil
}

func (b *Bridge) chooseRoute(options Options) error {
	b.registrar = b.context
	if options.ForceCopy {
		b.diagnosis = Diagnosis{Cause: "Options.ForceCopy is set", Remedy: "leave it unset"}
	} else {
		interopErr, err := b.probe()
		if err != nil || interopErr == nil {
			return err
		}
		b.diagnosis = diagnose(inspectEnvironment(b.context.Device()))
		b.diagnosis.Err = interopErr
		if options.ForbidCopy {
			return fmt.Errorf("%w: %w: GL runs on %s: %v (%w)", cudart.ErrUnavailable, ErrNoInterop, b.renderer, b.diagnosis, interopErr)
		}
	}
	b.registrar = cudart.NewRegistrar(b.context, func(device driver.Context) driver.Graphics {
		b.copier = glcopy.New(device)
		return b.copier
	})
	return nil
}

// probe registers and maps a 1×1 texture. It distinguishes an interop failure from other errors.
func (b *Bridge) probe() (interopErr, err error) {
	texel, err := createImage(TextureDesc{Width: 1, Format: RGBA8})
	if err != nil {
		return nil, err
	}
	defer texel.Delete()
	resource, interopErr := b.context.RegisterImage(texel.Name, texel.Target, cudart.RegisterSurface)
	if interopErr == nil {
		if interopErr = cudart.Map(b.stream, resource); interopErr == nil {
			err = cudart.Unmap(b.stream, resource)
		}
		err = errors.Join(err, unregister(resource))
	}
	if errors.Is(interopErr, cudart.ErrSticky) || errors.Is(interopErr, cudart.ErrOutOfMemory) {
		return nil, interopErr
	}
	return interopErr, err
}

// setGLCheck lets a registration close while the GL context is not current.
func (b *Bridge) setGLCheck(resource cudart.Resource) { cudart.SetGLCheck(resource, b.marker.Current) }

// Check returns nil if the calling thread can use the bridge. Otherwise its error wraps [ErrWrongContext],
// cudart.ErrClosed, or cudart.ErrInvalid for a bridge that did not come from [Open]. It changes nothing.
func (b *Bridge) Check() error { return wrapError("use", "the bridge", b.check()) }

// checkCUDA returns the reason why the bridge has no CUDA context, or nil.
func (b *Bridge) checkCUDA() error {
	if b.context == nil {
		return b.diagnosis.Err
	}
	return nil
}

func (b *Bridge) check() error {
	switch {
	case b == nil || b.marker == nil && !b.closed:
		return invalidf("the Bridge is nil or zero; get one from Open")
	case b.closed:
		return fmt.Errorf("the bridge is %w", cudart.ErrClosed)
	case !b.marker.Current():
		return ErrWrongContext
	}
	return nil
}

// orZero lets the getters accept a nil receiver.
func orZero[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

// Context is the CUDA context, or nil if the bridge has none: see [Options.OptionalCUDA].
func (b *Bridge) Context() *cudart.Context { return orZero(b).context }

// Stream is where [Bridge.Map] and the Process methods queue work.
func (b *Bridge) Stream() cudart.Stream { return orZero(b).stream }

// Renderer is the context's GL_RENDERER string.
func (b *Bridge) Renderer() string { return orZero(b).renderer }

// Diagnosis explains why the route is [Copied], or why the bridge has no CUDA context. Otherwise it is the zero value.
func (b *Bridge) Diagnosis() Diagnosis { return orZero(b).diagnosis }

// Route is [Direct] or [Copied], or 0 without CUDA. On a direct bridge, some textures are [Converted].
func (b *Bridge) Route() Route {
	switch {
	case b == nil || b.registrar == nil:
		return 0
	case b.copier != nil:
		return Copied
	}
	return Direct
}

// Close closes every object created through the bridge, but not the host's own. It is idempotent.
//
// If the GL context is not current, as after the window is destroyed, it frees the CUDA objects, makes no
// GL change and returns [ErrWrongContext]. The GL objects are then deleted with their context, or by a
// later Close on its thread, and their registrations with the CUDA context. Inside a callback it only returns [ErrMapped].
func (b *Bridge) Close() error {
	if b == nil {
		return nil
	}
	if b.scopeDepth > 0 {
		return wrapError("close", "the bridge", fmt.Errorf("a callback is running: %w", ErrMapped))
	}
	current := b.marker != nil && b.marker.Current()
	var err error
	if !b.closed {
		b.closed = true
		if err = b.closeCUDA(current); b.marker != nil && !current {
			err = errors.Join(ErrWrongContext, err)
		}
	}
	if current {
		b.deleteGL()
	}
	return wrapError("close", "the bridge", err)
}

func (b *Bridge) closeCUDA(current bool) (err error) {
	for _, r := range b.resources {
		if mapping := r.state().mapping; mapping != nil && current {
			err = errors.Join(err, mapping.unmap())
		}
		r.state().closed = true
		err = errors.Join(err, r.closeCUDA())
	}
	err = errors.Join(err, b.fillKernel.module.Close())
	if b.ownsStream {
		err = errors.Join(err, b.stream.Close())
	}
	if b.ownsContext {
		err = errors.Join(err, closeWithRetry(b.context.Close))
	}
	return err
}

func (b *Bridge) deleteGL() {
	for _, t := range b.targets {
		t.deleteGL()
	}
	for _, r := range b.resources {
		r.deleteGL()
	}
	if b.copier != nil {
		b.copier.Sweep()
	}
	b.programs.delete()
	b.pixels.delete()
	b.marker.Delete()
	b.marker, b.resources, b.targets = nil, nil, nil
}

func unregister(resource cudart.Resource) error { return closeWithRetry(resource.Close) }

// closeWithRetry retries a failed close once, since no later call can. It reports the first failure.
func closeWithRetry(closeObject func() error) error {
	err := closeObject()
	if err != nil {
		_ = closeObject()
	}
	return err
}
