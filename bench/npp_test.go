package main

import (
	"strings"
	"testing"
)

// dilateOnHost stands in for NPP, and reads the margin as NPP does. It adds bias to the first red value.
func dilateOnHost(r *rig, bias byte) nppWay {
	return nppWay{"host", func(job *nppJob) error {
		width, height, pitch := int(job.width), int(job.height), int(job.sourcePitch)
		in, out := make([]byte, (height+2)*pitch), make([]byte, height*int(job.targetPitch))
		check(must(r.ctx.BorrowBuffer(job.source-uint64(pitch+4), len(in))).Download(r.stream, in))
		for y := range height {
			for i := range 4 * width {
				at := &out[y*int(job.targetPitch)+i]
				for tap := range 9 {
					*at = max(*at, in[(y+tap/3)*pitch+i+tap%3*4])
				}
			}
		}
		out[0] -= bias
		return must(r.ctx.BorrowBuffer(job.target, len(out))).Upload(r.stream, out)
	}}
}

func TestNPPIsHeldToTwoCodeValues(t *testing.T) {
	r := tinyRig(t)
	for _, test := range []struct {
		pattern  string
		bias     byte
		failures int
	}{{"npp/dilate", 2, 0}, {"npp/dilate", 3, 1}, {"srgb/dilate", 0, 0}, {"srgb/dilate", 9, 1}} {
		r.npp = func() (nppLibrary, error) { return nppLibrary{"dilate": {dilateOnHost(r, test.bias)}}, nil }
		if failures, _ := r.runGroups(must(selectCases(groups(), []string{test.pattern})), &strings.Builder{}); failures != test.failures {
			t.Errorf("%s with a peer %d off: %d failures, expected %d", test.pattern, test.bias, failures, test.failures)
		}
	}
}
