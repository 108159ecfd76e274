package main

import (
	"fmt"
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// result is in µs. Zero stands for no peer, or no floor.
type result struct {
	ours, peer, floor float64
	allocations       float64 // by Go in one of our frames, where that is counted
}

func (m result) speedup() float64 { return m.peer / m.ours }

// target is a goal in words, and its test. The zero target is none.
type target struct {
	text string
	met  func(result) bool
}

func timesFaster(factor float64) target {
	return target{fmt.Sprintf("%g× the peer's speed", factor), func(m result) bool { return m.speedup() >= factor }}
}

func nearFloor(factor float64) target {
	return target{fmt.Sprintf("within %g× of the floor", factor), func(m result) bool { return m.ours <= factor*m.floor }}
}

func under(us float64) target {
	return target{fmt.Sprintf("at most %g µs", us), func(m result) bool { return m.ours <= us }}
}

func overPeerBy(us float64) target {
	return target{fmt.Sprintf("at most %g µs more than the peer", us), func(m result) bool { return m.ours <= m.peer+us }}
}

func withoutAllocating(t target) target {
	return target{t.text + ", with no allocation", func(m result) bool { return t.met(m) && m.allocations == 0 }}
}

func either(a, b target) target {
	return target{a.text + ", or " + b.text, func(m result) bool { return a.met(m) || b.met(m) }}
}

// benchmark is one case. Its run panics on failure.
type benchmark struct {
	name   string
	run    func(*rig) result
	target target
}

type group struct {
	name  string
	cases []benchmark
	// summary, if set, gives lines about the results, which are by name.
	summary func(map[string]result) []string
	// onRequest keeps the group out of the default run.
	onRequest bool
}

func groups() []group {
	return []group{
		{name: "latency", cases: latencyCases()}, // first, so that nothing has been compiled
		{name: "npp", cases: nppCases(pixel.Linear, either(timesFaster(2), nearFloor(1.25))), summary: meanSpeedup(3.5)},
		{name: "srgb", cases: nppCases(pixel.SRGB, target{}), summary: meanSpeedup(3)},
		{name: "fused", cases: []benchmark{{"4k", fusedCase(gltex.RGBA8), nearFloor(2)}}},
		{name: "fusion", cases: []benchmark{{"4k-rgba16f", fusedCase(gltex.RGBA16F), timesFaster(3.5)}}},
		{name: "glcompute", cases: []benchmark{{"film-4k", glComputeCase, timesFaster(2)}}},
		{name: "ds3d", cases: []benchmark{
			{"film-4k", mapPerStageCase(filmChain, fourK, gltex.RGBA8), timesFaster(4)},
			{"film-1080p", mapPerStageCase(filmChain, fullHD, gltex.RGBA8), timesFaster(5)},
		}},
		{name: "stages", cases: []benchmark{{"five-1080p", mapPerStageCase(fiveStages, fullHD, gltex.RGBA16F), withoutAllocating(timesFaster(4))}}},
		{name: "glframe", cases: glFrameCases(passPerEffect, 2, 2.5, 1.75)},
		{name: "uber", cases: glFrameCases(mergedByHand, 1.3, 1.3, 1.3)},
		{name: "placement", cases: placementCases()},
		{name: "batch", cases: []benchmark{{"eight-1080p", batchCase, timesFaster(4)}}},
		{name: "cpu", cases: []benchmark{{"film-1080p", cpuCase, withoutAllocating(overPeerBy(15))}}},
		{name: "scene", cases: []benchmark{
			{name: "ao", run: sceneCase("ao")},
			{name: "taa", run: sceneCase("taa")},
			{"dof", sceneCase("dof(focus=4, fstop=1.4)"), under(140)},
			{"all", sceneCase("ao taa dof(focus=4, fstop=1.4)"), under(250)},
		}},
		{name: "modern", cases: modernCases()},
		{name: "video", cases: []benchmark{
			{"i420-slices", videoCase(yuv.I420, false), under(338)},
			{"i420-pinned", videoCase(yuv.I420, true), under(1000)},
			{"nv12-pinned", videoCase(yuv.NV12, true), under(1000)},
		}},
		{name: "hdr", cases: hdrCases()},
		{name: "tensor", cases: tensorCases(), summary: meanSpeedup(2)},
		{name: "transfer", cases: transferCases()},
		{name: "wide", cases: wideCases(), summary: wideSummary, onRequest: true},
		{name: "widegl", cases: wideGLCases(), summary: wideGLSummary, onRequest: true},
	}
}

// glFrameCases takes the target speed-ups of the film chain at 1080p and at 4K, and of the heavy chain.
func glFrameCases(style peerStyle, film1080p, film4K, heavy float64) []benchmark {
	return []benchmark{
		{"film-1080p", glFrameCase(filmChain, fullHD, style), withoutAllocating(timesFaster(film1080p))},
		{"heavy-1080p", glFrameCase(heavyChain, fullHD, style), withoutAllocating(timesFaster(heavy))},
		{"film-4k", glFrameCase(filmChain, fourK, style), withoutAllocating(timesFaster(film4K))},
		{"heavy-4k", glFrameCase(heavyChain, fourK, style), withoutAllocating(timesFaster(heavy))},
		{name: "film-8k", run: glFrameCase(filmChain, eightK, style)},
	}
}

// meanSpeedup holds the geometric mean to a target.
func meanSpeedup(factor float64) func(map[string]result) []string {
	return func(results map[string]result) []string {
		logs := 0.0
		for _, m := range results {
			logs += math.Log(m.speedup())
		}
		mean := result{ours: 1, peer: math.Exp(logs / float64(len(results)))}
		return []string{fmt.Sprintf("the geometric mean of %d cases is %s", len(results), verdict(mean, timesFaster(factor)))}
	}
}
