// Command presetimages writes the presets' static images to the current directory.
package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"log"
	"math"
	"math/rand/v2"
	"os"
)

func main() {
	writeImage("focus.png", 128, 72, func(x, y float64) float64 { return 1 - smoothstep(0.35, 0.75, math.Hypot(x/64-1, y/36-1)) })

	type spot struct{ x, y, radius, density float64 }
	random, spots := rand.New(rand.NewPCG(1, 2)), make([]spot, 260)
	for i := range spots {
		size := math.Pow(random.Float64(), 3)
		spots[i] = spot{640 * random.Float64(), 360 * random.Float64(), 2 + 26*size, (0.45 - 0.3*size) * (0.3 + random.Float64())}
	}
	writeImage("dirt.png", 640, 360, func(x, y float64) float64 {
		value := 0.1
		for _, s := range spots {
			value += s.density * (1 - smoothstep(0.75*s.radius, s.radius, math.Hypot(x-s.x, y-s.y)))
		}
		return min(value, 1)
	})
}

func smoothstep(low, high, v float64) float64 {
	t := min(max((v-low)/(high-low), 0), 1)
	return t * t * (3 - 2*t)
}

func writeImage(path string, width, height int, valueAt func(x, y float64) float64) {
	img := image.NewGray(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetGray(x, y, color.Gray{Y: uint8(255*valueAt(float64(x)+0.5, float64(y)+0.5) + 0.5)})
		}
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, img); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(path, encoded.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}
