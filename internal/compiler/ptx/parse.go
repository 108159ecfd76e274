package ptx

import (
	"fmt"
	"strings"
)

// Limits on the input of Parse.
const (
	maxSourceBytes  = 64 << 20
	maxNestingDepth = 256
	maxCount        = 1<<31 - 1 // of registers in a range, and of elements in an array
)

type parser struct {
	scanner
	depth int
}

// Parse reads a module of up to 64 MiB, nested up to 256 deep. It fails with an *Error.
func Parse(source string) (*Module, error) {
	if len(source) > maxSourceBytes {
		return nil, &Error{Line: 1, Message: fmt.Sprintf("%d bytes of PTX exceeds the limit of %d", len(source), maxSourceBytes)}
	}
	// NVRTC appends a null terminator.
	p := parser{source: strings.TrimRight(source, "\x00"), line: 1}
	p.nextToken()
	m := p.parseHeader()
	for p.kind != endToken {
		p.parseDeclaration(m)
	}
	if p.err != nil {
		return nil, p.err
	}
	return m, nil
}

func (p *parser) parseNested(parse func()) {
	if p.depth++; p.depth > maxNestingDepth {
		p.fail("nested more than %d deep", maxNestingDepth)
	} else {
		parse()
	}
	p.depth--
}

func (p *parser) parseHeader() *Module {
	m := &Module{}
	if !p.accept(".version") {
		p.failUnexpected("PTX text, which starts with '.version'")
	}
	var major, minor uint8
	if _, err := fmt.Sscanf(p.text, "%d.%d", &major, &minor); err != nil || minor > 9 || major > 99 {
		p.failUnexpected("a version such as 8.0")
	}
	m.Version = int(major)*10 + int(minor)
	p.nextToken()
	p.expect(".target")
	arch := strings.TrimRight(p.text, "af")
	m.Suffix = p.text[len(arch):]
	if _, err := fmt.Sscanf(strings.Replace(arch, "compute_", "sm_", 1), "sm_%d", &m.Target); err != nil {
		p.failUnexpected("a target such as sm_60")
	}
	for p.nextToken(); p.accept(","); {
		p.parseName()
	}
	if !p.accept(".address_size") || !p.accept("64") {
		p.failUnexpected("'.address_size 64'")
	}
	return m
}

func (p *parser) parseDeclaration(m *Module) {
	linkage := ""
	switch p.text {
	case ".visible", ".extern", ".weak", ".common":
		linkage = p.nextToken()[1:]
	}
	switch p.text {
	case ".file":
		p.skipLine()
		p.nextToken()
	case ".section":
		p.skipPast("}")
	case ".pragma":
		p.skipPast(";")
	case ".entry", ".func":
		f := &Function{Linkage: linkage, Line: p.line, Entry: p.nextToken() == ".entry"}
		p.parseSignature(f)
		if !p.accept(";") {
			f.Body = p.parseBlock()
		}
		m.Functions = append(m.Functions, f)
	default:
		p.parseVariables(func(v *Variable) {
			v.Linkage = linkage
			m.Variables = append(m.Variables, v)
		})
	}
}

func (p *parser) parseSignature(f *Function) {
	f.Results = p.parseParameters()
	f.Name = p.parseName()
	f.Params = p.parseParameters()
	for p.kind == directiveToken {
		d := Directive{Name: p.nextToken()[1:]}
		if d.Name == "pragma" {
			p.skipPast(";")
			continue
		}
		for more := p.kind == numberToken; more; more = p.accept(",") {
			d.Values = append(d.Values, p.parseCount())
		}
		f.Directives = append(f.Directives, d)
	}
}

func (p *parser) parseParameters() (params []*Variable) {
	if p.accept("(") {
		p.parseList(")", func() { params = append(params, p.parseDeclarator(p.parseVariableType())) })
	}
	return params
}

func (p *parser) parseVariables(add func(*Variable)) {
	common := p.parseVariableType()
	for more := true; more; more = p.accept(",") {
		add(p.parseDeclarator(common))
	}
	p.expect(";")
}

// parseVariableType parses the directives that precede a variable's name.
func (p *parser) parseVariableType() Variable {
	switch p.text {
	case ".reg", ".param", ".local", ".shared", ".global", ".const":
	default:
		p.failUnexpected("a declaration")
		return Variable{}
	}
	v := Variable{Line: p.line, Space: p.nextToken()[1:]}
	for pointee := false; p.kind == directiveToken; {
		switch word := p.nextToken()[1:]; {
		case word == "align":
			if n := p.parseCount(); n == 0 || n&(n-1) != 0 {
				p.fail("alignment %d is not a power of two", n)
			} else if !pointee {
				v.Align = n
			}
		case word == "v2" || word == "v4":
			v.Vector = int(word[1] - '0')
		case word == "attribute":
			p.skipPast(")")
		case word == "pred" || TypeSize(word) > 0:
			v.Type = word
		case word == "ptr" || pointee: // describes the memory that a parameter points to
			pointee = true
		default:
			p.fail("unknown type %.40q", word)
		}
	}
	if v.Type == "" {
		p.failUnexpected("a type")
	}
	return v
}

func (p *parser) parseDeclarator(v Variable) *Variable {
	v.Name = p.parseName()
	if p.accept("<") {
		v.Count = p.parseCount()
		p.expect(">")
	}
	elements := 1
	for p.accept("[") {
		n := 0
		if p.text != "]" {
			n = p.parseCount()
		}
		if elements *= max(n, 1); elements > maxCount {
			p.fail("array %s has more than %d elements", v.Name, maxCount)
		}
		v.Dims = append(v.Dims, n)
		p.expect("]")
	}
	if p.accept("=") {
		p.parseInitializer(&v)
		if len(v.Dims) > 1 {
			if len(v.Init)%elements != 0 {
				p.fail("the initializer of %s must fill all its dimensions", v.Name)
			}
			v.Dims = []int{len(v.Init) / max(v.Vector, 1)}
		}
	}
	return &v
}

func (p *parser) parseInitializer(v *Variable) {
	switch {
	case p.accept("{"):
		p.parseNested(func() { p.parseList("}", func() { p.parseInitializer(v) }) })
	case p.accept("generic"):
		p.expect("(")
		o := Operand{Kind: Generic, Name: p.parseName()}
		p.expect(")")
		o.Offset = p.parseOffset()
		v.Init = append(v.Init, o)
	default:
		v.Init = append(v.Init, p.parseScalar())
	}
}

func (p *parser) parseBlock() *Block {
	b := &Block{}
	p.expect("{")
	p.parseNested(func() {
		for p.hasMoreBefore("}") {
			p.parseStatement(func(s Statement) { b.Statements = append(b.Statements, s) })
		}
	})
	return b
}

func (p *parser) parseStatement(add func(Statement)) {
	switch {
	case p.accept(";"):
	case p.text == "{":
		add(p.parseBlock())
	case p.text == ".loc" || p.text == ".file":
		p.skipLine()
		p.nextToken()
	case p.accept(".pragma"):
		p.parseList(";", func() {
			if p.kind != stringToken {
				p.failUnexpected("a string")
			}
			add(&Pragma{Text: strings.Trim(p.nextToken(), `"`)})
		})
	case p.kind == directiveToken:
		p.parseVariables(func(v *Variable) { add(v) })
	default:
		in := &Instruction{Line: p.line}
		if p.accept("@") {
			in.Negated = p.accept("!")
			in.Guard = p.parseName()
		}
		name := p.parseName()
		if in.Guard == "" && p.accept(":") {
			add(p.parseLabel(name))
			return
		}
		p.parseInstruction(in, name)
		add(in)
	}
}

func (p *parser) parseLabel(name string) Statement {
	switch p.text {
	case ".branchtargets", ".calltargets":
		t := &Targets{Name: name, Kind: p.nextToken()[1:]}
		p.parseList(";", func() { t.Names = append(t.Names, p.parseName()) })
		return t
	case ".callprototype":
		t := &Targets{Name: name, Kind: p.nextToken()[1:], Prototype: &Function{}}
		p.parseSignature(t.Prototype)
		p.expect(";")
		return t
	}
	return &Label{Name: name}
}

func (p *parser) parseInstruction(in *Instruction, name string) {
	op, modifiers, dotted := strings.Cut(name, ".")
	if in.Op = op; dotted {
		in.Modifiers = strings.Split(modifiers, ".")
	}
	for p.kind == directiveToken {
		in.Modifiers = append(in.Modifiers, p.nextToken()[1:])
	}
	var buffer [8]Operand
	operands := buffer[:0]
	p.parseList(";", func() { operands = append(operands, p.parseOperand(op == "call")) })
	in.Operands = append(in.Operands, operands...)
}
