package gltex

import (
	"cmp"
	"fmt"
	"image"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/imageconv"
)

// checkForGL returns the reason why GL cannot access the texture now, or nil.
func (t *Texture) checkForGL() error {
	if err := t.state().checkIdle(); err != nil {
		return err
	}
	return t.refresh()
}

// withTexture calls use with the image, or its proxy if it needs one, for reading or for overwriting.
func (t *Texture) withTexture(write bool, use func(*globject.Image) error) (err error) {
	gl.MemoryBarrier(globject.TextureBarriers)
	if !t.image.NeedsProxy() {
		return use(&t.image)
	}
	if write && isMultisampled(&t.image) {
		return ErrReadOnly
	}
	proxy := cmp.Or(t.cuda.proxy, t.shader.proxy)
	if proxy == nil {
		if proxy, err = globject.NewProxy(t.image); err != nil {
			return err
		}
		defer proxy.Delete()
	}
	if !write {
		proxy.CopyFromOriginal()
	}
	if err = use(&proxy.Texture); err == nil && write {
		proxy.CopyToOriginal()
	}
	return err
}

// write replaces level 0 with the rows that fill produces.
func (t *Texture) write(fill rowWork) error {
	return t.withTexture(true, func(texture *globject.Image) error { return t.bridge.pixels.upload(texture, fill) })
}

// read passes use the rows of level 0.
func (t *Texture) read(use rowWork) error {
	return t.withTexture(false, func(texture *globject.Image) error { return t.bridge.pixels.download(texture, use) })
}

// UploadBytes replaces level 0 with texels in the [Format.ArrayFormat]. Rows start stride bytes apart, or
// are packed if stride is 0. The bottom row comes first, and slices, layers or faces follow one another.
func (t *Texture) UploadBytes(pixels []byte, stride int) error {
	return wrapError("upload to", t, t.transferRows(pixels, stride, t.write, func(texels, row []byte) { copy(texels, row) }))
}

// DownloadBytes is the reverse of [Texture.UploadBytes]. It waits for the GPU, and does not write the bytes between rows.
func (t *Texture) DownloadBytes(pixels []byte, stride int) error {
	return wrapError("download", t, t.transferRows(pixels, stride, t.read, func(texels, row []byte) { copy(row, texels) }))
}

func (t *Texture) transferRows(pixels []byte, stride int, transfer func(rowWork) error, move func(texels, row []byte)) error {
	if err := t.checkForGL(); err != nil {
		return err
	}
	size, rows := t.image.RowBytes(), t.image.Height*t.image.Depth
	stride, err := checkRows(len(pixels), stride, size, rows)
	if err != nil {
		return err
	}
	return transfer(rowFunc(func(y int, texels []byte) { move(texels, pixels[y*stride:][:size]) }))
}

// checkRows checks that the rows fit in the memory's size, and resolves a stride of 0.
func checkRows(memory, stride, size, rows int) (int, error) {
	if stride == 0 {
		stride = size
	}
	if stride < size {
		return 0, invalidf("the stride (%d) is less than the row size: rows of %d bytes cannot overlap", stride, size)
	}
	if memory < size || (memory-size)/stride < rows-1 {
		return 0, invalidf("%d bytes do not hold %d rows of %d bytes, %d apart", memory, rows, size, stride)
	}
	return stride, nil
}

// Upload replaces level 0 with an image, whose top row becomes the texture's last. A texture that the
// bridge created is resized to fit. The alpha mode in [Texture.Color] becomes the image's.
//
// A linear float texture decodes the values from sRGB, and any other stores them unchanged.
// A format with fewer channels takes the first ones. [FormatFor] gives one that loses nothing.
func (t *Texture) Upload(img image.Image) error { return wrapError("upload to", t, t.upload(img)) }

func (t *Texture) upload(img image.Image) error {
	if err := t.checkForImage(); err != nil {
		return err
	}
	if t.image.Format.IsDepth() || isMultisampled(&t.image) {
		return ErrReadOnly
	}
	size, err := imageconv.Size(img)
	if err != nil {
		return invalidf("%v", err)
	}
	shape := t.image
	shape.Width, shape.Height, shape.Levels = size.X, size.Y, 1
	if err := shape.Check(); err != nil {
		return invalidf("an image of %d×%d: %v", size.X, size.Y, err)
	}
	raster, err := imageconv.From(img)
	if err != nil {
		return invalidf("%v", err)
	}
	if err := t.resize(size.X, size.Y); err != nil {
		return err
	}
	alpha, fill := t.texels().NewRowStorer(raster)
	if err := t.write(rowFunc(fill)); err != nil {
		return err
	}
	t.color.Alpha = alpha
	return nil
}

// Download reads level 0 as an upright image, and waits for the GPU. It undoes what [Texture.Upload] does, so linear
// float color is clamped and sRGB-encoded; [Texture.DownloadBytes] returns it unchanged.
//
// The result is an *image.RGBA if alpha is ignored, which makes it opaque, or premultiplied after encoding. Otherwise
// it is an *image.NRGBA. Formats of more than 8 bits give the 16-bit types. A single channel gives gray.
func (t *Texture) Download() (image.Image, error) {
	if err := t.checkForImage(); err != nil {
		return nil, wrapError("download", t, err)
	}
	raster := t.texels().NewRaster(t.image.Width, t.image.Height, t.Color())
	if err := t.readRaster(raster); err != nil {
		return nil, wrapError("download", t, err)
	}
	return raster.Image(), nil
}

// DownloadTo is [Texture.Download] into an *image.RGBA, NRGBA, RGBA64 or NRGBA64 of the texture's size, and does not allocate.
// It converts to the image's depth and alpha mode, and is fastest for the type that Download returns.
func (t *Texture) DownloadTo(img image.Image) error {
	return wrapError("download", t, t.downloadTo(img))
}

func (t *Texture) downloadTo(img image.Image) error {
	if err := t.checkForImage(); err != nil {
		return err
	}
	raster, err := imageconv.View(img)
	if err != nil {
		return invalidf("%v", err)
	}
	if raster.Width != t.image.Width || raster.Height != t.image.Height {
		return invalidf("the image is %d×%d, expected the texture's %d×%d", raster.Width, raster.Height, t.image.Width, t.image.Height)
	}
	if raster.HasOverlappingRows() {
		return invalidf("the image's Stride is less than its row of %d pixels", raster.Width)
	}
	return t.readRaster(raster)
}

func (t *Texture) readRaster(raster imageconv.Raster) error {
	loader := &t.bridge.pixels.loader
	*loader = t.texels().NewRowLoader(raster, t.Color())
	defer func() { *loader = imageconv.RowLoader{} }()
	return t.read(loader)
}

func (t *Texture) checkForImage() error {
	if err := t.checkForGL(); err != nil {
		return err
	}
	if t.image.Depth > 1 || t.image.Format.Kind == globject.Integer {
		return fmt.Errorf("an image.Image of layers or integers is %w; use UploadBytes and DownloadBytes", ErrUnsupported)
	}
	return t.color.Check()
}

func (t *Texture) texels() imageconv.Texels {
	f := t.image.Format
	return imageconv.Texels{
		Element: f.Element, Channels: f.Channels,
		Linear: f.Kind == globject.Float && t.Color().Encoding == pixel.Linear,
	}
}
