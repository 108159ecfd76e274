package link

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"github.com/glcuda/glcuda/internal/compiler/ptx"
	"github.com/glcuda/glcuda/kernels/cuda"
)

// entryPrefix starts each function of an embedded PTX file. Everything that the functions share precedes the first.
const entryPrefix = "\n.visible .entry "

// builtinFiles reads each embedded file on first use.
var builtinFiles = map[string]func() (string, error){}

// Builtin returns a function of package cuda, which is parsed on first use. Call it only during package initialization.
func Builtin(file, name string) *Function {
	if builtinFiles[file] == nil {
		builtinFiles[file] = sync.OnceValues(func() (string, error) {
			text, err := cuda.PTX.ReadFile(file)
			return string(text), err
		})
	}
	return newBuiltin(file, name)
}

// variants has each *Function that Variant has returned, by its file and name, so that it is parsed once.
var variants sync.Map

// newBuiltin parses only the named function, since the largest files would add tens of milliseconds to a first frame.
func newBuiltin(file, name string) *Function {
	return &Function{name: name, file: file, loadDefinition: sync.OnceValues(func() (*definition, error) {
		text, err := builtinFiles[file]()
		if err != nil {
			return nil, err
		}
		source, found := extractEntry(text, name)
		if !found {
			return nil, fmt.Errorf("%s has no function %s", file, name)
		}
		module, err := ptx.Parse(source)
		if err != nil {
			return nil, err
		}
		d, err := inspectEntry(module, module.Functions[len(module.Functions)-1])
		d.digest = sha256.Sum256([]byte(source))
		return d, err
	})}
}

// extractEntry returns an embedded file without its other functions.
func extractEntry(text, name string) (source string, found bool) {
	header, _, _ := strings.Cut(text, entryPrefix)
	start := entryPrefix + name + "("
	_, rest, found := strings.Cut(text, start)
	body, _, _ := strings.Cut(rest, entryPrefix)
	return header + start + body, found
}

// Variant returns the built-in function of the same file whose name is that of f plus suffix, or else f.
func (f *Function) Variant(suffix string) *Function {
	if f == nil || !f.IsBuiltin() {
		return f
	}
	if text, _ := builtinFiles[f.file](); !strings.Contains(text, entryPrefix+f.name+suffix+"(") {
		return f
	}
	variant, _ := variants.LoadOrStore([2]string{f.file, f.name + suffix}, newBuiltin(f.file, f.name+suffix))
	return variant.(*Function)
}
