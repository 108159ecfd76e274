// Package offscreen is the set-up of the examples that need no window.
package offscreen

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"log"
	"os"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
)

// Save opens a bridge to the GPU, or else to the software device, and writes what render returns as a PNG file.
func Save(path string, render func(*gltex.Bridge) (image.Image, error)) error {
	log.SetFlags(0)
	context, err := headless.New(headless.Options{})
	if err != nil {
		return err
	}
	defer context.Close()

	bridge, err := gltex.Open(gltex.Options{})
	if errors.Is(err, cudart.ErrUnavailable) {
		log.Printf("using the software device (%v)", err)
		bridge, err = gltex.Open(gltex.Options{Device: soft.Device()})
	}
	if err != nil {
		return err
	}
	defer bridge.Close()

	img, err := render(bridge)
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := png.Encode(&file, img); err != nil {
		return err
	}
	if err := os.WriteFile(path, file.Bytes(), 0o644); err != nil {
		return err
	}
	log.Println("wrote", path)
	return nil
}
