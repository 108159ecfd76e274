package stage

import (
	"fmt"
	"image"
	"os"
	"reflect"
	"unsafe"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/cuda/driver"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/imageconv"
)

// Limits of a static image. The side is the minimum of GL_MAX_TEXTURE_SIZE.
const (
	maxStaticSide   = 16384
	maxStaticPixels = 1 << 26
)

// Image names a static sRGB image, which is uploaded once. The current image does not change.
type Image struct {
	Base
	// Image must not change once it is in use. Set a new one instead.
	Image image.Image
	File  string `help:"a PNG or JPEG file"`
	As    string `help:"the name that later stages read the image by"`
	Data  bool   `help:"the values are not color, as in a normal map, and are read as they are stored"`
}

// Load reads File into Image. It applies the EXIF orientation and, unless Data is set, converts from the ICC profile or cICP chunk.
func (s *Image) Load() error {
	if s.File == "" {
		return invalidf(`File is empty: expected a path, as in image(file="dirt.png", as=dirt)`)
	}
	file, err := os.Open(s.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	decoded, err := decodeImage(file, s.Data)
	if err != nil {
		return fmt.Errorf("%s: %w", s.File, err)
	}
	s.Image = decoded
	return nil
}

func checkStaticSize(size image.Point) error {
	if min(size.X, size.Y) < 1 || max(size.X, size.Y) > maxStaticSide || size.X*size.Y > maxStaticPixels {
		return invalidf("the image is %d×%d, but its sides must be from 1 to %d, with at most %d pixels", size.X, size.Y, maxStaticSide, maxStaticPixels)
	}
	return nil
}

func (s *Image) check() error {
	switch value := reflect.ValueOf(s.Image); {
	case s.Image == nil:
		return invalidf("Image is nil: set Image, or set File and call Load")
	case value.Kind() != reflect.Pointer && !value.Comparable():
		return invalidf("Image is a %T, which is not comparable: use a pointer to it", s.Image)
	}
	size, err := imageconv.Size(s.Image)
	if err != nil {
		return invalidf("Image: %w", err)
	}
	if err := checkStaticSize(size); err != nil {
		return err
	}
	return checkImageName(s.As)
}

// Declare implements [Stage].
func (s *Image) Declare(g *Graph) {
	if g.Redirect(s) {
		return
	}
	g.addName(namedImage{name: s.As, static: staticImage{s.Image, g.owner, s.Data}})
}

// staticImage is what an Image stage declares.
type staticImage struct {
	source image.Image
	owner  framegraph.Owner
	isData bool
}

// staticForm is the contents of a static image's texture. The host converts them once, so that no frame has to.
type staticForm uint8

const (
	staticColor staticForm = iota // linear RGB, multiplied by alpha
	staticData                    // the stored values
	staticMask                    // the luminance of the stored values, multiplied by alpha
)

// staticTexture is the key of a Table resource that is an image.
type staticTexture struct {
	source image.Image
	form   staticForm
	format cudart.Format
}

func (g *Graph) declareStatic(name string, static staticImage, form staticForm) Resource {
	key, highDepth := staticTexture{source: static.source, form: form}, imageconv.IsHighDepth(static.source)
	switch {
	case form == staticMask:
		key.format = cudart.R16
	case form == staticData && highDepth:
		key.format = cudart.RGBA16
	case form == staticData:
		key.format = cudart.RGBA8
	case highDepth || g.working == cudart.RGBA32F:
		key.format = cudart.RGBA32F
	default:
		key.format = cudart.RGBA16F
	}
	cell, changed := findTableCell(g, tableIdentity{static.owner, name}, key)
	if changed && static.source != g.storage.checkedImage {
		if _, err := imageconv.From(static.source); err != nil {
			g.Fail(invalidf("the image %q: %w", name, err))
			cell.key = staticTexture{}
		} else {
			g.storage.checkedImage = static.source
		}
	}
	size := static.source.Bounds().Size()
	return g.findOrAdd(framegraph.Resource{Format: key.format, Role: framegraph.Table, Name: name, Owner: static.owner},
		framegraph.Extent{Width: size.X, Height: size.Y, Key: cell.getVersion()})
}

func (g *Graph) declareStaticColor(name string, static staticImage) colorState {
	state := g.describeSideImage(g.declareStatic(name, static, staticColor), pixel.Color{Encoding: pixel.Linear, Alpha: pixel.Premultiplied})
	state.alpha, state.needsSanitize = pixel.Straight, false
	return state
}

// AppendTable appends the texels, bottom row first.
func (t staticTexture) AppendTable(values []float32) []float32 {
	raster, _ := imageconv.From(t.source) // declareStatic has returned any error
	rowBytes := raster.Width * t.format.Bytes()
	values, words := appendZeros(values, (rowBytes*raster.Height+3)/4)
	texels := reinterpret[byte](words)

	alpha, storeRow := imageconv.Texels{Element: driver.Float32, Channels: 4, Linear: t.form == staticColor}.NewRowStorer(raster)
	if t.form == staticData {
		_, storeRow = imageconv.Texels{Element: driver.Element(t.format.Element), Channels: 4}.NewRowStorer(raster)
	}
	colors := make([][4]float32, raster.Width)
	for y := range raster.Height {
		row := texels[y*rowBytes:][:rowBytes]
		if t.form == staticData {
			storeRow(y, row)
			continue
		}
		storeRow(y, reinterpret[byte](colors))
		for x, c := range colors {
			if alpha == pixel.Straight {
				c = [4]float32{c[0] * c[3], c[1] * c[3], c[2] * c[3], c[3]}
			}
			t.storeTexel(row, x, c)
		}
	}
	return values
}

func (t staticTexture) storeTexel(row []byte, x int, c [4]float32) {
	switch t.format {
	case cudart.R16:
		luminance := luminanceWeights[0]*c[0] + luminanceWeights[1]*c[1] + luminanceWeights[2]*c[2]
		reinterpret[uint16](row)[x] = uint16(min(luminance, 1)*0xffff + 0.5)
	case cudart.RGBA16F:
		for i, v := range c {
			reinterpret[float16.Float16](row)[4*x+i] = float16.Fromfloat32(v)
		}
	default:
		reinterpret[[4]float32](row)[x] = c
	}
}

// reinterpret views the memory of a slice of numbers as another type.
func reinterpret[To, From any](values []From) []To {
	var to To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), uintptr(len(values))*unsafe.Sizeof(values[0])/unsafe.Sizeof(to))
}
