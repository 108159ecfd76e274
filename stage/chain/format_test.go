package chain_test

import (
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/kernels"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
	"github.com/glcuda/glcuda/stage/cube"
)

type ripple struct {
	stage.Base
	Speed   float64   `range:"0,9" default:"2" help:"-"`
	Weights []float32 `default:"[1, 2]" help:"-"`
	Label   string    `default:"a" help:"-"`
	Hidden  int
}

func (*ripple) Declare(*stage.Graph) {}

// newCustomParser returns a parser with a stage type, an embedded kernel, and a replacement for blur.
func newCustomParser(t *testing.T) (chain.Parser, *kernels.Function) {
	function := expect.Must(expect.Must(kernels.Load(format1PTX))(t).Function(""))(t)
	return chain.Parser{Effects: []stage.Effect{
		stage.NewEffect[ripple]("-"),
		{Name: "Fill", New: func() stage.Stage { return &stage.Kernel{Function: function, Args: []float32{1}, Name: "fill"} }},
		{Name: "blur", New: func() stage.Stage { return &stage.Blur{Sigma: 9} }},
	}}, function
}

func TestParser_RoundTripsCustomEffects(t *testing.T) {
	parser, function := newCustomParser(t)
	expected := []stage.Stage{
		&ripple{Speed: 2, Weights: []float32{1, 2}, Label: "a"}, &ripple{Speed: 0.1, Disabled: true},
		&stage.Kernel{Function: function, Args: []float32{3}}, &stage.Blur{Sigma: 9}, &stage.Dither{},
	}
	for _, text := range []string{
		`ripple ripple(speed=0.1, weights=[], label="", enabled=false) fill(args=[3], name="") blur dither`,
		expect.Must(parser.Format(expected, ""))(t),
	} {
		if actual, err := parser.Parse(text); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: got %s, %v", text, chain.Format(actual), err)
		}
	}
	expect.Error(t, expect.ErrorOf(parser.Parse("riple")), nil, `did you mean "ripple"?`)
	expect.Error(t, expect.ErrorOf(chain.Parse("ripple")), nil, "unknown effect")
}

func TestParser_RejectsInvalidEffects(t *testing.T) {
	valid := stage.NewEffect[ripple]("-")
	for _, effect := range []stage.Effect{valid, {Name: "a"}, {New: valid.New}, {Name: "a b", New: valid.New}} {
		expect.Error(t, expect.ErrorOf(chain.Parser{Effects: []stage.Effect{valid, effect}}.Parse("")), cudart.ErrInvalid, "Effects[1]")
	}
}

func TestParserFormat_RejectsWhatItCannotWrite(t *testing.T) {
	parser, function := newCustomParser(t)
	parser.Effects = parser.Effects[:1]
	curve := &cube.Curve{Max: [3]float32{1, 1, 1}, Values: make([][3]float32, 2)}
	for expected, s := range map[string]stage.Stage{
		"field Function":   &stage.Kernel{Function: function, Args: []float32{1}},
		"field Table":      &stage.LUT{Table: &cube.Table{Shaper: curve}},
		"field Hidden":     &ripple{Hidden: 1},
		"file is empty":    &stage.LUT{Disabled: true},
		"Args is a":        &stage.Kernel{Function: function, File: "a.ptx", Args: &struct{ A int32 }{}},
		"inputs=[a b]":     &stage.Kernel{Function: function, File: "a.ptx", Args: []float32{1}, Inputs: []string{"a b"}},
		"sigma=-1":         &stage.Blur{Sigma: -1, Disabled: true},
		"has a character":  &stage.Dither{Name: "a\nb"},
		"no effect":        stage.Func(func(cudart.Array, cudart.Stream) error { return nil }),
		"non-nil pointer ": nil,
	} {
		_, err := parser.Format([]stage.Stage{&stage.Dither{}, s}, "")
		expect.Error(t, err, cudart.ErrInvalid, expected)
		if stageError, ok := errors.AsType[*stage.Error](err); !ok || stageError.Index != 1 {
			t.Errorf("%s: got %v, expected an error of stage 2", expected, err)
		}
	}
}

func TestParserFormat_KeepsPathsRelative(t *testing.T) {
	t.Chdir(t.TempDir())
	lut := expect.Must(filepath.Abs(writeFile(t, filepath.Join("looks", "tables", "a.cube"), table)))(t)
	stages := expect.Must(chain.Load(writeFile(t, filepath.Join("looks", "a.fx"), "lut(file=tables/a.cube)")))(t)
	unrelated := filepath.Join(filepath.VolumeName(lut), string(filepath.Separator), "unrelated")
	for directory, expected := range map[string]string{"looks": "tables/a.cube", "other": "../looks/tables/a.cube", "": "looks/tables/a.cube", unrelated: lut} {
		expect.Text(t, expect.Must(chain.Parser{}.Format(stages, directory))(t), `file="`+expected+`"`)
	}
}

func TestParse_SuggestsOnlyCloseNames(t *testing.T) {
	for _, text := range []string{"fog", "halftone", "zz", "blur(quality=1)", "box(size=1)"} {
		if _, err := chain.Parse(text); err == nil || strings.Contains(err.Error(), "did you mean") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
