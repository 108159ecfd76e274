package stage

import (
	"fmt"
	"image"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/link"
	"github.com/glcuda/glcuda/internal/framegraph"
)

// Graph collects what the stages of one frame declare. It is valid only during Declare.
// After a failure its methods have no effect on the frame, but are safe to call.
type Graph struct {
	rec         *Recorder
	frame       uint32 // counts recordings, to detect a Resource of an earlier one
	camera      Camera
	stage       int
	sourceStage int // the index of the last source stage, or -1
	owner       framegraph.Owner
	inputSize   framegraph.TableKey // the size of the stage's input, whose change invalidates its history
	colorInput  framegraph.Shape    // of Frame.Color
	err         error

	cursor
	dither   pendingDither
	geometry geometryState

	scope      scope
	childCount int
	loaded     bool // the stage of the chain that is running has loaded a named image, or gone back to the source of the last geometric pass
	storage    storage
}

// cursor is what a Graph holds about its current image.
type cursor struct {
	color   colorState
	size    [2]int
	working cudart.Format
	ended   bool // a sink consumed the current image
}

// storage is the memory that a Graph reuses from frame to frame.
type storage struct {
	names    []namedImage
	states   []colorState
	spaces   []spaceIndex // for each resource
	children []childKey   // of the stages that are running
	tables   []tableCell
	// checkedImage is the last static image whose pixels were all readable.
	checkedImage image.Image
	resize       Resize // a child stage of Blend
}

// reuse returns the storage for the next frame.
func (s *storage) reuse() storage {
	clear(s.names)
	return storage{names: s.names[:0], states: s.states[:0], spaces: s.spaces[:0], children: s.children[:0], tables: s.tables, checkedImage: s.checkedImage}
}

// Resource is an image or a buffer in one frame's Graph.
type Resource struct {
	// Width and Height are 0 for a buffer.
	Width, Height int
	id            framegraph.ID
	frame         uint32
}

// needPrecision makes the intermediate images 32-bit if half floats would lose bits of this format.
func (g *Graph) needPrecision(format cudart.Format) {
	if format.Element == cudart.Uint16 || format.Element == cudart.Float32 {
		g.working = cudart.RGBA32F
	}
}

// caps describes the backend that the frame is declared for.
func (g *Graph) caps() *framegraph.Caps {
	g.rec.ReadCaps = true
	return &g.rec.Caps
}

// hasHalfMath reports whether half floats are precise enough for the chain, and the backend can compare pairs of them.
func (g *Graph) hasHalfMath() bool { return g.working == cudart.RGBA16F && g.caps().HalfArithmetic }

// hasTensorCores is hasHalfMath for multiplying matrices of half floats.
func (g *Graph) hasTensorCores() bool { return g.working == cudart.RGBA16F && g.caps().TensorCores }

// Fail stops the frame before any work is queued. Only the first error is reported.
func (g *Graph) Fail(err error) {
	if g.err == nil {
		g.err = err
	}
}

// Time is the frame's time in seconds.
func (g *Graph) Time() float64 { return g.rec.Time }

// Elapsed is the time since the previous frame in seconds, which is 0 while the time stands still.
// It is 1/60 in a first frame, after the time went backwards, and if the host never sets a time.
func (g *Graph) Elapsed() float64 { return g.rec.Elapsed }

// Seed is the frame's seed.
func (g *Graph) Seed() uint32 { return g.rec.Seed }

// Index is the frame's index in its batch.
func (g *Graph) Index() int { return g.rec.Index }

// Camera is the frame's camera.
func (g *Graph) Camera() Camera { return g.camera }

// Size is that of the current image, or before a source stage the size that the frame requests.
func (g *Graph) Size() (width, height int) { return g.size[0], g.size[1] }

// Format is an image's format in memory.
func (g *Graph) Format(image Resource) cudart.Format { return g.resource(image).Format }

func (g *Graph) resource(r Resource) *framegraph.Resource {
	if r.id == 0 || r.frame != g.frame || int(r.id) >= len(g.rec.Resources) {
		g.Fail(invalidf("a Resource is not from this frame's Graph"))
		return &g.rec.Resources[0]
	}
	return &g.rec.Resources[r.id]
}

// HasInput reports whether an earlier stage or the frame has an image of this name.
func (g *Graph) HasInput(name string) bool {
	if g.findName(name) != nil {
		return true
	}
	shape, err := g.rec.Inputs.Shape(name)
	if err != nil {
		g.Fail(fmt.Errorf("input %q: %w", name, err))
	}
	return shape != framegraph.Shape{}
}

// Input is an image by name. One that an earlier stage named is converted to the space of this stage's last call to
// [Graph.Color], or else to Linear. One of the frame's extra images, such as "depth", is data, and is never converted.
func (g *Graph) Input(name string) Resource {
	if image := g.findName(name); image != nil {
		return g.readName(image)
	}
	shape, err := g.rec.Inputs.Shape(name)
	switch {
	case err != nil:
		g.Fail(fmt.Errorf("input %q: %w", name, err))
	case shape == framegraph.Shape{}:
		g.Fail(invalidf("the frame has no %q input%s", name, g.describeNames()))
	default:
		if err := link.CheckFormat(shape.Format); err != nil {
			g.Fail(fmt.Errorf("input %q is %v: %w", name, shape.Format, err))
		}
	}
	return g.cropInput(g.findOrAdd(framegraph.Resource{Format: shape.Format, Role: framegraph.Input, Name: name}, framegraph.Extent{Width: shape.Width, Height: shape.Height}))
}

// NewImage is an image for one kernel or callback to write. The zero format is the chain's working format:
// RGBA16F, or RGBA32F if its input or output is 16-bit normalized or 32-bit.
func (g *Graph) NewImage(width, height int, format cudart.Format) Resource {
	return g.addImage(width, height, format, framegraph.Transient)
}

func (g *Graph) addImage(width, height int, format cudart.Format, role framegraph.Role) Resource {
	return g.add(framegraph.Resource{Format: g.checkImage(width, height, format), Role: role, Unclamped: g.IsData()}, framegraph.Extent{Width: width, Height: height})
}

// checkImage validates a new image, and returns its format.
func (g *Graph) checkImage(width, height int, format cudart.Format) cudart.Format {
	if format == (cudart.Format{}) {
		format = g.working
	}
	if min(width, height) < 1 || max(width, height) > MaxSize {
		g.Fail(invalidf("an image's width and height (%d×%d) must be from 1 to %d", width, height, MaxSize))
	}
	if err := link.CheckFormat(format); err != nil {
		g.Fail(fmt.Errorf("an image's format is %v: %w", format, err))
	}
	return format
}

func (g *Graph) add(r framegraph.Resource, extent framegraph.Extent) Resource {
	g.rec.Resources, g.rec.Extents = append(g.rec.Resources, r), append(g.rec.Extents, extent)
	return Resource{extent.Width, extent.Height, framegraph.ID(len(g.rec.Resources) - 1), g.frame}
}

// find returns 0 if the frame has no such resource.
func (g *Graph) find(r framegraph.Resource) framegraph.ID {
	for i := range g.rec.Resources {
		known := &g.rec.Resources[i]
		if r.Unclamped = known.Unclamped; known.Role == r.Role && *known == r {
			return framegraph.ID(i)
		}
	}
	return 0
}

func (g *Graph) findOrAdd(r framegraph.Resource, extent framegraph.Extent) Resource {
	// Resources of one name that differ in their extents are separate.
	for id := g.find(r); id != 0; id = g.find(r) {
		if g.rec.Extents[id] == extent {
			return Resource{extent.Width, extent.Height, id, g.frame}
		}
		r.Owner.Ordinal++
	}
	return g.add(r, extent)
}
