package link

import (
	"fmt"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// renamer copies one function's code with unique names.
type renamer struct {
	inliner  *Inliner
	module   *ptx.Module
	userName string // the user's function that the code belongs to; empty for built-in code
	prefix   string
	scopes   []scope // the function's local names, which get the prefix
	// instance is set for an inlined function, whose parameter becomes one of the linked kernel's.
	instance *instance
}

// scope has the names that one block declares. The value is true for a register range, such as %r<9>.
type scope map[string]bool

func (in *Inliner) newRenamer(module *ptx.Module, userName string) *renamer {
	return &renamer{inliner: in, module: module, userName: userName, prefix: in.newPrefix()}
}

func (in *Inliner) newPrefix() string {
	in.copyCount++
	return fmt.Sprintf("f%d_", in.copyCount)
}

func collectNames(statements []ptx.Statement) scope {
	names := scope{}
	for _, s := range statements {
		switch s := s.(type) {
		case *ptx.Variable:
			names[s.Name] = s.Count > 0
		case *ptx.Targets:
			names[s.Name] = false
		case *ptx.Label:
			names[s.Name] = false
		}
	}
	return names
}

func addPrefix(prefix, name string) string {
	if register, ok := strings.CutPrefix(name, "%"); ok {
		return "%" + prefix + register
	}
	return prefix + name
}

func (r *renamer) rename(name string) string {
	base, _, _ := strings.Cut(name, ".")
	for _, names := range r.scopes {
		if _, declared := names[base]; declared || names[strings.TrimRight(base, "0123456789")] {
			return addPrefix(r.prefix, name)
		}
	}
	if f := r.instance; f != nil && f.argsBytes > 0 && name == f.entry.Params[0].Name {
		return r.inliner.declareParam(ParamKey{ValueParam, f.valueIndex}, *f.entry.Params[0])
	}
	return r.inliner.importSymbol(r.module, name, r.userName)
}

func (r *renamer) copyOperands(operands []ptx.Operand) []ptx.Operand {
	copied := slices.Clone(operands)
	for i := range copied {
		if copied[i].Name != "" {
			copied[i].Name = r.rename(copied[i].Name)
		}
		copied[i].Elems = r.copyOperands(copied[i].Elems)
	}
	return copied
}

func (r *renamer) copyVariable(v *ptx.Variable) *ptx.Variable {
	copied := *v
	copied.Name, copied.Init = r.rename(v.Name), r.copyOperands(v.Init)
	return &copied
}

func (r *renamer) copyVariables(variables []*ptx.Variable) (copied []*ptx.Variable) {
	for _, v := range variables {
		copied = append(copied, r.copyVariable(v))
	}
	return copied
}

// copyBlock copies b. It passes each renamed instruction to rewrite, which appends the instruction or its replacement.
func (r *renamer) copyBlock(b *ptx.Block, rewrite func(*ptx.Block, *ptx.Instruction)) *ptx.Block {
	r.scopes = append(r.scopes, collectNames(b.Statements))
	defer func() { r.scopes = r.scopes[:len(r.scopes)-1] }()
	copied := &ptx.Block{}
	for _, s := range b.Statements {
		switch s := s.(type) {
		case *ptx.Instruction:
			instruction := *s
			instruction.Operands = r.copyOperands(s.Operands)
			if s.Guard != "" {
				instruction.Guard = r.rename(s.Guard)
			}
			if r.userName != "" {
				instruction.Comment = fmt.Sprintf("line %d of the PTX of %s", s.Line, r.userName)
			}
			rewrite(copied, &instruction)
		case *ptx.Block:
			appendTo(copied, r.copyBlock(s, rewrite))
		case *ptx.Variable:
			appendTo(copied, r.copyVariable(s))
		case *ptx.Label:
			appendTo(copied, &ptx.Label{Name: r.rename(s.Name)})
		case *ptx.Targets:
			targets := ptx.Targets{Name: r.rename(s.Name), Kind: s.Kind, Prototype: s.Prototype}
			for _, name := range s.Names {
				targets.Names = append(targets.Names, r.rename(name))
			}
			appendTo(copied, &targets)
		default:
			appendTo(copied, s)
		}
	}
	return copied
}

type symbol struct {
	module *ptx.Module
	name   string
}

// importSymbol copies a module's variable or device function into the linked module, once, and returns its new name.
// Any other name, such as a special register's, is returned unchanged.
func (in *Inliner) importSymbol(module *ptx.Module, name, userName string) string {
	if imported, ok := in.imports[symbol{module, name}]; ok {
		return imported
	}
	imported := fmt.Sprintf("g%d_%s", len(in.imports), name)
	if i := slices.IndexFunc(module.Variables, func(v *ptx.Variable) bool { return v.Name == name }); i >= 0 {
		in.imports[symbol{module, name}] = imported
		variable := in.newRenamer(module, userName).copyVariable(module.Variables[i])
		if variable.Linkage == "extern" && variable.Space == "shared" {
			in.setError(invalidf("array %s is in dynamic shared memory, which stages do not support: declare its size", name))
		}
		in.kernel.Module.Variables = append(in.kernel.Module.Variables, variable)
		return imported
	}
	var callee *ptx.Function
	for _, f := range module.Functions {
		if f.Name == name && !f.Entry && (callee == nil || f.Body != nil) {
			callee = f
		}
	}
	if callee == nil || callee.Body == nil {
		// The driver defines functions that are only declared, such as vprintf.
		if callee != nil && !slices.ContainsFunc(in.prototypes, func(f *ptx.Function) bool { return f.Name == name }) {
			in.prototypes = append(in.prototypes, callee)
		}
		in.imports[symbol{module, name}] = name
		return name
	}
	in.imports[symbol{module, name}] = imported
	r := in.newRenamer(module, userName)
	r.scopes = []scope{{}}
	for _, v := range slices.Concat(callee.Results, callee.Params) {
		r.scopes[0][v.Name] = false
	}
	prototype := ptx.Function{Name: imported, Results: r.copyVariables(callee.Results), Params: r.copyVariables(callee.Params)}
	copied := prototype
	copied.Body = r.copyBlock(callee.Body, func(b *ptx.Block, instruction *ptx.Instruction) {
		if _, ok := parseIntrinsic(instruction); ok {
			in.setError(invalidf("function %s uses glcuda.cuh but was not inlined: declare it GLCUDA_INLINE or, for a lambda, compile without -G", name))
		}
		appendTo(b, instruction)
	})
	in.prototypes = append(in.prototypes, &prototype)
	in.kernel.Module.Functions = append(in.kernel.Module.Functions, &copied)
	return imported
}
