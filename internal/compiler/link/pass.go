package link

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/cudart"
)

// Pass is a kernel with per-pixel functions fused into its loads and stores.
type Pass struct {
	Kernel          *Function
	Inputs, Outputs []Port
	Resources       []Resource
}

// Port is one input or output of a kernel.
type Port struct {
	// Resource is an index in Pass.Resources.
	Resource int
	// Steps run in order, after each load or before each store.
	Steps []Step
}

// Step is one use of a per-pixel function.
type Step struct {
	Function *Function
	// Inputs are indices in Pass.Resources.
	Inputs []int
}

// Resource is an image or, with the zero Format, a buffer.
type Resource struct {
	Format cudart.Format
	// SRGB makes the texture unit decode an RGBA8 image. That is free, but its error is up to half a code value.
	SRGB bool
	// Unclamped makes a float output store NaN and infinities, which otherwise become finite.
	Unclamped bool
}

// CheckFormat returns an error if kernels cannot read and write format.
func CheckFormat(format cudart.Format) error {
	if slices.Contains([]int{1, 2, 4}, format.Channels) && format.Element.Bytes() != 0 {
		return nil
	}
	return invalidf("stages work on 1, 2 or 4 channels of a known Element, not on format %v", format)
}

// Layout describes the launch of a linked pass, on any target.
type Layout struct {
	// Threads is the size of a block, and Tile the size in pixels of the region that one block covers.
	Threads, Tile [2]int
	// Params are the fields of the argument block, which has ArgsBytes bytes.
	Params    []Param
	ArgsBytes int
}

// ParamKind identifies the source of a parameter's value.
type ParamKind uint8

// The kinds of parameter. Those from TextureParam on describe a resource.
const (
	ValueParam ParamKind = iota // a function's argument struct
	TimeParam
	SeedParam
	TextureParam
	SamplerParam
	SurfaceParam
	BufferParam
	WidthParam
	HeightParam
	WideWidthParam
)

// IsHandle reports whether the parameter is a 64-bit handle or address of a resource.
func (k ParamKind) IsHandle() bool { return k >= TextureParam && k <= BufferParam }

// ParamKey identifies a parameter.
type ParamKey struct {
	Kind ParamKind
	// Index is an index in Pass.Resources. For a ValueParam it numbers the pass's functions:
	// the kernel, then the steps of its inputs, then those of its outputs.
	Index int
}

// Param is one field of a linked kernel's argument block.
type Param struct {
	ParamKey
	Offset, Bytes int
}

// instance is a function with its arguments and slots bound.
type instance struct {
	*definition
	userName   string // empty for a built-in function
	valueIndex int    // the Index of its ValueParam
	slots      [slotCount]*slot
}

type slot struct {
	resource int
	steps    []*instance
}

// binder checks a pass's functions against its resources, and numbers them as ParamKey.Index does.
type binder struct {
	resources  []Resource
	valueCount int
}

func (b *binder) bind(f *Function, inputs, outputs []Port) (*instance, error) {
	if err := f.CheckSlots(b.listFormats(inputs), b.listFormats(outputs)); err != nil {
		return nil, err
	}
	d, _ := f.load() // CheckSlots has returned any error
	bound := &instance{definition: d, valueIndex: b.valueCount}
	if !f.IsBuiltin() {
		bound.userName = f.name
	}
	b.valueCount++
	for i, port := range slices.Concat(inputs, outputs) {
		if i >= len(inputs) {
			i += MaxInputs - len(inputs)
		}
		bound.slots[i] = &slot{resource: port.Resource}
		for _, step := range port.Steps {
			var ports []Port
			for _, resource := range step.Inputs {
				ports = append(ports, Port{Resource: resource})
			}
			fused, err := b.bind(step.Function, ports, nil)
			if err != nil {
				return nil, err
			}
			bound.slots[i].steps = append(bound.slots[i].steps, fused)
		}
	}
	return bound, nil
}

func (b *binder) listFormats(ports []Port) (formats []cudart.Format) {
	for _, port := range ports {
		formats = append(formats, b.resources[port.Resource].Format)
	}
	return formats
}

// invalidError is a validation error. It wraps cudart.ErrInvalid without repeating that text.
type invalidError string

func (e invalidError) Error() string { return string(e) }
func (invalidError) Unwrap() error   { return cudart.ErrInvalid }

func invalidf(format string, args ...any) error { return invalidError(fmt.Sprintf(format, args...)) }
