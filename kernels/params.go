package kernels

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
)

// ParamType is the type of a [Param].
type ParamType uint8

// The types of the macros in glcuda_params.cuh.
const (
	FloatParam  ParamType = iota // 1 to 4 float32
	IntParam                     // an int32
	BoolParam                    // an int32 that is 0 or 1
	ChoiceParam                  // an int32 that indexes Choices
	CameraParam                  // a stage.CameraArgs
)

// Param is a member of an argument struct that GLCUDA_PARAMS declares.
type Param struct {
	Name, Help string
	Type       ParamType
	// Offset and Count locate the member in the struct, in 32-bit words.
	Offset, Count int
	Min, Max      float64
	// Default has a value for each component.
	Default [4]float64
	Choices []string
}

// Params lists the members that GLCUDA_PARAMS declares for the function, if any. Do not modify the result.
func (f *Function) Params() []Param {
	if f == nil {
		return nil
	}
	return f.params
}

// Inputs lists the names that GLCUDA_INPUT declares for the function. Do not modify the result.
func (f *Function) Inputs() []string {
	if f == nil {
		return nil
	}
	return f.inputs
}

// The symbols that GLCUDA_PARAMS defines are these, followed by the function's name.
const stringsPrefix, numbersPrefix = "glcuda_strings_", "glcuda_numbers_"

// The size of one entry of GLCUDA_PARAMS in each of its arrays.
const stringsPerEntry, numbersPerEntry = 4, 6

// memberTypes has the C++ layout of each type, in 32-bit words.
var memberTypes = map[string]struct {
	paramType        ParamType
	count, alignment int
}{
	"float": {FloatParam, 1, 1}, "float2": {FloatParam, 2, 2}, "float3": {FloatParam, 3, 1}, "float4": {FloatParam, 4, 4},
	"int": {IntParam, 1, 1}, "bool": {BoolParam, 1, 1}, "choice": {ChoiceParam, 1, 1}, "camera": {CameraParam, 10, 1},
}

// readDeclarations gives each function what GLCUDA_PARAMS stored for it in source.
func (m *Module) readDeclarations(source string) error {
	if !strings.Contains(source, stringsPrefix) {
		return nil
	}
	parsed, err := ptx.Parse(source)
	if err != nil {
		return err
	}
	variables := map[string]*ptx.Variable{}
	for _, v := range parsed.Variables {
		variables[v.Name] = v
	}
	for _, v := range parsed.Variables {
		name, ok := strings.CutPrefix(v.Name, stringsPrefix)
		if !ok {
			continue
		}
		f, err := m.Function(name)
		if err == nil {
			err = f.decodeEntries(readBytes(v), readBytes(variables[numbersPrefix+name]))
		}
		if err != nil {
			return fmt.Errorf("GLCUDA_PARAMS(%s): %w", name, err)
		}
	}
	return nil
}

// readBytes returns the contents of an array of bytes, whose initializer may omit trailing zeros. It is nil for any other variable.
func readBytes(v *ptx.Variable) []byte {
	const maxBytes = 1 << 20
	if v == nil || v.Type != "b8" || len(v.Dims) != 1 || v.Dims[0] > maxBytes || len(v.Init) > v.Dims[0] {
		return nil
	}
	data := make([]byte, v.Dims[0])
	for i, operand := range v.Init {
		data[i] = byte(operand.Bits)
	}
	return data
}

func (f *Function) decodeEntries(stringData, numberData []byte) error {
	texts := strings.Split(string(stringData), "\x00")
	entries := make([][numbersPerEntry]float64, len(numberData)/(8*numbersPerEntry))
	// The last string's terminator and the literal's each add an empty element.
	if _, err := binary.Decode(numberData, binary.LittleEndian, entries); err != nil || len(texts) != stringsPerEntry*len(entries)+2 {
		return invalidf("the PTX has %d strings for %d entries, expected %d for each", max(len(texts)-2, 0), len(entries), stringsPerEntry)
	}
	size, alignment := 0, 1
	for i, numbers := range entries {
		text := texts[stringsPerEntry*i:]
		if text[0] == "input" {
			f.inputs = append(f.inputs, text[1])
			continue
		}
		member, ok := memberTypes[text[0]]
		if !ok {
			return invalidf("%s has the unknown type %q", text[1], text[0])
		}
		p := Param{
			Name: text[1], Help: text[2], Type: member.paramType, Offset: alignUp(size, member.alignment), Count: member.count,
			Min: numbers[0], Max: numbers[1], Default: [4]float64(numbers[2:]),
		}
		if p.Type == ChoiceParam {
			p.Choices = strings.Fields(strings.ToLower(strings.ReplaceAll(text[3], ",", " ")))
			p.Max = float64(len(p.Choices) - 1)
		}
		if err := p.checkDefault(); err != nil {
			return err
		}
		f.params, size, alignment = append(f.params, p), p.Offset+p.Count, max(alignment, member.alignment)
	}
	return f.linkable.CheckArgs(4 * alignUp(size, alignment))
}

func alignUp(offset, alignment int) int { return (offset + alignment - 1) / alignment * alignment }

func (p *Param) checkDefault() error {
	values := p.Default[:min(p.Count, len(p.Default))]
	if slices.ContainsFunc(values, func(v float64) bool {
		return !(float32(v) >= float32(p.Min) && float32(v) <= float32(p.Max)) || p.Type != FloatParam && v != math.Trunc(v)
	}) {
		return invalidf("the default of %s (%.7g) is not a value of its type from %.7g to %.7g", p.Name, values, p.Min, p.Max)
	}
	return nil
}
