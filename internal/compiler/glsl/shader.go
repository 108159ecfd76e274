package glsl

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ir"
	"github.com/glcuda/glcuda/internal/compiler/link"
)

// Limits that every GL 4.5 driver meets, or that keep its compile time reasonable.
const (
	maxUniformBytes = 16384 // the minimum of GL_MAX_UNIFORM_BLOCK_SIZE
	maxTableBytes   = 65536 // of one constant table, as for CUDA's constant memory
	maxLocalBytes   = 16384 // of one local array
)

// assembler writes the declarations of a shader.
type assembler struct {
	*translator
	strings.Builder
	bindings []Binding
	// The numbers of binding points in use. A storage buffer's binding point can have several blocks.
	textureCount, imageCount, bufferCount, bufferBlockCount int
}

func (t *translator) assembleShader(body *block) *Shader {
	a := assembler{translator: t}
	a.WriteString("#version 450\n")
	if t.usesSubgroups {
		a.WriteString("#extension GL_KHR_shader_subgroup_basic : require\n#extension GL_KHR_shader_subgroup_shuffle : require\n")
	}
	if t.usesHalfArithmetic {
		a.printLine("#extension %s : require", t.features.HalfArithmetic)
	}
	a.printLine("layout(local_size_x = %d, local_size_y = %d) in;", t.linked.Threads[0], t.linked.Threads[1])
	argsBytes := roundUp(max(t.paramBytes, 1), vectorBytes)
	a.printLine("layout(std140, binding = 0) uniform Arguments { uvec4 arguments[%d]; };", argsBytes/vectorBytes)
	for _, r := range t.regions {
		if r.isLive() {
			a.declareRegion(r)
		}
	}
	if t.reportsStatus {
		a.printLine("layout(std430, binding = %d) writeonly buffer Status { uint status; };", a.bind(&region{}, Status, &a.bufferCount))
		a.bufferBlockCount++
	}
	sharedBytes := t.countSharedBytes()
	if words := t.exchangeRows * t.exchangeStride(); words > 0 {
		a.printLine("shared uint exchange[%d];", words)
		sharedBytes += words * wordBytes
	}
	if t.tallies.live {
		a.printLine("shared uint tallies[%d];", t.countWarps())
		sharedBytes += t.countWarps() * wordBytes
	}
	t.checkLimit("bytes of shared memory", sharedBytes, t.features.SharedBytes)
	t.checkLimit("bytes of arguments", argsBytes, maxUniformBytes)
	t.checkLimit("texture units", a.textureCount, t.features.MaxTextures)
	t.checkLimit("image units", a.imageCount, t.features.MaxImages)
	t.checkLimit("storage blocks", a.bufferBlockCount, t.features.MaxStorageBuffers)

	var main strings.Builder
	assignScopes(body)
	body.print(&main)
	a.printLine("\n%svoid main() %s", selectLibraryFunctions(main.String()), main.String())
	return &Shader{
		Threads: t.linked.Threads, Tile: t.linked.Tile, Params: t.params, ArgsBytes: argsBytes,
		Name: t.kernel.Name, Source: a.String(), Bindings: a.bindings,
	}
}

func (t *translator) checkLimit(unit string, count, limit int) {
	if count > limit {
		t.rejectKernel("the shader needs %d %s; the limit is %d", count, unit, limit)
	}
}

func (a *assembler) printLine(format string, args ...any) { fmt.Fprintf(a, format+"\n", args...) }

// bind assigns the next of the binding points that count counts to r.
func (a *assembler) bind(r *region, kind BindingKind, count *int) int {
	a.bindings = append(a.bindings, Binding{Kind: kind, Resource: r.key.Index, Unit: *count})
	*count++
	return *count - 1
}

func (a *assembler) declareRegion(r *region) {
	if r.variable != nil {
		a.declareArray(r)
		return
	}
	switch format := a.resources[r.key.Index].Format; r.key.Kind {
	case link.TextureParam:
		a.printLine("layout(binding = %d) uniform %ssampler2D %s;", a.bind(r, Texture, &a.textureCount), getTypePrefix(format), r.name)
	case link.SamplerParam:
		a.printLine("layout(binding = %d) uniform sampler2D %s;", a.bind(r, Sampler, &a.textureCount), r.name)
	case link.SurfaceParam:
		qualifier := strings.ToLower(format.String())
		a.printLine("layout(binding = %d, %s) restrict writeonly uniform %simage2D %s;", a.bind(r, Image, &a.imageCount), qualifier, getTypePrefix(format), r.name)
	default:
		a.declareBuffer(r)
	}
}

func (a *assembler) declareBuffer(r *region) {
	qualifier := "restrict"
	switch {
	case r.volatile:
		qualifier = "volatile coherent"
	case !r.written:
		qualifier = "readonly"
	case a.synchronizes:
		qualifier = "restrict coherent"
	}
	unit := a.bind(r, Buffer, &a.bufferCount)
	for _, elementBytes := range slices.Sorted(maps.Keys(r.views)) {
		if view := r.views[elementBytes]; view.live {
			a.printLine("layout(std430, binding = %d) %s buffer Block%d { %s %s[]; };", unit, qualifier, a.bufferBlockCount, wordsType(elementBytes), view.name)
			a.bufferBlockCount++
		}
	}
}

func (a *assembler) declareArray(r *region) {
	v, elementType := r.variable, wordsType(r.elementBytes)
	size := roundUp(max(v.Size, 1), r.elementBytes)
	declaration := fmt.Sprintf("%s %s[%d]", elementType, r.name, size/r.elementBytes)
	switch r.space {
	case ir.Shared:
		a.printLine("shared %s;", declaration)
	case ir.Local:
		a.checkLimit("bytes for local array "+v.Name, v.Size, maxLocalBytes)
		a.printLine("%s;", declaration)
	default:
		a.checkLimit("bytes for table "+v.Name, v.Size, maxTableBytes)
		data := make([]byte, size)
		copy(data, v.Data)
		var elements []string
		for element := range slices.Chunk(data, r.elementBytes) {
			var words []value
			for word := range slices.Chunk(element, wordBytes) {
				words = append(words, uintLiteral(binary.LittleEndian.Uint32(word)))
			}
			if len(words) > 1 {
				words[0] = call(elementType, string(elementType), words...)
			}
			elements = append(elements, words[0].text)
		}
		a.printLine("const %s = {%s};", declaration, strings.Join(elements, ", "))
	}
}
