package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/stage"
)

// tinyRig shrinks 4K to 64×36.
func tinyRig(t *testing.T) *rig {
	r := newRig(gltest.Bridge(t), t.Output())
	r.shrink = 60
	return r
}

func TestCasesRunAndAgree(t *testing.T) {
	patterns := []string{"wide/*-rgba16f-256x256", "wide/exposure-*", "wide/memory-6-stages", "widegl/[st]*-rgba8-1921x1081", "placement/film-1080p"}
	for _, g := range groups() {
		if !g.onRequest && g.name != "npp" && g.name != "srgb" && g.name != "placement" {
			patterns = append(patterns, g.name)
		}
	}
	r := tinyRig(t)
	for _, g := range must(selectCases(groups(), patterns)) {
		var out strings.Builder
		failures, _ := r.runGroups([]group{g}, &out)
		if lines := strings.Count(out.String(), "\n"); failures > 0 || lines != len(g.cases) {
			t.Errorf("%s: %d cases gave %d lines and %d failures", g.name, len(g.cases), lines, failures)
		}
	}
}

func TestAFailureStopsOnlyItsCase(t *testing.T) {
	var out strings.Builder
	failures, left := tinyRig(t).runGroups([]group{{name: "g", cases: []benchmark{
		{name: "broken", run: func(r *rig) result { must(r.ctx.Alloc(-1)); return result{} }},
		{name: "different", run: func(r *rig) result {
			noise := r.textures("input", fourK, gltex.RGBA16F, 2)
			r.checkAgreement(noise[0], noise[1])
			return result{ours: 1}
		}},
		{name: "good", run: func(*rig) result { return result{ours: 1.26, floor: 1} }},
	}}}, &out)
	if expected := "g\tgood\t1.3\t-\t1.0\n"; out.String() != expected || failures != 2 || len(left) != 0 {
		t.Errorf("got %q, %d failures and %v left; expected %q and 2 failures", out.String(), failures, left, expected)
	}
}

func TestSelectCases(t *testing.T) {
	names := func(patterns ...string) (list []string) {
		for _, g := range must(selectCases(groups(), patterns)) {
			for _, b := range g.cases {
				list = append(list, g.name+"/"+b.name)
			}
		}
		return list
	}
	if got, expected := names("fused", "npp/blur*"), []string{"npp/blur5", "npp/blur13", "npp/blur49", "fused/4k"}; !slices.Equal(got, expected) {
		t.Errorf("got %v, expected %v", got, expected)
	}
	if all := names(); !slices.Contains(all, "srgb/matrix") || slices.Contains(all, names("wide")[0]) {
		t.Errorf("the default run is %v", all)
	}
	if _, err := selectCases(groups(), []string{"fused", "nope"}); err == nil || !strings.Contains(err.Error(), `"nope"`) {
		t.Errorf("an unknown group gives %v", err)
	}
}

func TestWideHasEveryEffect(t *testing.T) {
	covered := []string{"kernel", "save", "load", "image", "output"} // the user's own, and those with no kernel
	for _, effect := range wideEffects() {
		covered = append(covered, stage.EffectName(effect.stage(fullHD)))
	}
	for _, effect := range stage.Effects() {
		if !slices.Contains(covered, effect.Name) {
			t.Errorf("%s is not timed", effect.Name)
		}
	}
}
