package main

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/x448/float16"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/reference"
)

// tolerance is how many 8-bit code values our image and a peer's may differ by.
const tolerance = 2

func code(v float64) byte { return byte(math.Round(255 * min(max(v, 0), 1))) }

func distance(a, b byte) byte { return max(a, b) - min(a, b) }

// readCodes reads an RGBA8 texture, or an RGBA16F one as a display would show it.
func readCodes(t *gltex.Texture) []byte {
	pixels := download(t)
	if t.Format() == gltex.RGBA8 {
		return pixels
	}
	var table [1 << 16]byte
	for bits := range table {
		table[bits] = code(reference.EncodeSRGB(float64(float16.Frombits(uint16(bits)).Float32())))
	}
	for i := range len(pixels) / 2 {
		pixels[i] = table[binary.LittleEndian.Uint16(pixels[2*i:])]
	}
	return pixels[:len(pixels)/2]
}

// checkDifference fails the case if the worst difference is past the tolerance. The case runs on, so that the failure shows its times.
func (r *rig) checkDifference(worst byte, where string) {
	if worst > tolerance {
		r.disagreement = fmt.Errorf("the images differ by %d code values, %s", worst, where)
	} else {
		r.notef("the images agree within %d", worst)
	}
}

// checkAgreement compares two textures.
func (r *rig) checkAgreement(ours, peers *gltex.Texture) {
	a, b := readCodes(ours), readCodes(peers)
	worst, where := byte(0), 0
	for i := range a {
		if d := distance(a[i], b[i]); d > worst {
			worst, where = d, i
		}
	}
	r.checkDifference(worst, fmt.Sprintf("at (%d, %d) in channel %d", where/4%ours.Width(), where/4/ours.Width(), where%4))
}
