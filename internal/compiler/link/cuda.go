package link

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// MaxPassBytes is CUDA's limit on the size of a kernel's parameters. Each resource of a pass uses up to ResourceBytes of it.
const (
	MaxPassBytes  = 4096
	ResourceBytes = 48
)

// OverlapCapability is the compute capability that CUDAOptions.Overlaps requires.
const OverlapCapability = 90

// packedCapability is the compute capability that packedFragments require.
const packedCapability = 86

// CUDAOptions selects the instructions of a CUDA kernel.
type CUDAOptions struct {
	// Capability is the device's compute capability, as 10·major + minor.
	Capability int
	// Overlaps allows programmatic dependent launch of this kernel and the next. It slows the shortest kernels by a seventh.
	Overlaps bool
}

// Linked is a pass as one CUDA kernel. It works on images of any size, and is immutable.
type Linked struct {
	Layout
	Name, PTX string
}

// LinkCUDA links pass into one kernel for the CUDA driver. It needs no device.
func LinkCUDA(pass Pass, options CUDAOptions) (*Linked, error) { //nolint:revive // link.CUDA would read as a value
	kernel, err := Inline(pass, cudaTarget{&pass, options.Capability})
	if err != nil {
		return nil, err
	}
	if options.Overlaps {
		allowOverlap(kernel)
	}
	entry := kernel.Entry
	offsets, size := entry.ParamLayout()
	if size > MaxPassBytes {
		return nil, invalidf("%s and its fused functions take %d bytes of arguments; the limit is %d", entry.Name, size, MaxPassBytes)
	}
	linked := &Linked{Name: entry.Name, PTX: kernel.Module.String(), Threads: kernel.Threads, Tile: kernel.Tile, ArgsBytes: size}
	for i, key := range kernel.Params {
		linked.Params = append(linked.Params, Param{key, offsets[i], entry.Params[i].Size()})
	}
	return linked, nil
}

// allowOverlap lets the next kernel start early. The wait before the final ret keeps the kernels completing in order.
func allowOverlap(kernel *Kernel) {
	if module := kernel.Module; module.Target < OverlapCapability {
		module.Target, module.Suffix = OverlapCapability, ""
	}
	control := func(modifier string) ptx.Statement {
		return &ptx.Instruction{Op: "griddepcontrol", Modifiers: []string{modifier}}
	}
	body := kernel.Entry.Body
	body.Statements = slices.Insert(body.Statements, len(body.Statements)-1, control("wait"))
	body.Statements = slices.Insert(body.Statements, 0, control("launch_dependents"))
}

// formatFragments has the loads and stores of format.cu by name, and dataFragments the stores of format_data.cu.
var (
	formatFragments = listFragments("format.ptx", []string{"8", "16", "16F", "32F"}, "fetch4_texture", "fetch4_RGBA8")
	dataFragments   = listFragments("format_data.ptx", []string{"16F", "32F", "8I", "16I", "32I", "32UI"})
)

// listFragments returns a file's stores for each element's formats, and its other named functions.
func listFragments(file string, elements []string, names ...string) map[string]*Function {
	for _, channels := range []string{"R", "RG", "RGBA"} {
		for _, element := range elements {
			names = append(names, "put_"+channels+element, "put4_"+channels+element)
		}
	}
	functions := map[string]*Function{}
	for _, name := range names {
		functions[name] = Builtin(file, name)
	}
	return functions
}

// packedFragments override formatFragments with stores that convert two values in one instruction.
var packedFragments = map[string]*Function{
	"put4_RGBA8":   Builtin("format_packed.ptx", "put4_RGBA8"),
	"put4_RGBA16F": Builtin("format_packed.ptx", "put4_RGBA16F"),
}

// cudaTarget lowers loads and stores to the fragments of format.cu.
type cudaTarget struct {
	pass       *Pass
	capability int
}

func (t cudaTarget) Lower(in *Inliner, out *ptx.Block, call Intrinsic, resource int) error {
	if call.Name == "wide_width" {
		in.LoadParam(out, call.Results[0], ParamKey{WideWidthParam, resource})
		return nil
	}
	d, err := t.selectFragment(call.Name, resource).load()
	if err != nil {
		return fmt.Errorf("glcuda_%s for format %v: %w", call.Name, t.pass.Resources[resource].Format, err)
	}
	fragment := &instance{definition: d}
	fragment.slots[0] = &slot{resource: resource}
	in.move(out, call.Results, in.inline(out, fragment, call.Args, len(call.Results)))
	return nil
}

// convertTexel implements texelConverter. A fetch from an integer texture leaves integers in its registers, whatever their type.
func (t cudaTarget) convertTexel(in *Inliner, out *ptx.Block, texel []ptx.Operand, resource int) []ptx.Operand {
	format, sourceType := t.pass.Resources[resource].Format, "s32"
	if !format.IsInteger() {
		return texel
	}
	if format.Element == cudart.Uint32 {
		sourceType = "u32"
	}
	converted := in.DeclareRegisters(out, "b32", len(texel))
	in.move(out, converted, texel)
	for _, register := range converted {
		appendTo(out, &ptx.Instruction{Op: "cvt", Modifiers: []string{"rn", "f32", sourceType}, Operands: []ptx.Operand{register, register}})
	}
	return converted
}

func (t cudaTarget) selectFragment(intrinsic string, index int) *Function {
	resource := t.pass.Resources[index]
	name := intrinsic + "_" + resource.Format.String()
	switch {
	case intrinsic == "fetch4" && (formatFragments[name] == nil || resource.SRGB || t.decodesSRGB(index)):
		return formatFragments["fetch4_texture"]
	case dataFragments[name] != nil && (resource.Unclamped || resource.Format.IsInteger()):
		return dataFragments[name]
	case packedFragments[name] != nil && t.capability >= packedCapability:
		return packedFragments[name]
	}
	return formatFragments[name]
}

// decodesSRGB reports whether the loads of a resource run the sRGB curve. Such a kernel is limited by its instructions,
// and the texture unit unpacks bytes without any.
func (t cudaTarget) decodesSRGB(resource int) bool {
	return slices.ContainsFunc(t.pass.Inputs, func(port Port) bool { return port.Resource == resource && port.callsBuiltin(0, "decode_srgb") })
}
