package glcopy

import (
	"errors"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/gl/globject"
)

type image struct {
	original   globject.Image
	registered driver.RegisterFlags
	proxy      *globject.Proxy // for a renderbuffer

	// CUDA cannot view one layer of an array as an array. So each layer has its own
	// chain, and a layered copy of them all is created on request.
	layers []chain
	whole  chain
	// Which of the two the current map has returned.
	returnedLayer, returnedWhole bool
}

// chain is a mipmapped array with its levels.
type chain struct {
	handle driver.MipmappedArray
	levels []driver.Array
}

func (im *image) open() (sizes []int, err error) {
	if im.original.NeedsProxy() {
		if im.proxy, err = globject.NewProxy(im.original); err != nil {
			return nil, err
		}
	}
	im.layers = make([]chain, im.original.Layers())
	for level := range im.original.Levels {
		sizes = append(sizes, im.original.Bytes(level))
	}
	return sizes, nil
}

func (im *image) deleteGL() { im.proxy.Delete() }

func (im *image) newChain(device driver.Context, depth int, flags driver.ArrayFlags) (chain, error) {
	o := &im.original
	if im.registered&driver.RegisterSurface != 0 {
		flags |= driver.ArraySurface
	}
	if im.registered&driver.RegisterGather != 0 && depth == 0 {
		flags |= driver.ArrayGather
	}
	handle, err := device.CreateMipmappedArray(driver.ArrayDesc{
		Width: o.Width, Height: o.Height, Depth: depth, Element: o.Format.Element, Channels: o.Format.Channels, Flags: flags,
	}, o.Levels)
	if err != nil {
		return chain{}, err
	}
	c := chain{handle, make([]driver.Array, o.Levels)}
	for level := range c.levels {
		if c.levels[level], err = device.MipmapLevel(handle, level); err != nil {
			return chain{}, errors.Join(err, device.DestroyMipmappedArray(handle))
		}
	}
	return c, nil
}

func (im *image) allocate(r *resource) (err error) {
	im.returnedLayer, im.returnedWhole = false, false
	depth := 0
	if im.original.Target == gl.TEXTURE_3D {
		depth = im.original.Depth
	}
	for i := range im.layers {
		if im.layers[i].handle == 0 {
			if im.layers[i], err = im.newChain(r.device, depth, 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (im *image) free(r *resource) (err error) {
	free := func(c *chain) {
		err = errors.Join(err, releaseHandle(&c.handle, c.handle != 0, r.device.DestroyMipmappedArray))
	}
	for i := range im.layers {
		free(&im.layers[i])
	}
	free(&im.whole)
	return err
}

func (im *image) texture() *globject.Image {
	if im.proxy != nil {
		return &im.proxy.Texture
	}
	return &im.original
}

func (im *image) read(r *resource) {
	if im.proxy != nil {
		im.proxy.CopyFromOriginal()
	}
	for level, p := range r.parts {
		im.texture().Read(level, p.pixels.Name)
	}
}

func (im *image) write(r *resource) {
	for level, p := range r.parts {
		im.texture().Write(level, p.pixels.Name)
	}
	if im.proxy != nil {
		im.proxy.CopyToOriginal()
	}
}

func (im *image) transfer(r *resource, copyDirection direction, stream driver.Stream) error {
	chains := im.layers
	if im.returnedWhole {
		chains = []chain{im.whole}
	}
	for level, p := range r.parts {
		width, height, depth := im.original.Size(level)
		rowBytes, slices := width*im.original.Format.TexelBytes(), depth/len(chains)
		for i, c := range chains {
			size := rowBytes * height * slices
			end := driver.CopyEnd{Kind: driver.ArrayMemory, Array: c.levels[level]}
			if err := r.copy(copyDirection, p.pinned[i*size:][:size], end, rowBytes, height, slices, stream); err != nil {
				return err
			}
		}
	}
	return nil
}

var errTwoViews = newDriverError(driver.NotSupported,
	"when a layered texture is copied, a map that writes it gives either its layers or its mipmapped array")

func (im *image) array(r *resource, layer, level int) (driver.Array, error) {
	switch {
	case layer < 0 || layer >= len(im.layers) || level < 0 || level >= im.original.Levels:
		return 0, newDriverError(driver.InvalidValue, "no such layer or level")
	case im.returnedWhole && r.flags != driver.MapReadOnly:
		return 0, errTwoViews
	}
	im.returnedLayer = true
	return im.layers[layer].levels[level], nil
}

func (im *image) mipmapped(r *resource) (handle driver.MipmappedArray, err error) {
	switch {
	case im.original.Target != gl.TEXTURE_2D_ARRAY:
		return im.layers[0].handle, nil
	case im.returnedWhole:
		return im.whole.handle, nil
	case im.returnedLayer && r.flags != driver.MapReadOnly:
		return 0, errTwoViews
	}
	if im.whole.handle == 0 {
		if im.whole, err = im.newChain(r.device, im.original.Depth, driver.ArrayLayered); err != nil {
			return 0, err
		}
	}
	im.returnedWhole = true
	if err := im.transfer(r, toDevice, r.stream); err != nil {
		im.returnedWhole = false
		return 0, err
	}
	return im.whole.handle, nil
}
