package cube_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/glcuda/glcuda/stage/cube"
)

const (
	// swapRows exchange red and blue, so that a wrong axis order fails.
	swapRows = "0 0 0\n0 0 1\n0 1 0\n0 1 1\n1 0 0\n1 0 1\n1 1 0\n1 1 1\n"
	swapFile = "TITLE \"swap it\"\nLUT_3D_SIZE 2\n" + swapRows
	rampRows = "-1 -2 -3\n1e1 +2.5 .5\n"
)

var (
	ones = [3]float32{1, 1, 1}
	ramp = [][3]float32{{-1, -2, -3}, {10, 2.5, 0.5}}
)

func sampleLattice(size int, point func(r, g, b float32) [3]float32) (values [][3]float32) {
	last := float32(size - 1)
	for i := range size * size * size {
		values = append(values, point(float32(i%size)/last, float32(i/size%size)/last, float32(i/size/size)/last))
	}
	return values
}

var swapped = sampleLattice(2, func(r, g, b float32) [3]float32 { return [3]float32{b, g, r} })

func expectTable(t *testing.T, text string, expected *cube.Table) {
	t.Helper()
	got, err := cube.Parse(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(expected, got); diff != "" {
		t.Error(diff)
	}
}

func TestParse_AcceptsEncodingsAndLayouts(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swapFile)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean":           swapFile,
		"CRLF":            strings.ReplaceAll(swapFile, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(swapFile, "\n", "\r"),
		"byte-order mark": "\ufeff" + swapFile,
		"UTF-16":          utf16,
		"tabs":            "TITLE\t\"swap it\"\n\tLUT_3D_SIZE\t2\t\n" + strings.ReplaceAll(swapRows, " ", "\t"),
		"comments":        "# caf\xe9\n" + strings.ReplaceAll(swapFile, "\n", " # note\n\n  #1 2 3\n"),
		"unquoted title":  strings.ReplaceAll(swapFile, `"`, ""),
		"no last newline": strings.TrimSpace(swapFile),
		"lower case":      strings.ToLower(swapFile),
	} {
		t.Run(name, func(t *testing.T) {
			expectTable(t, text, &cube.Table{Title: "swap it", Cube: &cube.Lattice{Max: ones, Size: 2, Values: swapped}})
		})
	}
}

func TestParse_ReadsDimensionsAndDomains(t *testing.T) {
	const domain = "DOMAIN_MIN -1 0 1\nDOMAIN_MAX 2 3 4\n"
	low, high := [3]float32{-1, 0, 1}, [3]float32{2, 3, 4}
	for name, c := range map[string]struct {
		text     string
		expected cube.Table
	}{
		"1D": {"TITLE \"no. #1\"\nLUT_1D_SIZE 2\n" + domain + rampRows,
			cube.Table{Title: "no. #1", Shaper: &cube.Curve{Min: low, Max: high, Values: ramp}}},
		"3D": {domain + "LUT_3D_SIZE 2\n" + swapRows,
			cube.Table{Cube: &cube.Lattice{Min: low, Max: high, Size: 2, Values: swapped}}},
		"shaper with ranges": {"LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE -1 1\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 1 4\n" + rampRows + swapRows,
			cube.Table{
				Shaper: &cube.Curve{Min: [3]float32{-1, -1, -1}, Max: ones, Values: ramp},
				Cube:   &cube.Lattice{Min: ones, Max: [3]float32{4, 4, 4}, Size: 2, Values: swapped},
			}},
		"shaper with a domain": {"LUT_3D_SIZE 2\nLUT_1D_SIZE 2\n" + domain + rampRows + swapRows,
			cube.Table{
				Shaper: &cube.Curve{Min: low, Max: high, Values: ramp},
				Cube:   &cube.Lattice{Max: ones, Size: 2, Values: swapped},
			}},
	} {
		t.Run(name, func(t *testing.T) { expectTable(t, c.text, &c.expected) })
	}
}

func TestParse_VideoRangeBecomesFullRange(t *testing.T) {
	const below, above = -64.0 / 876, 959.0 / 876 // codes 0 and 1023
	const in, out, identityRows = "LUT_IN_VIDEO_RANGE\n", "LUT_OUT_VIDEO_RANGE\n", "0 0 0\n1 1 1\n"
	low, high := [3]float32{below, below, below}, [3]float32{above, above, above}
	expanded := sampleLattice(2, func(r, g, b float32) [3]float32 {
		bounds := map[float32]float32{0: below, 1: above}
		return [3]float32{bounds[b], bounds[g], bounds[r]}
	})
	for text, expected := range map[string]cube.Table{
		"LUT_1D_SIZE 2\n" + in + identityRows:   {Shaper: &cube.Curve{Min: low, Max: high, Values: [][3]float32{{}, ones}}},
		"LUT_1D_SIZE 2\n" + out + identityRows:  {Shaper: &cube.Curve{Max: ones, Values: [][3]float32{low, high}}},
		"LUT_3D_SIZE 2\n" + in + out + swapRows: {Cube: &cube.Lattice{Min: low, Max: high, Size: 2, Values: expanded}},
		"LUT_1D_SIZE 2\nLUT_3D_SIZE 2\n" + in + out + rampRows + swapRows: {
			Shaper: &cube.Curve{Min: low, Max: high, Values: ramp},
			Cube:   &cube.Lattice{Max: ones, Size: 2, Values: expanded},
		},
	} {
		expectTable(t, text, &expected)
	}
}

func TestParse_PreservesValuesAtEverySize(t *testing.T) {
	for _, size := range []int{2, 3, 17, 33, 65} {
		expected := sampleLattice(size, func(r, g, b float32) [3]float32 { return [3]float32{r, g, b} })
		text := fmt.Appendf(nil, "LUT_3D_SIZE %d\n", size)
		for _, v := range expected {
			text = fmt.Appendln(text, v[0], v[1], v[2])
		}
		got, err := cube.Parse(strings.NewReader(string(text)))
		if err != nil {
			t.Fatal(err)
		}
		for i := range expected {
			if got.Cube.Values[i] != expected[i] {
				t.Fatalf("size %d, row %d: got %v, expected %v", size, i, got.Cube.Values[i], expected[i])
			}
		}
	}
}

var invalidFiles = []struct {
	text    string
	line    int
	message string
}{
	{"", 1, "not a .cube file"},
	{"LUT_1D_SIZE 2\nNaN 0 0\n", 2, "not a finite number"},
	{"LUT_1D_SIZE 2\r\n\r\n0 -inf 0\r\n", 3, "not a finite number"},
	{"LUT_1D_SIZE 2\n0 1e39 0\n", 2, "not a finite number"},
	{"LUT_1D_SIZE 2\n0,5 0 0\n", 2, "decimal point"},
	{"LUT_1D_SIZE 2\n0 0\n", 2, "found 2 numbers, expected 3"},
	{"LUT_1D_SIZE 2\n0 0 0 0\n", 2, "found 4 numbers, expected 3"},
	{"LUT_3D_SIZE 3\n" + swapRows, 9, "8 of the 27 rows"},
	{swapFile + "1 1 1\n", 11, "more than the 8 rows"},
	{"#\nLUT_3D_SIZE 257\n", 2, "from 2 to 256"},
	{"LUT_3D_SIZE 99999999999999999999\n", 1, "from 2 to 256"},
	{"LUT_1D_SIZE 65537\n", 1, "from 2 to 65536"},
	{"LUT_1D_SIZE 1\n", 1, "from 2 to 65536"},
	{"LUT_1D_SIZE 2.5\n", 1, "an integer"},
	{"LUT_3D_SIZE 256\n", 1, "0 of the 16777216 rows"},
	{"0 0 0\n", 1, "before LUT_1D_SIZE"},
	{swapFile + "LUT_1D_SIZE 2\n", 11, "before the rows"},
	{"LUT_3D_SIZE 2\nLUT_3D_SIZE 3\n", 2, "already defined on line 1"},
	{"LUT_2D_SIZE 2\n", 1, `unsupported keyword "LUT_2D_SIZE"`},
	{"LUT_IN_VIDEO_RANGE 0\n", 1, "found 1 numbers, expected 0"},
	{"DOMAIN_MAX 1 0 1\n" + swapFile, 1, "is empty"},
	{"LUT_3D_INPUT_RANGE 0 1\nDOMAIN_MAX 2 2 2\n" + swapFile, 2, "contradicts"},
	{"#\n" + strings.Repeat("\x00", 1<<17), 2, "longer than"},
}

func TestParse_ErrorsReportLine(t *testing.T) {
	for _, c := range invalidFiles {
		_, err := cube.Parse(strings.NewReader(c.text))
		parseError, ok := errors.AsType[*cube.Error](err)
		if !ok || parseError.Line != c.line || !strings.Contains(parseError.Message, c.message) {
			t.Errorf("%.40q: got %v, expected line %d: %s", c.text, err, c.line, c.message)
		}
	}
	if _, err := cube.Parse(nil); err == nil {
		t.Error("a nil reader returned no error")
	}
}

func TestLoad_ErrorsReportPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b.cube")
	if _, err := cube.Load(path); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("missing file: got %v", err)
	}
	if err := os.WriteFile(path, []byte("LUT_3D_SIZE 0"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := cube.Load(path); err == nil || !strings.HasPrefix(err.Error(), path+": line 1:") {
		t.Errorf("bad file: got %v", err)
	}
}

// checkParseInvariants requires an *Error or a table that is safe to index and to divide by.
func checkParseInvariants(t *testing.T, text []byte) {
	table, err := cube.Parse(strings.NewReader(string(text)))
	if err != nil {
		if _, ok := errors.AsType[*cube.Error](err); !ok {
			t.Fatalf("%q: untyped error %v", text, err)
		}
		return
	}
	check := func(low, high [3]float32, values [][3]float32, rows int) {
		for c := range 3 {
			if low[c] >= high[c] || len(values) != rows || rows < 2 {
				t.Fatalf("%q: range %v to %v with %d of %d rows", text, low, high, len(values), rows)
			}
			for _, v := range values {
				if math.IsNaN(float64(v[c])) || math.IsInf(float64(v[c]), 0) {
					t.Fatalf("%q: row %v", text, v)
				}
			}
		}
	}
	if s := table.Shaper; s != nil {
		check(s.Min, s.Max, s.Values, len(s.Values))
	}
	if l := table.Cube; l != nil {
		check(l.Min, l.Max, l.Values, l.Size*l.Size*l.Size)
	}
}

func FuzzParse(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		text := []byte("LUT_1D_SIZE 2\nDOMAIN_MIN -1 0 0\nLUT_3D_INPUT_RANGE 0 2\nLUT_3D_SIZE 2\n" + rampRows + swapRows)
		for range random.IntN(4) {
			text[random.IntN(len(text))] = text[random.IntN(len(text))]
		}
		f.Add(text)
	}
	f.Fuzz(checkParseInvariants)
}

func ExampleParse() {
	table, err := cube.Parse(strings.NewReader("TITLE \"Invert\"\nLUT_1D_SIZE 2\n1 1 1\n0 0 0\n"))
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(table.Title, table.Shaper.Values)
	// Output: Invert [[1 1 1] [0 0 0]]
}
