package gltex

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/gl/globject"
)

// TextureDesc is the shape of a texture. It is a plain value.
type TextureDesc struct {
	// Target is Target2D by default.
	Target Target
	Format Format
	// Depth counts slices or layers. Height, Depth, Levels and Samples default to 1, and a cube's Depth to 6.
	Width, Height, Depth int
	Levels, Samples      int
}

// Texture is a GL texture or renderbuffer that CUDA can map. It belongs to its bridge's thread.
type Texture struct {
	resourceState
	storage
	color    pixel.Color
	attached bool          // to a render target, which decides its size
	linear   cudart.Buffer // of ProcessLinear
}

// NewTexture creates a 2D texture. It starts as zeros, with linear filtering and clamped edges.
func (b *Bridge) NewTexture(width, height int, format Format) (*Texture, error) {
	if height == 0 {
		return nil, wrapError("create", "a texture", invalidf("the size (%d×0) must be positive", width))
	}
	return b.NewTextureWith(TextureDesc{Width: width, Height: height, Format: format})
}

// NewTextureWith is [Bridge.NewTexture] for any target, with mip levels or samples.
func (b *Bridge) NewTextureWith(desc TextureDesc) (*Texture, error) {
	err := b.check()
	t := &Texture{bridge: b, owned: true}
	if err == nil {
		t.image, err = createImage(desc)
	}
	if err != nil {
		return nil, wrapError("create", fmt.Sprintf("a texture of %v, %d×%d", desc.Format, desc.Width, desc.Height), err)
	}
	b.resources = append(b.resources, t)
	return t, nil
}

func createImage(desc TextureDesc) (globject.Image, error) {
	shape := globject.Image{
		Target: uint32(cmp.Or(desc.Target, Target2D)), Format: globject.LookUp(uint32(desc.Format)),
		Width: desc.Width, Height: cmp.Or(desc.Height, 1), Depth: cmp.Or(desc.Depth, 1),
		Levels: cmp.Or(desc.Levels, 1), Samples: cmp.Or(desc.Samples, 1),
	}
	if desc.Target == TargetCube {
		shape.Depth = cmp.Or(desc.Depth, 6)
	}
	if shape.Format == nil {
		return globject.Image{}, fmt.Errorf("%v is %w", desc.Format, ErrUnsupported)
	}
	if err := shape.Check(); err != nil {
		return globject.Image{}, fmt.Errorf("%w: %w", cudart.ErrInvalid, err)
	}
	return globject.Create(shape)
}

// Wrap makes the host's texture available to CUDA, reading its target, size and format from GL.
// Closing the result does not delete the texture. One allocated by glTexStorage is shared directly.
// One allocated by glTexImage takes the [Converted] route, which leaves the host free to resize it.
func (b *Bridge) Wrap(name uint32) (*Texture, error) { return b.WrapWith(name, WrapOptions{}) }

// WrapWith is [Bridge.Wrap] for a renderbuffer, with register flags, or with the host's own registration.
func (b *Bridge) WrapWith(name uint32, options WrapOptions) (*Texture, error) {
	t := &Texture{bridge: b, options: options}
	err := b.checkName(name)
	if err == nil {
		t.image, err = globject.Describe(name, options.Renderbuffer)
	}
	if err == nil {
		err = registerIfConfigured(t)
	}
	if err != nil {
		return nil, wrapError("wrap", t, err)
	}
	b.resources = append(b.resources, t)
	return t, nil
}

func (b *Bridge) checkName(name uint32) error {
	if name == 0 {
		return invalidf("0 is not the name of a GL object")
	}
	return b.check()
}

// String describes the texture: "2D texture 3 (RGBA16F 640×360)".
func (t *Texture) String() string {
	if t == nil || t.image.Format == nil {
		return "a texture"
	}
	return t.image.String()
}

// Bridge is the bridge that the texture came from.
func (t *Texture) Bridge() *Bridge { return orZero(t).bridge }

// Name is the GL name of the texture, or 0 once closed. It changes at [Texture.Resize].
func (t *Texture) Name() uint32 {
	if t == nil || t.closed {
		return 0
	}
	return t.image.Name
}

// Width is the width of level 0. Like the rest of the shape, it is as of the last map or [Texture.Refresh].
func (t *Texture) Width() int { return orZero(t).image.Width }

// Height is the height of level 0.
func (t *Texture) Height() int { return orZero(t).image.Height }

// Format is the texture's internal format. An unsized one is given as the sized one that GL chose.
func (t *Texture) Format() Format { return Format(t.format().Internal) }

func (t *Texture) format() *globject.Format {
	if t == nil || t.image.Format == nil {
		return &noFormat
	}
	return t.image.Format
}

var noFormat globject.Format

// Desc is the texture's whole shape.
func (t *Texture) Desc() TextureDesc {
	im := orZero(t).image
	return TextureDesc{Target(im.Target), t.Format(), im.Width, im.Height, im.Depth, im.Levels, im.Samples}
}

// Route is how the texture's pixels reach CUDA.
func (t *Texture) Route() Route {
	if t == nil || t.bridge == nil {
		return 0
	}
	return t.route(&t.resourceState)
}

// ReadOnly reports whether CUDA may only read the texture: it holds depth, is multisampled, or was registered so.
func (t *Texture) ReadOnly() bool {
	return t != nil && (t.format().IsDepth() || isMultisampled(&t.image) || t.options.Flags&cudart.RegisterReadOnly != 0)
}

// Color is the interpretation of the channels. Unless [Texture.SetColor] overrides it, the
// encoding is the default of [Format.ResolveColor], the primaries are sRGB's, and alpha is ignored.
func (t *Texture) Color() pixel.Color { return t.Format().ResolveColor(orZero(t).color) }

// SetColor sets the interpretation of the channels. It changes no pixel.
func (t *Texture) SetColor(color pixel.Color) {
	if t != nil {
		t.color = color
	}
}

// Registration is CUDA's resource, for its mipmapped array, its mapped state and its raw handle. It changes
// with the storage. On the converted route it is the staging texture's, and on the copied route its handle is not CUDA's.
//
// A texture is registered at its first map, or by this call. The result is nil if that fails; a map returns the cause.
func (t *Texture) Registration() *cudart.ImageResource {
	if orZero(t).resource == nil {
		tryRegister(t)
	}
	return orZero(t).resource
}

// Array is level 0 of the first layer or face, while the texture is mapped.
func (t *Texture) Array() (cudart.Array, error) { return t.ArrayAt(0, 0) }

// ArrayAt is one mip level of one layer or cube face, while the texture is mapped.
// A 3D texture has a single layer, which is a 3D array.
func (t *Texture) ArrayAt(layer, level int) (cudart.Array, error) {
	if t != nil && (layer < 0 || layer >= t.image.Layers() || level < 0 || level >= t.image.Levels) {
		return cudart.Array{}, wrapError("get the array of", t, invalidf("layer %d, level %d is out of range for %d layers and %d levels",
			layer, level, t.image.Layers(), t.image.Levels))
	}
	if err := t.state().checkOpen(); err != nil {
		return cudart.Array{}, wrapError("get the array of", t, err)
	}
	if t.resource == nil {
		return cudart.Array{}, wrapError("get the array of", t, cudart.ErrNotMapped)
	}
	array, err := t.resource.Array(layer, level)
	return array, wrapError("get the array of", t, err)
}

// Process maps the texture alone, as [Bridge.Map] does, and gives fn its [Texture.Array] to read and
// change. If the texture is [Texture.ReadOnly], fn must only read.
func (t *Texture) Process(fn func(cudart.Array, cudart.Stream) error) error {
	return t.ProcessOn(t.Bridge().Stream(), fn)
}

// ProcessOn is [Texture.Process] on another stream of the bridge's context.
func (t *Texture) ProcessOn(stream cudart.Stream, fn func(cudart.Array, cudart.Stream) error) error {
	return process(t, stream, t.Array, fn)
}

// Refresh detects that the host resized, reformatted or deleted a wrapped texture, and
// updates its shape or returns an error. Every map does this too.
func (t *Texture) Refresh() error { return refreshResource(t) }

// Invalidate declares that a wrapped texture's name has new storage, and drops its registration and views. That is needed only
// if the host deleted an immutable texture and created one with the same name and shape, which cannot be detected.
func (t *Texture) Invalidate() error { return invalidateResource(t) }

// Resize gives a texture that the bridge created a new size, zeroed contents and a new [Texture.Name].
// The current size is a no-op. If allocation fails, the texture is unchanged.
func (t *Texture) Resize(width, height int) error {
	err := t.state().checkIdle()
	if err == nil {
		err = t.resize(width, height)
	}
	return wrapError("resize", t, err)
}

func (t *Texture) resize(width, height int) error {
	switch {
	case width == t.image.Width && height == t.image.Height:
		return nil
	case !t.owned:
		return invalidf("cannot resize to %d×%d: the texture is wrapped, so only the host can resize it", width, height)
	case t.attached:
		return invalidf("cannot resize to %d×%d: the texture is an attachment, so resize its render target", width, height)
	}
	next, err := t.allocateResized(width, height)
	if err != nil {
		return err
	}
	return t.replace(next)
}

func (t *Texture) allocateResized(width, height int) (storage, error) {
	if width < 1 || height < 1 {
		return storage{}, invalidf("the size (%d×%d) must be positive", width, height)
	}
	shape := t.image
	shape.Width, shape.Height = width, height
	desc := t.Desc()
	desc.Width, desc.Height, desc.Levels = width, height, min(desc.Levels, shape.MaxLevels())
	image, err := createImage(desc)
	return storage{image: image}, err
}

// replace frees an owned texture's storage, and replaces it with next.
func (t *Texture) replace(next storage) error {
	err := t.closeCUDA()
	t.deleteGL()
	t.storage, t.lost = next, nil
	return err
}

// Close waits for queued work, unregisters the texture, and deletes it unless it is the host's.
// It is idempotent, and valid after the bridge's Close.
// On another thread it changes nothing, and returns [ErrWrongContext]. Inside a scope that maps it, it only returns [ErrMapped].
func (t *Texture) Close() error { return closeResource(t) }

func (t *Texture) state() *resourceState {
	if t == nil {
		return nil
	}
	return &t.resourceState
}

func (t *Texture) identity() identity {
	if t.options.Renderbuffer || t.image.Target == gl.RENDERBUFFER {
		return identity{gl.RENDERBUFFER, t.image.Name}
	}
	return identity{gl.TEXTURE, t.image.Name}
}

func (t *Texture) registration() cudart.Resource { return t.resource }

func (t *Texture) refresh() error {
	if t.lost != nil {
		return t.lost
	}
	if t.owned && t.image.Exists() || !t.owned && !t.stale && t.bridge.query.Unchanged(&t.image) {
		return nil
	}
	t.stale = true
	image, err := globject.Describe(t.image.Name, t.image.Target == gl.RENDERBUFFER)
	err = errors.Join(t.handleChange(err), t.closeCUDA())
	t.deleteHelpers()
	if err != nil {
		return err
	}
	t.storage, t.stale = storage{image: image}, false
	return nil
}

func (t *Texture) register() error { return t.storage.register(&t.resourceState) }

func (t *Texture) isConverted() bool { return !t.cuda.isEmpty() }

func (t *Texture) copyIn() {
	t.cuda.copyToProxy(t)
	t.cuda.copyToStaging(t.bridge, &t.image)
}

func (t *Texture) copyOut() error {
	if !t.isConverted() {
		return nil
	}
	if !t.bridge.marker.Current() { // a callback changed the context
		return ErrWrongContext
	}
	t.cuda.copyFromStaging(t.bridge, &t.image)
	t.cuda.copyFromProxy()
	return nil
}

func (t *Texture) closeCUDA() error {
	err := errors.Join(unregister(t.resource), closeWithRetry(t.linear.Close))
	t.resource, t.linear, t.mapFlags = nil, cudart.Buffer{}, cudart.MapReadWrite
	return err
}

func (t *Texture) deleteGL() {
	t.deleteHelpers()
	if t.owned && t.lost == nil {
		t.image.Delete()
	}
}
