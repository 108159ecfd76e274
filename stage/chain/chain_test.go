package chain_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
	"github.com/glcuda/glcuda/stage/cube"
)

const table = "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n"

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func expectStages(t *testing.T, text string, expected ...stage.Stage) {
	t.Helper()
	if got, err := chain.Parse(text); err != nil || !reflect.DeepEqual(got, expected) {
		t.Errorf("%q: got %s, %v; expected %s", text, chain.Format(got), err, chain.Format(expected))
	}
}

func TestParse_AcceptsEquivalentSpellings(t *testing.T) {
	for _, text := range []string{
		"blur(sigma=1.5, radius=4) grade(lift=[0.1, 0, -0.2]) tonemap(curve=agx) dither",
		"blur(sigma=1.5,radius=4)grade(lift=[0.1,0,-0.2])tonemap(curve=agx)dither()",
		"blur(radius=4 sigma=1.5), grade(lift=[0.1 0 -0.2]); tonemap(curve=agx,), dither;",
		"Blur ( Sigma = +1.50 ; RADIUS = 4.0 )\n\n\tGRADE(lift=[.1, -0, -2E-1,]) Tonemap(curve=AgX) dither(enabled=TRUE)",
		`blur(sigma="1.5", radius='4') grade(lift=[0.1, 0, -0.2]) tonemap(curve="agx") dither`,
		"\uFEFF# a look\r\nblur(\r\n  sigma=1.5, # soft\r\n  radius=4\r\n)\r\ngrade(lift=[\r\n0.1, # red (warm) [sic]\r\n0, -0.2])\r\ntonemap(curve=agx)\r\ndither # last",
		"# old\rblur(sigma=1.5,\u00a0radius=4)\rgrade(lift=[0.1,\u00a00, -0.2])\u3000tonemap(curve=agx)\rdither\r",
		"# caf\xe9\nblur(sigma=1.5, radius=4) grade(lift=[0.1, 0, -0.2]) tonemap(curve=agx) dither",
	} {
		expectStages(t, text, &stage.Blur{Sigma: 1.5, Radius: 4}, &stage.Grade{Lift: [3]float32{0.1, 0, -0.2}}, &stage.Tonemap{Curve: stage.AgX}, &stage.Dither{})
	}
	expectStages(t, "")
	expectStages(t, " \n# nothing\n")
	expectStages(t, "grade(gain=0.5)", &stage.Grade{Gain: [3]float32{0.5, 0.5, 0.5}})
	expectStages(t, `dither(enabled=false, name='it''s "a" \#(b)')`, &stage.Dither{Name: `it's "a" \#(b)`, Disabled: true})
}

var invalidChains = []struct {
	text         string
	line, column int
	message      string
}{
	{"blurr", 1, 1, `unknown effect "blurr": did you mean "blur"?`},
	{"blur\n  vignete(strength=1)", 2, 3, `did you mean "vignette"?`},
	{"tone-map", 1, 1, `did you mean "tonemap"?`},
	{"tone", 1, 1, `did you mean "tonemap"?`},
	{"auto_exposure", 1, 1, `did you mean "autoexposure"?`},
	{"GaussianBlur", 1, 1, `did you mean "blur"?`},
	{"blur(sgima=2)", 1, 6, `blur: unknown parameter "sgima": did you mean "sigma"?`},
	{"blur(enable=false)", 1, 6, `did you mean "enabled"?`},
	{"blur(sigma=1, sigma=2)", 1, 15, "sigma is set twice"},
	{"blur(2)", 1, 6, "as name=value"},
	{"blur(sigma:2)", 1, 11, `expected "="`},
	{"blur(sigma=)", 1, 12, "expected a value for sigma"},
	{"blur(sigma=2", 1, 13, "found the end"},
	{"blur(sigma=2))", 1, 14, "expected an effect's name"},
	{"blur,,box", 1, 6, "expected an effect's name"},
	{"blur(sigma=1,5)", 1, 6, "use a decimal point"},
	{"grade(lift=0.1,0.2,0.3)", 1, 7, "put a list in [brackets]"},
	{"grade(lift=[0,1; 0,2; 0,3])", 1, 7, "from -1 to 1"},
	{"grade(lift=[0,\n1])", 1, 7, "3 numbers"},
	{"grade(lift=[0, 0, 0)", 1, 12, "a [list]"},
	{"matrix(rows=1)", 1, 8, "9 numbers"},
	{"#\r\n#\rblur(name='é', sigma=-1)", 3, 16, "from 0 to 340"},
	{"blur(sigma=NaN)", 1, 6, "sigma"},
	{"blur(sigma=0x1p1)", 1, 6, "sigma"},
	{"blur(sigma=2px)", 1, 6, "sigma"},
	{"box(radius=1.5)", 1, 5, "from 0 to 1024"},
	{"box(radius=99999999999999999999)", 1, 5, "radius"},
	{"median(radius=0)", 1, 8, "from 1 to 2"},
	{"tonemap(curve=filmic)", 1, 9, "neutral, agx, aces, reinhard, hable"},
	{"blur(enabled=maybe)", 1, 6, "expected true or false"},
	{"lut(linear=1)", 1, 5, "true or false"},
	{"lut(file=“a.cube”)", 1, 10, "straight quotes"},
	{"lut(file=\"a.cube)\nblur(name=\"b\")", 1, 10, "straight quotes"},
	{"blur\nresize(filter=area)", 2, 1, "resize: "},
	{"\x89PNG\r\n", 1, 1, "expected an effect's name"},
	{strings.Repeat("box\n", stage.MaxStages+1), stage.MaxStages + 1, 1, "limit of 256 stages"},
	{strings.Repeat(" ", chain.MaxBytes+1), 1, 1, "limit of 1024 KiB"},
	{strings.Repeat("a", 5000), 1, 1, "unknown effect"},
	{"blur(sigma=" + strings.Repeat("9", 5000) + ")", 1, 6, "sigma"},
}

func TestParse_ErrorsReportPositionInOneLine(t *testing.T) {
	for _, c := range invalidChains {
		stages, err := chain.Parse(c.text)
		typedError, ok := errors.AsType[*chain.Error](err)
		if !ok || stages != nil || typedError.Line != c.line || typedError.Column != c.column || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%.40q: got %.200v; expected line %d, column %d: %s", c.text, err, c.line, c.column, c.message)
		} else if message := err.Error(); len(message) > 200 || strings.ContainsAny(message, "\r\n") {
			t.Errorf("%.40q: the message is not one short line: %.300q", c.text, message)
		}
	}
}

func TestFormat_RoundTrips(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	effects := slices.DeleteFunc(stage.Effects(), func(e stage.Effect) bool { _, loads := e.New().(stage.Loader); return loads })
	for range 100 {
		var stages []stage.Stage
		for range random.IntN(6) {
			s := effects[random.IntN(len(effects))].New()
			for _, p := range stage.Params(s) {
				_ = p.Set(fmt.Sprint(p.Min + (p.Max-p.Min)*random.Float64())) // integer parameters reject it
				p.Step(random.IntN(9) - 4)
			}
			s.Common().Name = []string{"", "", "a b", `"'#,)\`, "夜"}[random.IntN(5)]
			s.Common().Disabled = stage.Check(s) != nil || random.IntN(4) == 0
			stages = append(stages, s)
		}
		expectStages(t, chain.Format(stages), stages...)
	}
	got := chain.Format([]stage.Stage{&stage.Median{}, nil, (*stage.Blur)(nil), &stage.Kernel{File: "a.ptx", Args: []float32{1, 0.1}, Inputs: []string{"depth"}}})
	if expected := `median(radius=1) kernel(file="a.ptx", args=[1, 0.1], inputs=[depth], space=linear, width=0, height=0, source=false)`; got != expected {
		t.Errorf("got  %s\nwant %s", got, expected)
	}
}

func TestLoad_AcceptsEncodingsAndRelativePaths(t *testing.T) {
	t.Chdir(t.TempDir())
	lut, err := filepath.Abs(writeFile(t, filepath.Join("my looks", "tables", "été #1.cube"), table))
	if err != nil {
		t.Fatal(err)
	}
	const text = "# Summer\nlut(file=\"tables/été #1.cube\")\ndither\n"
	encodeUTF16 := func(order binary.ByteOrder) string {
		encoded, _ := binary.Append(nil, order, utf16.Encode([]rune("\uFEFF"+text)))
		return string(encoded)
	}
	for _, saved := range []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), encodeUTF16(binary.LittleEndian), encodeUTF16(binary.BigEndian)} {
		stages, err := chain.Load(writeFile(t, filepath.Join("my looks", "a.chain"), saved))
		if err != nil || len(stages) != 2 || stages[0].(*stage.LUT).Table == nil || !slices.Equal(chain.Files(stages), []string{lut}) {
			t.Fatalf("%q: got %s, %v", saved, chain.Format(stages), err)
		}
		// Formatted text names the same files in any directory.
		again, err := chain.Load(writeFile(t, filepath.Join("elsewhere", "b.chain"), chain.Format(stages)))
		if err != nil || !reflect.DeepEqual(again, stages) {
			t.Errorf("printed and saved elsewhere: got %s, %v", chain.Format(again), err)
		}
	}
}

func TestLoad_ErrorsReportPath(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "short.cube", table[:len(table)-6])
	if _, err := chain.Load("none.chain"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing preset: got %v", err)
	}
	if _, err := chain.Load(writeFile(t, "huge.chain", strings.Repeat("#", chain.MaxBytes+1))); err == nil || !strings.Contains(err.Error(), "huge.chain is larger") {
		t.Errorf("a huge preset: got %v", err)
	}
	if _, err := chain.Load(writeFile(t, "a.chain", "\nblurr")); err == nil || !strings.HasPrefix(err.Error(), "a.chain: line 2, column 1:") {
		t.Errorf("a bad preset: got %v", err)
	}
	_, err := chain.Parse("blur lut(file=none.cube)")
	if typedError, ok := errors.AsType[*stage.Error](err); !ok || typedError.Index != 1 || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing table: got %v", err)
	}
	_, err = chain.Parse("lut(file=short.cube)")
	if _, ok := errors.AsType[*cube.Error](err); !ok || !strings.Contains(err.Error(), "short.cube: line 2") {
		t.Errorf("a bad table: got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	const text = "# a\nblur(sigma=1.5, name=\"a\"\"b\") grade(lift=[0.1, # c\n0, -1e-2]); tonemap(curve='agx', enabled=false), resize(width=64)"
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		mutant := []byte(text)
		for range random.IntN(3) {
			mutant[random.IntN(len(mutant))] = mutant[random.IntN(len(mutant))]
		}
		f.Add(string(slices.Delete(mutant, random.IntN(4)*len(mutant)/3%len(mutant), len(mutant))))
		f.Add(string(mutant))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "file") {
			return // it would open an arbitrary path
		}
		stages, err := chain.Parse(text)
		if err == nil {
			expectStages(t, chain.Format(stages), stages...)
			if err := stage.Check(stages...); err != nil {
				t.Errorf("%q parses, but: %v", text, err)
			}
			return
		}
		_, inStage := errors.AsType[*stage.Error](err)
		if typedError, ok := errors.AsType[*chain.Error](err); !inStage && (!ok || min(typedError.Line, typedError.Column) < 1) {
			t.Errorf("%q: an error with no position: %v", text, err)
		}
	})
}
