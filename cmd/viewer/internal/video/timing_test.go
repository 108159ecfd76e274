package video

import (
	"slices"
	"testing"
	"time"
)

func TestTimestampFilter_GivesIncreasingTimes(t *testing.T) {
	for name, c := range map[string]struct{ decoded, expected []time.Duration }{ // in milliseconds
		"late start":  {[]time.Duration{1021, 1061, 1101}, []time.Duration{0, 40, 80}},
		"rounded":     {[]time.Duration{0, 41, 79, 130}, []time.Duration{0, 40, 80, 130}},
		"repeated":    {[]time.Duration{0, 40, 40, 80, 120}, []time.Duration{0, 40, 41, 80, 120}},
		"restarted":   {[]time.Duration{0, 40, 40, 40, 40, 40, 80}, []time.Duration{0, 40, 41, 42, 160, 200, 240}},
		"never valid": {[]time.Duration{0, 0, 0, 0, 0}, []time.Duration{0, 1, 2, 120, 160}},
	} {
		filter := timestampFilter{info: Info{Rate: Ratio{25, 1}}}
		var got []time.Duration
		for _, decoded := range c.decoded {
			got = append(got, filter.next(decoded*time.Millisecond)/time.Millisecond)
		}
		if !slices.Equal(got, c.expected) {
			t.Errorf("%s: got %d, expected %d", name, got, c.expected)
		}
	}
}

func TestApproximateRatio_RecoversFractions(t *testing.T) {
	for _, expected := range []Ratio{{1, 1}, {32, 27}, {10, 11}, {30000, 1001}, {1, 3}, {100, 1}} {
		if got := ApproximateRatio(expected.Float()); got != expected {
			t.Errorf("got %v, expected %v", got, expected)
		}
	}
}
