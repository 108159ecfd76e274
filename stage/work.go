package stage

import (
	"unsafe"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/kernels"
)

// Pass lists what a kernel or a callback reads and writes.
type Pass struct {
	// Reads are the inputs, in the order of their slots. A State buffer among them may also be written.
	Reads []Resource
	// Writes are the outputs: each from NewImage, or a History's next.
	Writes []Resource
	// Width and Height are the pixels that a kernel's tiles cover: by default, those of its first output.
	Width, Height int

	averages bool
}

// Map applies a per-pixel function to an image, and returns the result. The planner fuses it into a neighboring kernel.
func (g *Graph) Map[A any](f kernels.Typed[A], args A, image Resource, inputs ...Resource) Resource {
	return g.mapPixels(f.Function(), bytesOf(&args), image, inputs)
}

// Launch declares a kernel.
func (g *Graph) Launch[A any](f kernels.Typed[A], args A, pass Pass) {
	g.addNode(framegraph.Kernel, f.Function(), bytesOf(&args), &pass)
}

// filter declares a kernel from one image to a new one of its size.
func (g *Graph) filter[A any](f kernels.Typed[A], args A, image Resource) Resource {
	out := g.NewImage(image.Width, image.Height, cudart.Format{})
	g.Launch(f, args, Pass{Reads: []Resource{image}, Writes: []Resource{out}})
	return out
}

// average is filter for a kernel that takes means with positive weights. Those do not magnify the error
// of the texture unit's sRGB table, so the planner may use it.
func (g *Graph) average[A any](f kernels.Typed[A], args A, image Resource) Resource {
	out := g.NewImage(image.Width, image.Height, cudart.Format{})
	g.Launch(f, args, Pass{Reads: []Resource{image}, Writes: []Resource{out}, averages: true})
	return out
}

// recolor applies a per-pixel function to the current image.
func (g *Graph) recolor[A any](space Space, f kernels.Typed[A], args A, inputs ...Resource) {
	g.setColor(g.Map(f, args, g.Color(space), inputs...))
}

var noArgs kernels.NoArgs

func bytesOf[A any](args *A) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(args)), unsafe.Sizeof(*args))
}

func (g *Graph) mapPixels(f *kernels.Function, args []byte, image Resource, inputs []Resource) Resource {
	out := g.NewImage(image.Width, image.Height, cudart.Format{})
	var reads [kernels.MaxInputs + 1]Resource
	reads[0] = image
	g.addNode(framegraph.Pixel, f, args, &Pass{Reads: reads[:1+copy(reads[1:], inputs)], Writes: []Resource{out}})
	return out
}

// Store puts an image in separate memory of a given format, so that a callback can read it.
func (g *Graph) Store(image Resource, format cudart.Format) Resource {
	return g.store(image, format, framegraph.Transient)
}

func (g *Graph) store(image Resource, format cudart.Format, role framegraph.Role) Resource {
	out := g.addImage(image.Width, image.Height, format, role)
	g.addNode(framegraph.Copy, nil, nil, &Pass{Reads: []Resource{image}, Writes: []Resource{out}})
	return out
}

// Runner is Go code that queues its own CUDA work in a frame.
type Runner interface {
	// Run is called with its thread locked and the CUDA context current.
	Run(call *Call) error
}

// Call gives a [Runner] the memory of its Pass, in the same order. All of it is valid only until Run returns.
type Call struct {
	// Stream receives the work. Other streams must be joined to it before Run returns.
	Stream        cudart.Stream
	Reads, Writes []Memory
}

// Memory is the storage of a [Resource]: an image's array, or a buffer.
type Memory struct {
	Array  cudart.Array
	Buffer cudart.Buffer
}

// Call declares that runner runs at this point of every frame. The frame then runs on CUDA.
func (g *Graph) Call(runner Runner, pass Pass) {
	if runner == nil {
		g.Fail(invalidf("the runner of Call is nil"))
	}
	g.addNode(framegraph.Call, nil, nil, &pass).Operand = len(g.rec.Runners)
	g.rec.Runners = append(g.rec.Runners, runner)
}

// DeclareGLPass declares a pass from the current image to a new one that glStage, a *pipeline.GLStage, draws.
func DeclareGLPass(g *Graph, glStage Stage) {
	if !g.rec.HasGL {
		g.Fail(invalidf("a GL stage needs a pipeline: an engine has no GL"))
	}
	in := g.sharedColor()
	out := g.addImage(in.Width, in.Height, g.Format(in), framegraph.Shared)
	g.addNode(framegraph.GLPass, nil, nil, &Pass{Reads: []Resource{in}, Writes: []Resource{out}}).Operand = len(g.rec.GLStages)
	g.rec.GLStages = append(g.rec.GLStages, glStage)
	g.SetColor(out)
}

func (g *Graph) addNode(kind framegraph.Kind, f *kernels.Function, args []byte, pass *Pass) *framegraph.Value {
	n := framegraph.Node{Kind: kind, Stage: g.stage, Function: f.Linkable(), Averages: pass.averages}
	if len(pass.Reads) > len(n.Reads) || len(pass.Writes) > len(n.Writes) {
		g.Fail(invalidf("len(Pass.Reads) (%d) and len(Pass.Writes) (%d) must be at most %d and %d", len(pass.Reads), len(pass.Writes), len(n.Reads), len(n.Writes)))
		return &framegraph.Value{}
	}
	for i, r := range pass.Reads {
		g.resource(r)
		n.Reads[i] = r.id
	}
	for i, r := range pass.Writes {
		g.resource(r)
		n.Writes[i] = r.id
	}
	g.inheritSpace(&n)
	if kind == framegraph.Pixel || kind == framegraph.Kernel {
		if err := n.Function.CheckArgs(len(args)); err != nil {
			g.Fail(err)
		}
	}
	value := framegraph.Value{ArgsStart: len(g.rec.Args), ArgsEnd: len(g.rec.Args) + len(args), Width: pass.Width, Height: pass.Height}
	if value.Width == 0 && len(pass.Writes) > 0 {
		value.Width, value.Height = pass.Writes[0].Width, pass.Writes[0].Height
	}
	if kind == framegraph.Kernel && min(value.Width, value.Height) < 1 {
		g.Fail(invalidf("a kernel needs an output, or a positive Pass.Width and Pass.Height (%d×%d)", pass.Width, pass.Height))
	}
	g.rec.Args, g.rec.Nodes, g.rec.Values = append(g.rec.Args, args...), append(g.rec.Nodes, n), append(g.rec.Values, value)
	return &g.rec.Values[len(g.rec.Values)-1]
}
