// Package globject describes, creates, reads and writes GL's textures, renderbuffers and buffers.
// Every function needs the object's context current, and preserves its state.
package globject

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/glstate"
)

// Errors from describing or creating an object.
var (
	ErrNoObject    = errors.New("no such GL object")
	ErrNoStorage   = errors.New("the GL object has no storage")
	ErrUnsupported = errors.New("unsupported")
	ErrNoMemory    = errors.New("GL is out of memory")
)

// MaxLevelBytes bounds one mip level, since GL's transfers count bytes in 32 bits.
const MaxLevelBytes = math.MaxInt32

// Image is a texture or a renderbuffer.
type Image struct {
	Name, Target uint32
	Format       *Format
	// Depth counts slices, layers or faces. Unused dimensions, Levels and Samples are 1.
	Width, Height, Depth, Levels, Samples int

	// Mutable images can be given new storage.
	Mutable bool

	reported int // the internal format as GL reports it
}

// Sized is false where the host left the format's size to GL, as with GL_RGBA.
func (im *Image) Sized() bool { return uint32(im.reported) == im.Format.Internal }

func (im *Image) String() string {
	size := fmt.Sprintf("%d×%d", im.Width, im.Height)
	if im.Depth > 1 {
		size += fmt.Sprintf("×%d", im.Depth)
	}
	name := ""
	if im.Name != 0 {
		name = fmt.Sprintf(" %d", im.Name)
	}
	return fmt.Sprintf("%s%s (%s %s)", TargetName(im.Target), name, im.Format.Name, size)
}

// Size is the size of a mip level.
func (im *Image) Size(level int) (width, height, depth int) {
	depth = im.Depth
	if im.Target == gl.TEXTURE_3D {
		depth = max(depth>>level, 1)
	}
	return max(im.Width>>level, 1), max(im.Height>>level, 1), depth
}

// Bytes is the size of a mip level in the texels that CUDA sees.
func (im *Image) Bytes(level int) int {
	width, height, depth := im.Size(level)
	return width * height * depth * im.Format.TexelBytes()
}

// Layers counts the layers or faces, each of which CUDA maps as an array of its own.
func (im *Image) Layers() int {
	if im.Target == gl.TEXTURE_3D {
		return 1
	}
	return im.Depth
}

// MaxLevels is the length of a full mip chain.
func (im *Image) MaxLevels() int {
	switch im.Target {
	case gl.TEXTURE_RECTANGLE, gl.TEXTURE_2D_MULTISAMPLE, gl.RENDERBUFFER:
		return 1
	case gl.TEXTURE_3D:
		return bits.Len(uint(max(im.Width, im.Height, im.Depth)))
	}
	return bits.Len(uint(max(im.Width, im.Height)))
}

// Query reads the parameters of GL objects. Kept on the heap, it does not allocate.
type Query struct {
	value int32
	wide  int64
}

func (q *Query) level(texture uint32, level int, name uint32) int {
	q.value = 0
	gl.GetTextureLevelParameteriv(texture, int32(level), name, &q.value)
	return int(q.value)
}

func (q *Query) texture(texture, name uint32) int {
	gl.GetTextureParameteriv(texture, name, &q.value)
	return int(q.value)
}

func (q *Query) renderbuffer(renderbuffer, name uint32) int {
	gl.GetNamedRenderbufferParameteriv(renderbuffer, name, &q.value)
	return int(q.value)
}

// base queries level 0 with the parameter name for the image's kind.
func (q *Query) base(im *Image, ofTexture, ofRenderbuffer uint32) int {
	if im.Target == gl.RENDERBUFFER {
		return q.renderbuffer(im.Name, ofRenderbuffer)
	}
	return q.level(im.Name, 0, ofTexture)
}

// Exists reports whether the name still denotes an object.
func (im *Image) Exists() bool {
	if im.Target == gl.RENDERBUFFER {
		return gl.IsRenderbuffer(im.Name)
	}
	return gl.IsTexture(im.Name)
}

// Describe reads the shape and format of a texture or renderbuffer from GL.
func Describe(name uint32, renderbuffer bool) (Image, error) {
	im := Image{Name: name, Depth: 1, Levels: 1, Mutable: true}
	what := fmt.Sprintf("texture %d", name)
	if renderbuffer {
		im.Target, what = gl.RENDERBUFFER, fmt.Sprintf("renderbuffer %d", name)
	}
	if !im.Exists() {
		return Image{}, fmt.Errorf("%s: %w: the name was deleted, was never bound, or belongs to another context", what, ErrNoObject)
	}
	if !renderbuffer {
		im.Target = TargetOf(name)
	}
	if maxWidth, _, _ := limits(im.Target); maxWidth == 0 {
		return Image{}, fmt.Errorf("%s: a %s is %w", what, TargetName(im.Target), ErrUnsupported)
	}
	q := new(Query)
	im.Width = q.base(&im, gl.TEXTURE_WIDTH, gl.RENDERBUFFER_WIDTH)
	im.Height = q.base(&im, gl.TEXTURE_HEIGHT, gl.RENDERBUFFER_HEIGHT)
	im.Samples = max(q.base(&im, gl.TEXTURE_SAMPLES, gl.RENDERBUFFER_SAMPLES), 1)
	im.reported = q.base(&im, gl.TEXTURE_INTERNAL_FORMAT, gl.RENDERBUFFER_INTERNAL_FORMAT)
	if !renderbuffer {
		q.describeTexture(&im)
	}
	if im.Width == 0 || im.Height == 0 || im.Depth == 0 {
		return Image{}, fmt.Errorf("%s: %w at level 0", what, ErrNoStorage)
	}
	if im.Format = LookUp(uint32(im.reported)); im.Format == nil {
		im.Format = sized(uint32(im.reported), max(
			q.base(&im, gl.TEXTURE_RED_SIZE, gl.RENDERBUFFER_RED_SIZE),
			q.base(&im, gl.TEXTURE_DEPTH_SIZE, gl.RENDERBUFFER_DEPTH_SIZE)))
	}
	if im.Format == nil {
		return Image{}, fmt.Errorf("%s: %s is %w", what, FormatName(uint32(im.reported)), ErrUnsupported)
	}
	if im.Target == gl.TEXTURE_CUBE_MAP && im.Mutable {
		if err := q.checkFaces(&im); err != nil {
			return Image{}, fmt.Errorf("%s: %w", what, err)
		}
	}
	if im.Bytes(0) > MaxLevelBytes {
		return Image{}, fmt.Errorf("%v: 2 GiB or more is %w", &im, ErrUnsupported)
	}
	return im, nil
}

func (q *Query) describeTexture(im *Image) {
	im.Depth = q.level(im.Name, 0, gl.TEXTURE_DEPTH)
	if im.Target == gl.TEXTURE_CUBE_MAP {
		im.Depth = faces
	}
	im.Mutable = q.texture(im.Name, gl.TEXTURE_IMMUTABLE_FORMAT) == gl.FALSE
	for q.hasLevel(im, im.Levels) {
		im.Levels++
	}
}

// hasLevel reports whether a level above 0 exists and continues the mip chain.
func (q *Query) hasLevel(im *Image, level int) bool {
	width, height, depth := im.Size(level)
	return level < im.MaxLevels() &&
		q.level(im.Name, level, gl.TEXTURE_WIDTH) == width &&
		q.level(im.Name, level, gl.TEXTURE_HEIGHT) == height &&
		(im.Target == gl.TEXTURE_CUBE_MAP || q.level(im.Name, level, gl.TEXTURE_DEPTH) == depth) &&
		q.level(im.Name, level, gl.TEXTURE_INTERNAL_FORMAT) == im.reported
}

// checkFaces rejects a cube map whose faces differ. Queries by name see only the first face.
func (q *Query) checkFaces(im *Image) error {
	state := glstate.Save()
	defer state.Restore()
	state.CubeMap(im.Name)
	for face := range uint32(faces) {
		for level := range im.Levels {
			width, _, _ := im.Size(level)
			for name, expected := range map[uint32]int{gl.TEXTURE_WIDTH: width, gl.TEXTURE_INTERNAL_FORMAT: im.reported} {
				if gl.GetTexLevelParameteriv(gl.TEXTURE_CUBE_MAP_POSITIVE_X+face, int32(level), name, &q.value); int(q.value) != expected {
					return fmt.Errorf("%w for face %d, level %d, that matches the first face", ErrNoStorage, face, level)
				}
			}
		}
	}
	return nil
}

// Unchanged reports whether the image still exists as Describe found it.
func (q *Query) Unchanged(im *Image) bool {
	switch {
	case !im.Exists(),
		q.base(im, gl.TEXTURE_WIDTH, gl.RENDERBUFFER_WIDTH) != im.Width,
		q.base(im, gl.TEXTURE_HEIGHT, gl.RENDERBUFFER_HEIGHT) != im.Height,
		q.base(im, gl.TEXTURE_INTERNAL_FORMAT, gl.RENDERBUFFER_INTERNAL_FORMAT) != im.reported:
		return false
	case im.Target == gl.RENDERBUFFER || im.Target == gl.TEXTURE_2D_MULTISAMPLE:
		return max(q.base(im, gl.TEXTURE_SAMPLES, gl.RENDERBUFFER_SAMPLES), 1) == im.Samples
	case (im.Target == gl.TEXTURE_3D || im.Target == gl.TEXTURE_2D_ARRAY) && q.level(im.Name, 0, gl.TEXTURE_DEPTH) != im.Depth:
		return false
	}
	return (im.Levels == 1 || q.hasLevel(im, im.Levels-1)) && (!im.Mutable || !q.hasLevel(im, im.Levels))
}
