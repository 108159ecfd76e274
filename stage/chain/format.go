package chain

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/stage"
)

// Format writes a chain on one line, with each path as it is. It is for display: it omits what the syntax cannot
// hold, such as an embedded kernel. To save a chain, use [Parser.Format].
func Format(stages []stage.Stage) string {
	var calls []string
	for _, s := range stages {
		if s != nil && !reflect.ValueOf(s).IsZero() {
			calls = append(calls, formatCall(stage.EffectName(s), listArguments(s, nil)))
		}
	}
	return strings.Join(calls, " ")
}

// Format writes a chain on one line, as text that p reads back to the same stages. It includes every numeric parameter,
// so the text does not depend on defaults. Paths become relative to directory, where the preset is to be saved, unless
// they have only the root in common. With no directory the text is for [Parser.Parse], and paths in the working directory become relative.
//
// An invalid stage, or one that the syntax cannot hold, returns a [*stage.Error] that wraps cudart.ErrInvalid. Those are
// stages that no effect of p creates, and fields that are no parameters, such as a table that no file holds.
func (p Parser) Format(stages []stage.Stage, directory string) (string, error) {
	effects, err := p.listEffects()
	if err != nil {
		return "", err
	}
	if err := stage.Check(stages...); err != nil {
		return "", err
	}
	calls := make([]string, len(stages))
	for i, s := range stages {
		if calls[i], err = p.formatStage(s, effects, directory); err != nil {
			return "", &stage.Error{Index: i, Name: stage.NameOf(s), Err: fmt.Errorf("%w: %w", err, cudart.ErrInvalid)}
		}
	}
	text := strings.Join(calls, " ")
	if len(text) > MaxBytes {
		return "", fmt.Errorf("the chain's text (%d bytes) exceeds the limit of %d: %w", len(text), MaxBytes, cudart.ErrInvalid)
	}
	return text, nil
}

func (p Parser) formatStage(s stage.Stage, effects []stage.Effect, directory string) (string, error) {
	name, parsed, err := p.findEffect(s, effects)
	if err != nil {
		return "", err
	}
	if err := checkKernel(s); err != nil {
		return "", err
	}
	if k, ok := s.(*stage.Kernel); ok { // whose function may declare parameters
		parsed.(*stage.Kernel).Function, parsed.(*stage.Kernel).Args = k.Function, k.Args
	}
	arguments := listArguments(s, parsed)
	for i, a := range arguments {
		if param, err := stage.FindParam(parsed, a.key); err == nil && param.Kind == stage.File && a.text != `""` {
			if a.text, err = toRelativePath(unquote(a.text), directory); err != nil {
				return "", err
			}
			arguments[i].text = quote(a.text)
		} else if err == nil && (param.Set(unquote(a.text)) != nil || formatValue(param) != a.text) {
			return "", fmt.Errorf("%s=%.80s cannot be parsed to the same value", a.key, a.text)
		}
		if text := arguments[i].text; value.FindString(text) != text {
			return "", fmt.Errorf("%s=%.80q has a character that the syntax cannot hold", a.key, text)
		}
	}
	return formatCall(name, arguments), nil
}

// findEffect returns the name and a new stage of the first effect that differs from s only in what the text sets.
func (p Parser) findEffect(s stage.Stage, effects []stage.Effect) (name string, created stage.Stage, err error) {
	err = fmt.Errorf("no effect creates a %T: add one to Parser.Effects", s)
	_, isLoader := s.(stage.Loader)
	isLoaded := isLoader && len(Files([]stage.Stage{s})) > 0
	for i, effect := range effects {
		if created = effect.New(); reflect.TypeOf(created) != reflect.TypeOf(s) {
			continue
		}
		field, isCustom := findDifferentField(s, created), i < len(p.Effects)
		switch {
		case isLoaded && effect.Name == stage.EffectName(s), field == "" && (!isLoader || isLoaded || isCustom):
			return effect.Name, created, nil
		case field == "":
			err = errors.New("the parameter file is empty")
		default:
			err = fmt.Errorf("the field %s is not a parameter, and neither a file nor an effect of Parser.Effects supplies its value", field)
		}
	}
	return "", nil, err
}

// findDifferentField returns the name of an exported field that is no parameter and differs between two stages of one type, or "".
func findDifferentField(a, b stage.Stage) string {
	first, second := reflect.ValueOf(a).Elem(), reflect.ValueOf(b).Elem()
	for _, f := range reflect.VisibleFields(first.Type()) {
		if !f.IsExported() || f.Tag.Get("help") != "" || f.Anonymous && f.Type.Kind() == reflect.Struct {
			continue
		}
		x, firstErr := first.FieldByIndexErr(f.Index)
		y, secondErr := second.FieldByIndexErr(f.Index)
		if firstErr != nil || secondErr != nil {
			continue // in an embedded pointer, which is compared itself
		}
		if address := x.Addr().Interface(); address != &a.Common().Name && address != &a.Common().Disabled && !reflect.DeepEqual(x.Interface(), y.Interface()) {
			return f.Name
		}
	}
	return ""
}

// checkKernel rejects the values of a Kernel that its parameters do not show.
func checkKernel(s stage.Stage) error {
	k, ok := s.(*stage.Kernel)
	if !ok {
		return nil
	}
	if _, isFloats := k.Args.([]float32); k.Args != nil && !isFloats {
		return fmt.Errorf("the field Args is a %T, but only a []float32 or declared parameters can be written", k.Args)
	}
	for _, p := range k.Function.Params() {
		if name := strings.ToLower(p.Name); k.Args == nil && (name == "width" && k.Width != 0 || name == "height" && k.Height != 0 || name == "source" && k.Source) {
			return fmt.Errorf("the function's parameter %s hides the field of that name, which is set", name)
		}
	}
	return nil
}

// listArguments formats the parameters of s. It omits an empty one, unless it is not empty in defaults, which may be nil.
func listArguments(s, defaults stage.Stage) []argument {
	isEmpty := func(text string) bool { return text == `""` || text == "[]" }
	var arguments []argument
	for _, p := range stage.Params(s) {
		defaultText := `""`
		if param, err := stage.FindParam(defaults, p.Name); err == nil {
			defaultText = formatValue(param)
		}
		if text := formatValue(p); !isEmpty(text) || !isEmpty(defaultText) {
			arguments = append(arguments, argument{key: p.Name, text: text})
		}
	}
	base := stage.Base{}
	if defaults != nil {
		base = *defaults.Common()
	}
	if name := s.Common().Name; name != base.Name {
		arguments = append(arguments, argument{key: "name", text: quote(name)})
	}
	if disabled := s.Common().Disabled; disabled != base.Disabled {
		arguments = append(arguments, argument{key: "enabled", text: fmt.Sprint(!disabled)})
	}
	return arguments
}

func formatValue(p stage.Param) string {
	if text := p.Get(); p.Kind != stage.File && p.Kind != stage.Text && (p.Kind != stage.Choice || value.FindString(text) == text) {
		return text
	}
	return quote(p.Get())
}

func formatCall(effect string, arguments []argument) string {
	if len(arguments) == 0 {
		return effect
	}
	pairs := make([]string, len(arguments))
	for i, a := range arguments {
		pairs[i] = a.key + "=" + a.text
	}
	return effect + "(" + strings.Join(pairs, ", ") + ")"
}

func quote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

// toRelativePath converts a path as [Parser.Format] describes.
func toRelativePath(path, directory string) (string, error) {
	absolute, pathErr := filepath.Abs(path)
	base, directoryErr := filepath.Abs(directory)
	if err := errors.Join(pathErr, directoryErr); err != nil {
		return "", err
	}
	relative, err := filepath.Rel(base, absolute)
	switch {
	case err == nil && filepath.IsLocal(relative):
	case directory == "":
		return path, nil
	case err != nil || strings.HasSuffix(relative, absolute[len(filepath.VolumeName(absolute)):]): // it passes through the root
		return absolute, nil
	}
	return filepath.ToSlash(relative), nil
}
