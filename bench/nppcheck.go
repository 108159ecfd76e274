package main

import (
	"errors"
	"math"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/internal/testutil/reference"
)

// imageKind is the image on which an operation is compared.
type imageKind int

const (
	noise   imageKind = iota
	gray              // noise with equal channels
	stripes           // noise that is constant along each row
	smooth            // waves that change by less than two codes a pixel
)

// newProbeImages turns noise into one image for each side. NPP knows nothing of sRGB, so it gets the
// same values in linear codes, and the image keeps to the values that both encodings can hold.
func newProbeImages(pixels []byte, s size, kind imageKind, encoding pixel.Encoding) (ours, nppPixels []byte) {
	switch kind {
	case gray:
		for i := 0; i < len(pixels); i += 4 {
			pixels[i+1], pixels[i+2] = pixels[i], pixels[i]
		}
	case stripes:
		for y := range s.height {
			row := pixels[4*y*s.width:][:4*s.width]
			for i := 4; i < len(row); i *= 2 {
				copy(row[i:], row[:i])
			}
		}
	case smooth:
		return waves(s, encoding), waves(s, pixel.Linear)
	}
	if encoding == pixel.Linear {
		return pixels, pixels
	}
	var shared [][2]byte
	for encoded := range 256 {
		if linear := reference.DecodeSRGB(float64(encoded) / 255); math.Abs(255*linear-float64(code(linear))) < 0.1 {
			shared = append(shared, [2]byte{byte(encoded), code(linear)})
		}
	}
	nppPixels = make([]byte, len(pixels))
	for i, v := range pixels {
		if nppPixels[i] = v; i%4 != 3 {
			pair := shared[int(v)*len(shared)>>8]
			pixels[i], nppPixels[i] = pair[0], pair[1]
		}
	}
	return pixels, nppPixels
}

func waves(s size, encoding pixel.Encoding) []byte {
	var period [512][2]byte // for color, and for alpha
	for i := range period {
		linear := 0.55 + 0.4*math.Sin(2*math.Pi*float64(i)/float64(len(period)))
		if period[i] = [2]byte{code(linear), code(linear)}; encoding == pixel.SRGB {
			period[i][0] = code(reference.EncodeSRGB(linear))
		}
	}
	pixels := make([]byte, 0, 4*s.width*s.height)
	for y := range s.height {
		for x := range s.width {
			pixels = append(pixels, period[x%512][0], period[y%512][0], period[(x+y)%512][0], period[(x-y)&511][1])
		}
	}
	return pixels
}

// codeDistances holds the distance from each of our codes to each of NPP's, in whichever encoding has the larger steps there.
func codeDistances(encoding pixel.Encoding) *[256][256]byte {
	var table [256][256]byte
	for ours := range table {
		for nppPixels := range table {
			table[ours][nppPixels] = distance(byte(ours), byte(nppPixels))
			if encoding == pixel.SRGB {
				table[ours][nppPixels] = min(distance(code(reference.DecodeSRGB(float64(ours)/255)), byte(nppPixels)), distance(byte(ours), code(reference.EncodeSRGB(float64(nppPixels)/255))))
			}
		}
	}
	return &table
}

// difference is the greatest distance between our image and NPP's, where the two define the same.
func (c *nppCase) difference(ours, nppPixels []byte, s size, encoding pixel.Encoding) (worst byte) {
	distances, compared := codeDistances(encoding), 0
	for y := c.inset; y < s.height-c.inset; y++ {
		for i := 4 * (y*s.width + c.inset); i < 4*((y+1)*s.width-c.inset); i += 4 {
			a, b := (*[4]byte)(ours[i:]), (*[4]byte)(nppPixels[i:])
			for channel := range 3 {
				if b[channel] > 0 || !c.positiveOnly {
					worst, compared = max(worst, distances[a[channel]][b[channel]]), compared+1
				}
			}
			if !c.ignoreAlpha {
				worst = max(worst, distance(a[3], b[3]))
			}
		}
	}
	if compared < s.width*s.height {
		check(errors.New("too little of NPP's image can be compared"))
	}
	return worst
}
