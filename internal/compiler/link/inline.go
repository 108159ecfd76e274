package link

import (
	"fmt"
	"slices"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// Target lowers the intrinsics whose code depends on the backend: wide_width, fetch4, put and put4.
type Target interface {
	// Lower appends the code for call to out. resource is the index in Pass.Resources that call accesses.
	// call.Args lacks the slot, and the counts of arguments and results are valid.
	Lower(in *Inliner, out *ptx.Block, call Intrinsic, resource int) error
}

// texelConverter is a Target whose fetches do not give floats for every format.
type texelConverter interface {
	// convertTexel appends the conversion of a fetched texel to out, and returns its four floats.
	convertTexel(in *Inliner, out *ptx.Block, texel []ptx.Operand, resource int) []ptx.Operand
}

// Kernel is a pass as one PTX entry with no intrinsic.
type Kernel struct {
	Module *ptx.Module
	// Entry is the last function of Module. Entry.Params[i] has the key Params[i].
	Entry         *ptx.Function
	Params        []ParamKey
	Threads, Tile [2]int
}

// Inliner builds a Kernel.
type Inliner struct {
	kernel     Kernel
	target     Target
	prototypes []*ptx.Function
	imports    map[symbol]string
	copyCount  int
	err        error
}

// Inline inlines the per-pixel functions of pass into its kernel, and lowers the remaining intrinsics with target.
// An instruction from a user's function has a Comment that gives its original line.
func Inline(pass Pass, target Target) (*Kernel, error) {
	b := binder{resources: pass.Resources}
	inputs, outputs := specializeSRGB(pass)
	root, err := b.bind(pass.Kernel, inputs, outputs)
	if err != nil {
		return nil, err
	}
	entry := &ptx.Function{Linkage: "visible", Entry: true, Name: pass.Kernel.name, Directives: root.entry.Directives, Body: &ptx.Block{}}
	in := &Inliner{
		kernel:  Kernel{Module: &ptx.Module{}, Entry: entry, Threads: root.threads, Tile: root.tile},
		target:  target,
		imports: map[symbol]string{},
	}
	in.inline(entry.Body, root, nil, 0)
	appendTo(entry.Body, &ptx.Instruction{Op: "ret"})
	if in.err != nil {
		return nil, in.err
	}
	module := in.kernel.Module
	module.Functions = slices.Concat(in.prototypes, module.Functions, []*ptx.Function{entry})
	return &in.kernel, nil
}

// setError records err if it is the first.
func (in *Inliner) setError(err error) {
	if in.err == nil {
		in.err = err
	}
}

// inline appends a copy of f's body to out, with its intrinsics replaced, and returns the registers of its results.
// Values pass in registers, and the arguments are the linked kernel's parameters, so no call or copy remains.
func (in *Inliner) inline(out *ptx.Block, f *instance, args []ptx.Operand, resultCount int) []ptx.Operand {
	module, source := in.kernel.Module, f.module
	module.Version = max(module.Version, source.Version)
	if source.Target > module.Target || source.Target == module.Target && source.Suffix != "" {
		module.Target, module.Suffix = source.Target, source.Suffix
	}
	r := in.newRenamer(source, f.userName)
	r.instance = f
	results := in.DeclareRegisters(out, "b32", resultCount)

	end := ptx.Operand{Name: r.prefix + "end_of_function"}
	body := r.copyBlock(f.entry.Body, func(b *ptx.Block, instruction *ptx.Instruction) {
		call, isIntrinsic := parseIntrinsic(instruction)
		switch {
		case instruction.Op == "ret":
			appendTo(b, &ptx.Instruction{Guard: instruction.Guard, Negated: instruction.Negated, Op: "bra", Operands: []ptx.Operand{end}})
		case !isIntrinsic:
			appendTo(b, instruction)
		case call.Name == "enter":
			in.move(b, call.Results, args)
		case call.Name == "leave":
			in.move(b, results, call.Args)
		case call.Name != "shape":
			in.replaceIntrinsic(b, f, call)
		}
	})
	// A final return needs no branch.
	if last := len(body.Statements) - 1; last >= 0 {
		if jump, ok := body.Statements[last].(*ptx.Instruction); ok && jump.Op == "bra" && len(jump.Operands) == 1 && jump.Operands[0].Name == end.Name {
			body.Statements = body.Statements[:last]
		}
	}
	appendTo(out, body, &ptx.Label{Name: end.Name})
	return results
}

const recompileAdvice = "compile the source again with this version's glcuda.cuh"

// replaceIntrinsic appends the code for an intrinsic that reads the frame or accesses one of f's slots.
func (in *Inliner) replaceIntrinsic(out *ptx.Block, f *instance, call Intrinsic) {
	if call.Name == "frame" && len(call.Results) == 2 {
		in.LoadParam(out, call.Results[0], ParamKey{Kind: TimeParam})
		in.LoadParam(out, call.Results[1], ParamKey{Kind: SeedParam})
		return
	}
	if call.Name == "sampler" && len(call.Args) == 2 { // the second argument is only for Signature.SampledUnchecked
		call.Args = call.Args[:1]
	}
	if arity, known := intrinsicArity[call.Name]; !known || len(call.Args) != arity.args || len(call.Results) != arity.results {
		in.setError(invalidf("unknown intrinsic glcuda_%s with %d arguments and %d results: %s", call.Name, len(call.Args), len(call.Results), recompileAdvice))
		return
	}
	s, isInput := f.slots[call.slotIndex()], call.slotIndex() < MaxInputs
	call.Args = call.Args[1:]
	switch kind, isHandle := handleKinds[call.Name]; {
	case isHandle:
		in.LoadParam(out, call.Results[0], ParamKey{kind, s.resource})
	case call.Name == "size":
		in.LoadParam(out, call.Results[0], ParamKey{WidthParam, s.resource})
		in.LoadParam(out, call.Results[1], ParamKey{HeightParam, s.resource})
	case call.Name == "fused":
		color, position := call.Args[:4], call.Args[4:]
		if converter, ok := in.target.(texelConverter); ok && isInput {
			color = converter.convertTexel(in, out, color, s.resource)
		}
		for _, step := range s.steps {
			color = in.inline(out, step, slices.Concat(color, position), 4)
		}
		in.move(out, call.Results, color)
	default:
		in.setError(in.target.Lower(in, out, call, s.resource))
	}
}

// DeclareRegisters appends a declaration of count new registers of a PTX type to out, and returns them.
func (in *Inliner) DeclareRegisters(out *ptx.Block, typeName string, count int) []ptx.Operand {
	if count == 0 {
		return nil
	}
	name := "%" + in.newPrefix() + "value"
	appendTo(out, &ptx.Variable{Space: "reg", Type: typeName, Name: name, Count: count})
	registers := make([]ptx.Operand, count)
	for i := range registers {
		registers[i].Name = fmt.Sprint(name, i)
	}
	return registers
}

// LoadParam appends a load of a parameter of the linked kernel to out. key.Kind is not ValueParam.
func (in *Inliner) LoadParam(out *ptx.Block, destination ptx.Operand, key ParamKey) {
	declaration := ptx.Variable{Space: "param", Type: "b32"}
	if key.Kind.IsHandle() {
		declaration.Type = "b64"
	}
	address := ptx.Operand{Kind: ptx.Address, Name: in.declareParam(key, declaration)}
	appendTo(out, &ptx.Instruction{Op: "ld", Modifiers: []string{"param", declaration.Type}, Operands: []ptx.Operand{destination, address}})
}

// declareParam returns the name of a parameter of the linked kernel, and declares it on first use.
func (in *Inliner) declareParam(key ParamKey, declaration ptx.Variable) string {
	k := &in.kernel
	i := slices.Index(k.Params, key)
	if i < 0 {
		i = len(k.Params)
		declaration.Name = fmt.Sprintf("argument_%d", i)
		k.Params, k.Entry.Params = append(k.Params, key), append(k.Entry.Params, &declaration)
	}
	return k.Entry.Params[i].Name
}

func (in *Inliner) move(out *ptx.Block, destinations, sources []ptx.Operand) {
	if len(destinations) != len(sources) {
		in.setError(invalidf("an intrinsic passes %d values where %d are expected: %s", len(sources), len(destinations), recompileAdvice))
		return
	}
	for i := range destinations {
		appendTo(out, &ptx.Instruction{Op: "mov", Modifiers: []string{"b32"}, Operands: []ptx.Operand{destinations[i], sources[i]}})
	}
}

func appendTo(b *ptx.Block, statements ...ptx.Statement) {
	b.Statements = append(b.Statements, statements...)
}
