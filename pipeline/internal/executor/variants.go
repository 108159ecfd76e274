package executor

import (
	"iter"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/glcuda/glcuda/stage"
)

const (
	// sweepSteps is the number of evenly spaced values of a parameter, and of geometrically spaced ones.
	sweepSteps = 256
	// combinationCount is the number of random combinations of one stage's parameters.
	combinationCount = 256
	// maxFullyToggled is the length of the longest chain in which every run of stages is disabled in turn.
	maxFullyToggled = 32
)

// listVariants yields copies of a chain with runs of stages disabled, and with each stage's parameters
// swept over their ranges. A yielded chain is valid until the next one.
func listVariants(stages []stage.Stage) iter.Seq[[]stage.Stage] {
	return func(yield func([]stage.Stage) bool) {
		chain := make([]stage.Stage, len(stages))
		for i, s := range stages {
			chain[i] = cloneEnabled(s)
		}
		// What a stage converts depends on the enabled stage before it.
		for first := range len(chain) + 1 {
			for end := first; end <= len(chain); end++ {
				isShortRun := end-first <= 2 || first == 0
				if (isShortRun || len(chain) <= maxFullyToggled) && !yield(slices.Concat(chain[:first], chain[end:])) {
					return
				}
			}
		}
		for i, s := range chain {
			if s == stages[i] {
				continue
			}
			for chain[i] = range sweepParams(s) {
				if !yield(chain) {
					return
				}
			}
			chain[i] = s
		}
	}
}

// cloneEnabled returns an enabled shallow copy of a stage, or the stage itself if a copy would share its Base.
func cloneEnabled(s stage.Stage) stage.Stage {
	value := reflect.New(reflect.TypeOf(s).Elem())
	value.Elem().Set(reflect.ValueOf(s).Elem())
	clone := value.Interface().(stage.Stage)
	if clone.Common() == s.Common() {
		return s
	}
	clone.Common().Disabled = false
	return clone
}

// sweepParams yields one copy of a stage with each parameter at each of its sample values, and then with random combinations.
func sweepParams(original stage.Stage) iter.Seq[stage.Stage] {
	return func(yield func(stage.Stage) bool) {
		s := cloneEnabled(original)
		params := stage.Params(s)
		samples := make([][]string, len(params))
		for i, p := range params {
			initial := reflect.ValueOf(original).Elem()
			samples[i] = listSamples(p)
			for _, sample := range samples[i] {
				if p.Set(sample) == nil && !yield(s) {
					return
				}
			}
			reflect.ValueOf(s).Elem().Set(initial)
		}
		random := rand.New(rand.NewPCG(1, 1))
		for range combinationCount {
			for i, p := range params {
				if len(samples[i]) > 0 {
					_ = p.Set(samples[i][random.IntN(len(samples[i]))]) // an invalid value changes nothing
				}
			}
			if !yield(s) {
				return
			}
		}
	}
}

// listSamples returns values of a parameter in ascending order, densest near 0.
func listSamples(p stage.Param) (samples []string) {
	switch p.Kind {
	case stage.Bool:
		return []string{"false", "true"}
	case stage.Choice:
		return p.Choices
	case stage.Numbers: // a color or a curve, which a stage may omit while it is zero
		count := strings.Count(p.Get(), ",") + 1
		return []string{strings.Repeat("0 ", count), strings.Repeat(strconv.FormatFloat(min(p.Max, 1), 'g', -1, 32)+" ", count)}
	case stage.Number, stage.Integer:
	default:
		return nil
	}
	const smallest = 1.0 / 64
	values := []float64{min(max(0, p.Min), p.Max)}
	for i := range sweepSteps + 1 {
		t := float64(i) / sweepSteps
		values = append(values, p.Min+t*(p.Max-p.Min), smallest*math.Pow(max(p.Max, smallest)/smallest, t))
	}
	slices.Sort(values)
	for _, value := range values {
		if p.Kind == stage.Integer {
			value = math.Round(value)
		}
		samples = append(samples, strconv.FormatFloat(value, 'g', -1, 32))
	}
	return slices.Compact(samples)
}
