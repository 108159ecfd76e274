package ptx

import (
	"fmt"
	"strconv"
	"strings"
)

// String prints the module as PTX: its variables, then its functions, each in order.
// Functions that a variable's initializer names are declared before it.
func (m *Module) String() string {
	var w printer
	fmt.Fprintf(&w, ".version %d.%d\n.target sm_%d%s\n.address_size 64\n\n", m.Version/10, m.Version%10, m.Target, m.Suffix)
	forward, rest := m.splitForwardDeclarations()
	writeJoined(&w, forward, "", w.writeFunction)
	writeJoined(&w, m.Variables, "", func(v *Variable) { w.writeStatement(v) })
	writeJoined(&w, rest, "", w.writeFunction)
	return w.String()
}

func (m *Module) splitForwardDeclarations() (forward, rest []*Function) {
	referenced := map[string]bool{}
	for _, v := range m.Variables {
		for _, o := range v.Init {
			referenced[o.Name] = true
		}
	}
	declared := map[string]bool{}
	for _, f := range m.Functions {
		if referenced[f.Name] && !declared[f.Name] {
			declared[f.Name] = true
			prototype := *f
			prototype.Body = nil
			if forward = append(forward, &prototype); f.Body == nil {
				continue
			}
		}
		rest = append(rest, f)
	}
	return forward, rest
}

// String prints the instruction without its semicolon.
func (in *Instruction) String() string {
	var w printer
	w.writeInstruction(in)
	return w.String()
}

// String prints the operand as PTX.
func (o Operand) String() string {
	var w printer
	w.writeOperand(o)
	return w.String()
}

type printer struct{ strings.Builder }

func (w *printer) writeAll(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

func writeJoined[T any](w *printer, items []T, separator string, item func(T)) {
	for i := range items {
		if i > 0 {
			w.writeAll(separator)
		}
		item(items[i])
	}
}

func (w *printer) writeLinkage(linkage string) {
	if linkage != "" {
		w.writeAll(".", linkage, " ")
	}
}

func (w *printer) writeFunction(f *Function) {
	w.writeLinkage(f.Linkage)
	if f.Entry {
		w.writeAll(".entry ")
	} else {
		w.writeAll(".func ")
	}
	if w.writeSignature(f); f.Body == nil {
		w.writeAll(";\n")
		return
	}
	w.writeAll("\n")
	w.writeStatement(f.Body)
}

func (w *printer) writeSignature(f *Function) {
	if len(f.Results) > 0 {
		w.writeAll("(")
		writeJoined(w, f.Results, ", ", w.writeVariable)
		w.writeAll(") ")
	}
	w.writeAll(f.Name, "(")
	writeJoined(w, f.Params, ", ", w.writeVariable)
	w.writeAll(")")
	for _, d := range f.Directives {
		w.writeAll(" .", d.Name, " ")
		writeJoined(w, d.Values, ", ", func(n int) { w.writeAll(strconv.Itoa(n)) })
	}
}

func (w *printer) writeVariable(v *Variable) {
	w.writeLinkage(v.Linkage)
	w.writeAll(".", v.Space)
	if v.Align > 0 {
		w.writeAll(" .align ", strconv.Itoa(v.Align))
	}
	if v.Vector > 0 {
		w.writeAll(" .v", strconv.Itoa(v.Vector))
	}
	w.writeAll(" .", v.Type, " ", v.Name)
	if v.Count > 0 {
		w.writeAll("<", strconv.Itoa(v.Count), ">")
	}
	for _, n := range v.Dims {
		if w.writeAll("["); n > 0 {
			w.writeAll(strconv.Itoa(n))
		}
		w.writeAll("]")
	}
	switch {
	case len(v.Init) == 1 && len(v.Dims) == 0:
		w.writeOperands(" = ", v.Init, "")
	case len(v.Init) > 0:
		w.writeOperands(" = {", v.Init, "}")
	}
}

func (w *printer) writeStatement(s Statement) {
	switch s := s.(type) {
	case *Block:
		w.writeAll("{\n")
		writeJoined(w, s.Statements, "", w.writeStatement)
		w.writeAll("}\n")
		return
	case *Label:
		w.writeAll(s.Name, ":\n")
		return
	case *Variable:
		w.writeVariable(s)
	case *Pragma:
		w.writeAll(`.pragma "`, s.Text, `"`)
	case *Targets:
		if w.writeAll(s.Name, ": .", s.Kind, " ", strings.Join(s.Names, ", ")); s.Prototype != nil {
			w.writeSignature(s.Prototype)
		}
	case *Instruction:
		w.writeAll("\t")
		if w.writeInstruction(s); s.Comment != "" {
			w.writeAll("; // ", s.Comment, "\n")
			return
		}
	}
	w.writeAll(";\n")
}

func (w *printer) writeInstruction(in *Instruction) {
	if in.Guard != "" {
		w.writeAll("@")
		w.writeOperand(Operand{Name: in.Guard, Negated: in.Negated})
		w.writeAll(" ")
	}
	w.writeAll(in.Op)
	for _, modifier := range in.Modifiers {
		w.writeAll(".", modifier)
	}
	if len(in.Operands) > 0 {
		w.writeOperands(" ", in.Operands, "")
	}
}

func (w *printer) writeOperands(opening string, operands []Operand, closing string) {
	w.writeAll(opening)
	writeJoined(w, operands, ", ", w.writeOperand)
	w.writeAll(closing)
}

func (w *printer) writeOperand(o Operand) {
	switch o.Kind {
	case Symbol:
		if o.Negated {
			w.writeAll("!")
		}
		w.writeWithOffset(o.Name, o.Offset)
	case Integer:
		w.writeAll(strconv.FormatInt(int64(o.Bits), 10))
	case Single:
		fmt.Fprintf(w, "0f%08X", o.Bits)
	case Double:
		fmt.Fprintf(w, "0d%016X", o.Bits)
	case Address:
		w.writeAll("[")
		if w.writeWithOffset(o.Name, o.Offset); len(o.Elems) > 0 {
			w.writeOperands(", ", o.Elems, "")
		}
		w.writeAll("]")
	case Vector:
		w.writeOperands("{", o.Elems, "}")
	case List:
		w.writeOperands("(", o.Elems, ")")
	case Pair:
		writeJoined(w, o.Elems, "|", w.writeOperand)
	case Generic:
		w.writeWithOffset("generic("+o.Name+")", o.Offset)
	}
}

func (w *printer) writeWithOffset(name string, offset int64) {
	switch {
	case name == "":
		w.writeAll(strconv.FormatInt(offset, 10))
	case offset == 0:
		w.writeAll(name)
	default:
		w.writeAll(name, "+", strconv.FormatInt(offset, 10))
	}
}
