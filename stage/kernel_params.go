package stage

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/glcuda/glcuda/kernels"
)

// CameraArgs is the struct glcuda::Camera of glcuda_camera.cuh, as a member of an argument struct.
type CameraArgs struct {
	Depth            [5]float32
	Perspective      int32
	Center, HalfSize [2]float32
}

// CameraArgs converts the frame's camera for a kernel. The frame fails if it has no valid projection.
func (g *Graph) CameraArgs() CameraArgs {
	f, err := g.camera.computeFrustum()
	if err != nil {
		g.Fail(err)
	}
	args := CameraArgs{Depth: f.depth, Center: f.center, HalfSize: f.halfSize}
	if f.perspective {
		args.Perspective = 1
	}
	return args
}

// argWords is the memory of an argument struct.
type argWords [kernels.MaxArgsBytes / 4]uint32

// declaredArgs has the values of the parameters that a function declares. A copy of it is independent.
type declaredArgs struct {
	function *kernels.Function // whose layout words has
	words    argWords
}

// reservedParamNames are those that a function cannot declare. Its width, height or source hides Kernel's own.
var reservedParamNames = []string{"file", "function", "args", "inputs", "space", "name", "enabled"}

// convertTo changes the layout to that of function. An edited value is kept if function has a parameter of that name that allows it.
func (a *declaredArgs) convertTo(function *kernels.Function) {
	if a.function == function {
		return
	}
	old, oldParams := a.words, a.function.Params()
	*a = declaredArgs{function: function}
	for _, p := range function.Params() {
		if p.Type == kernels.CameraParam {
			continue
		}
		words := encodeDefault(&p)
		for _, previous := range oldParams {
			if previous.Name != p.Name || previous.Type != p.Type || previous.Count != p.Count || !slices.Equal(previous.Choices, p.Choices) {
				continue
			}
			var value [4]uint32
			copy(value[:p.Count], old[previous.Offset:])
			if value != encodeDefault(&previous) && allowsWords(&p, value) {
				words = value
			}
		}
		copy(a.words[p.Offset:], words[:p.Count])
	}
}

func encodeDefault(p *kernels.Param) (words [4]uint32) {
	for i, v := range p.Default[:p.Count] {
		if words[i] = uint32(int32(v)); p.Type == kernels.FloatParam {
			words[i] = math.Float32bits(float32(v))
		}
	}
	return words
}

func allowsWords(p *kernels.Param, words [4]uint32) bool {
	for _, word := range words[:p.Count] {
		v := float32(int32(word))
		if p.Type == kernels.FloatParam {
			v = math.Float32frombits(word)
		}
		if v < float32(p.Min) || v > float32(p.Max) {
			return false
		}
	}
	return true
}

// usesDeclaredArgs reports whether the arguments come from the function's declared parameters instead of Args.
func (k *Kernel) usesDeclaredArgs() bool {
	floats, isFloats := k.Args.([]float32)
	return len(k.Function.Params()) > 0 && (k.Args == nil || isFloats && len(floats) == 0)
}

// insertDeclaredParams adds the function's parameters to the Kernel's own, before args.
func (k *Kernel) insertDeclaredParams(own []Param) []Param {
	if !k.usesDeclaredArgs() {
		return own
	}
	k.declared.convertTo(k.Function)
	defaults := new(declaredArgs)
	defaults.convertTo(k.Function)
	var declared []Param
	for _, p := range k.Function.Params() {
		if p.Type != kernels.CameraParam {
			param := k.declared.bindParam(p)
			param.Default = defaults.bindParam(p).Get()
			declared = append(declared, param)
			own = slices.DeleteFunc(own, func(o Param) bool { return o.Name == param.Name && o.Name != "args" })
		}
	}
	return slices.Insert(own, slices.IndexFunc(own, func(p Param) bool { return p.Name == "args" }), declared...)
}

// bindParam returns a Param that accesses p's words.
func (a *declaredArgs) bindParam(p kernels.Param) Param {
	param := Param{Name: toSnakeCase(p.Name), Help: p.Help, Min: p.Min, Max: p.Max, Choices: p.Choices}
	switch p.Type {
	case kernels.IntParam:
		param.Kind, param.scalar = Integer, reflect.TypeFor[int32]()
		param.Min, param.Max = max(p.Min, math.MinInt32), min(p.Max, math.MaxInt32)
	case kernels.BoolParam:
		param.Kind, param.scalar = Bool, reflect.TypeFor[bool]() // the word's low byte
	case kernels.ChoiceParam:
		param.Kind, param.scalar = Choice, reflect.TypeFor[uint32]()
	default:
		param.Kind, param.scalar = Number, reflect.TypeFor[float32]()
		param.Min, param.Max = toShortestDecimal(p.Min), toShortestDecimal(p.Max)
	}
	fieldType := param.scalar
	if p.Count > 1 {
		param.Kind, fieldType = Numbers, reflect.ArrayOf(p.Count, fieldType)
	}
	param.field = reflect.NewAt(fieldType, unsafe.Pointer(&a.words[p.Offset])).Elem()
	return param
}

// toShortestDecimal converts a bound such as 0.1f to 0.1.
func toShortestDecimal(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(min(max(v, -math.MaxFloat32), math.MaxFloat32), 'g', -1, 32), 64)
	return v
}

func (k *Kernel) checkDeclaredNames() error {
	for _, p := range k.Function.Params() {
		if p.Type != kernels.CameraParam && slices.ContainsFunc(reservedParamNames, func(name string) bool { return strings.EqualFold(name, p.Name) }) {
			return invalidf("%s declares the parameter %s, which is a reserved name", k.Function.Name(), p.Name)
		}
	}
	return nil
}

// packArgs returns the function's argument struct, with the frame's camera. storage holds it.
func (k *Kernel) packArgs(g *Graph, storage *declaredArgs) []byte {
	args, _ := k.argBytes()
	if len(k.Function.Params()) == 0 {
		return args
	}
	packed := bytesOf(&storage.words)
	if k.usesDeclaredArgs() {
		*storage = k.declared
		storage.convertTo(k.Function)
	} else {
		copy(packed, args)
	}
	for _, p := range k.Function.Params() {
		if p.Type != kernels.CameraParam {
			continue
		}
		if slices.Contains(k.getInputs(), "depth") {
			g.sceneInput("depth") // fails unless it lines up with the current image
		}
		camera := g.CameraArgs()
		copy(packed[4*p.Offset:], bytesOf(&camera))
	}
	signature, _ := k.function().Signature()
	return packed[:signature.ArgsBytes]
}

func (k *Kernel) getInputs() []string {
	if len(k.Inputs) == 0 {
		return k.Function.Inputs()
	}
	return k.Inputs
}
