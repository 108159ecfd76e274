//go:build !gpu

package main

import "testing"

func TestNormalizeStaticNames_RemovesPathAndProcessID(t *testing.T) {
	const expected = "mov.u32 %r1, _ZZN6STATIC8taa_bodyEvE6colors;"
	for _, scope := range []string{"42_INTERNAL_0badf00d_6_taa_cu_04243c12_23442", "39_INTERNAL_12345678_6_taa_cu_04243c12_97"} {
		if got := normalizeStaticNames("mov.u32 %r1, _ZZN" + scope + "8taa_bodyEvE6colors;"); got != expected {
			t.Errorf("got %s, expected %s", got, expected)
		}
	}
}
