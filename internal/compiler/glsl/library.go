package glsl

import (
	_ "embed"
	"slices"
	"strings"
)

// librarySource has functions separated by blank lines. Each calls only those before it.
//
//go:embed library.glsl
var librarySource string

type libraryFunction struct{ name, source string }

var library = func() (functions []libraryFunction) {
	for paragraph := range strings.SplitSeq(librarySource, "\n\n") {
		var source strings.Builder
		for line := range strings.Lines(strings.TrimSpace(paragraph) + "\n") {
			if !strings.HasPrefix(strings.TrimSpace(line), "//") {
				source.WriteString(line)
			}
		}
		if signature, _, isFunction := strings.Cut(source.String(), "("); isFunction {
			functions = append(functions, libraryFunction{strings.Fields(signature)[1], source.String()})
		}
	}
	return functions
}()

// librarySuffix distinguishes the library's variants of a function for a signed or double-precision argument.
func librarySuffix(typ dataType) string {
	switch typ {
	case intType:
		return "Signed"
	case doubleType:
		return "Double"
	}
	return ""
}

// selectLibraryFunctions returns the definitions of the functions that code calls, directly or not.
func selectLibraryFunctions(code string) (definitions string) {
	for _, f := range slices.Backward(library) {
		if strings.Contains(code, f.name+"(") || strings.Contains(definitions, f.name+"(") {
			definitions = f.source + "\n" + definitions
		}
	}
	return definitions
}
