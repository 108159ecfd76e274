package stage_test

import (
	"math"
	"testing"
	"time"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

type noWork struct{ stage.Base }

func (*noWork) Declare(*stage.Graph) {}

type sharedParams struct {
	Count int16 `range:"-9,-1" default:"-3" help:"-"`
}

// numeric has parameters of types that no built-in effect has.
type numeric struct {
	noWork
	Precise float64       `range:"0.1,9" default:"0.123456789012" help:"-"`
	Level   uint8         `help:"-"`
	Seed    uint64        `help:"-"`
	Delay   time.Duration `help:"-"`
	Weights []float32     `range:"-1,1" default:"[0.5, 1]" help:"-"`
	Corner  [2]int32      `help:"-"`
	sharedParams
}

func TestParams_SupportEveryNumericType(t *testing.T) {
	s := stage.New[numeric]()
	expect.Text(t, chain.Format([]stage.Stage{s}), "numeric(precise=0.123456789012, level=0, seed=0, delay=0, weights=[0.5, 1], corner=[0, 0], count=-3)")
	for name, c := range map[string]struct{ valid, invalid string }{
		"precise": {"0.30000000000000004", "0.09999999999"},
		"level":   {"255", "256"},
		"seed":    {"18446744073709551615", "18446744073709551616"},
		"delay":   {"-9007199254740993", "1.5"},
		"weights": {"[1, 0, -0.1]", "[0, 2]"},
		"corner":  {"[-2147483648, 16777217]", "[0, 2147483648]"},
		"count":   {"-9", "0"},
	} {
		p := expect.Must(stage.FindParam(s, name))(t)
		expect.OK(t, p.Set(c.valid))
		if expect.Error(t, p.Set(c.invalid), cudart.ErrInvalid, name+"="); p.Get() != c.valid {
			t.Errorf("%s is %s, expected %s", name, p.Get(), c.valid)
		}
	}
	expect.OK(t, stage.Check(s))
	s.Weights[2] = float32(math.NaN())
	expectRejection(t, "weights=[1 0 NaN]", s)
}

func TestWithDefaults_FillsEveryNumericType(t *testing.T) {
	s := &numeric{Level: 7}
	var filled numeric
	allocations := testing.AllocsPerRun(1, func() {
		filled = stage.WithDefaults(s)
		expect.OK(t, stage.Check(s))
	})
	if filled.Precise != 0.123456789012 || filled.Count != -3 || filled.Level != 7 || allocations != 0 {
		t.Errorf("got %+v, with %v allocations", filled, allocations)
	}
}

func TestParam_TypedAccessors(t *testing.T) {
	s := &custom{}
	p := stage.Params(s)
	expect.Equal(t, []float64{p[0].Float()}, []float64{2})
	for _, err := range []error{p[0].SetFloat(0.75), p[1].SetInt(4), p[2].SetBool(true), p[3].SetInt(int(stage.Area)), p[4].SetFloats(0, 0.5, 1)} {
		expect.OK(t, err)
	}
	for _, err := range []error{
		p[0].SetFloat(math.NaN()), p[0].SetBool(true), p[0].SetFloats(1), p[1].SetFloat(1.5), p[2].SetInt(2), p[3].SetInt(-1), p[3].SetInt(99),
		p[4].SetFloats(0, 1), p[4].SetFloats(1, 1, 2), p[4].SetFloat(1), expect.ErrorOf(stage.FindParam(s, "hidden")),
	} {
		expect.Error(t, err, cudart.ErrInvalid)
	}
	p[4].StepComponent(2, -5)
	if s.GlowSize != 0.75 || p[1].Int() != 4 || !p[2].Bool() || s.Filter != stage.Area {
		t.Errorf("got %+v", s)
	}
	expect.Equal(t, p[4].Floats(), []float64{0, 0.5, 0.5})
}

func TestParamSet_LeavesCopiesOfAListUnchanged(t *testing.T) {
	original := stage.New[numeric]()
	copied := *original
	expect.Must(stage.FindParam(&copied, "weights"))(t).StepComponent(0, 1)
	expect.Equal(t, append(copied.Weights, original.Weights...), []float32{0.6, 1, 0.5, 1})
}

func TestCheck_RejectsInvalidTags(t *testing.T) {
	expectRejection(t, "field A has a help tag: its type (complex64)", &struct {
		noWork
		A complex64 `help:"-"`
	}{})
	expectRejection(t, `range ("0..1")`, &struct {
		noWork
		A float32 `range:"0..1" help:"-"`
	}{})
	expectRejection(t, "default a=2", &struct {
		noWork
		A float32 `range:"0,1" default:"2" help:"-"`
	}{})
	expectRejection(t, "must be exported", &struct {
		noWork
		a float32 `help:"-"`
	}{a: 1})
}
