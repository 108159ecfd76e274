package ptx

import (
	"math"
	"strconv"
	"strings"
)

func (p *parser) parseOperand(inCall bool) Operand {
	var o Operand
	switch {
	case inCall && p.accept("("):
		return p.parseGroup(List, ")")
	case p.accept("["):
		return p.parseAddress()
	case p.accept("{"):
		o = p.parseGroup(Vector, "}")
	default:
		o = p.parseScalar()
	}
	if p.accept("|") {
		return Operand{Kind: Pair, Elems: []Operand{o, {Name: p.parseName()}}}
	}
	return o
}

func (p *parser) parseGroup(kind OperandKind, closing string) Operand {
	o := Operand{Kind: kind}
	p.parseList(closing, func() { o.Elems = append(o.Elems, p.parseScalar()) })
	return o
}

func (p *parser) parseAddress() Operand {
	o := Operand{Kind: Address}
	if p.kind == nameToken {
		o.Name = p.nextToken()
		o.Offset = p.parseOffset()
	} else {
		o.Offset = p.parseExpression(0)
	}
	for p.accept(",") {
		if p.accept("{") {
			o.Elems = append(o.Elems, p.parseGroup(Vector, "}"))
		} else {
			o.Elems = append(o.Elems, p.parseScalar())
		}
	}
	p.expect("]")
	return o
}

func (p *parser) parseOffset() int64 {
	if p.text != "+" && p.text != "-" {
		return 0
	}
	return p.parseExpression(0)
}

func (p *parser) parseScalar() Operand {
	if p.accept("!") {
		return Operand{Negated: true, Name: p.parseName()}
	}
	if p.kind == nameToken {
		return Operand{Name: p.nextToken(), Offset: p.parseOffset()}
	}
	o := p.parseConstant()
	if o.Kind == Integer {
		o.Bits = uint64(p.parseOperators(int64(o.Bits), 0))
	}
	return o
}

// parseConstant parses a literal or a parenthesized expression, with its unary operators.
func (p *parser) parseConstant() (o Operand) {
	if p.kind == numberToken {
		return p.parseNumber()
	}
	p.parseNested(func() {
		switch {
		case p.accept("+"):
			o = p.parseConstant()
		case p.accept("-"):
			switch o = p.parseConstant(); o.Kind {
			case Single:
				o.Bits ^= 1 << 31
			case Double:
				o.Bits ^= 1 << 63
			default:
				o.Bits = -o.Bits
			}
		case p.accept("~"):
			o = Operand{Kind: Integer, Bits: uint64(^p.parseInteger())}
		case p.accept("("):
			o = Operand{Kind: Integer, Bits: uint64(p.parseExpression(0))}
			p.expect(")")
		default:
			p.failUnexpected("an operand")
		}
	})
	return o
}

func (p *parser) parseNumber() Operand {
	text, o := p.text, Operand{Kind: Integer}
	var err error
	switch prefix := strings.ToLower(text[:min(2, len(text))]); {
	case prefix == "0f" && len(text) == 10:
		o.Kind = Single
		o.Bits, err = strconv.ParseUint(text[2:], 16, 32)
	case prefix == "0d" && len(text) == 18:
		o.Kind = Double
		o.Bits, err = strconv.ParseUint(text[2:], 16, 64)
	case prefix != "0x" && strings.ContainsAny(text, ".eE"):
		var value float64
		value, err = strconv.ParseFloat(text, 64)
		o = Operand{Kind: Double, Bits: math.Float64bits(value)}
	default:
		o.Bits, err = strconv.ParseUint(strings.TrimSuffix(text, "U"), 0, 64)
	}
	if err != nil {
		p.failUnexpected("a number")
	}
	p.nextToken()
	return o
}

func (p *parser) parseInteger() int64 {
	o := p.parseConstant()
	if o.Kind != Integer {
		p.fail("expected an integer, found %v", o)
	}
	return int64(o.Bits)
}

func (p *parser) parseCount() int {
	n := p.parseInteger()
	if n < 0 || n > maxCount {
		p.fail("count %d must be between 0 and %d", n, maxCount)
		return 0
	}
	return int(n)
}

type operator struct {
	precedence int
	apply      func(a, b int64) int64
}

var operators = map[string]operator{
	"|":  {1, func(a, b int64) int64 { return a | b }},
	"^":  {2, func(a, b int64) int64 { return a ^ b }},
	"&":  {3, func(a, b int64) int64 { return a & b }},
	"<<": {4, func(a, b int64) int64 { return a << uint64(b) }},
	">>": {4, func(a, b int64) int64 { return a >> uint64(b) }},
	"+":  {5, func(a, b int64) int64 { return a + b }},
	"-":  {5, func(a, b int64) int64 { return a - b }},
	"*":  {6, func(a, b int64) int64 { return a * b }},
	"/":  {6, func(a, b int64) int64 { return a / b }},
}

// parseExpression evaluates an integer expression whose operators have a precedence greater than above.
func (p *parser) parseExpression(above int) int64 {
	return p.parseOperators(p.parseInteger(), above)
}

func (p *parser) parseOperators(left int64, above int) int64 {
	for op := operators[p.text]; op.precedence > above; op = operators[p.text] {
		symbol := p.nextToken()
		right := p.parseExpression(op.precedence)
		if symbol == "/" && right == 0 {
			p.fail("division by zero")
			return 0
		}
		left = op.apply(left, right)
	}
	return left
}
