package gltex_test

import (
	"fmt"
	"log"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/soft"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/gltex/headless"
)

func Example() {
	context, err := headless.New(headless.Options{}) // or a window's context
	if err != nil {
		log.Panic(err)
	}
	defer context.Close()
	bridge, err := gltex.Open(gltex.Options{Device: soft.Device()}) // without a Device: the GPU behind GL
	if err != nil {
		log.Panic(err)
	}
	defer bridge.Close()

	texture, err := bridge.NewTexture(1, 1, gltex.RGBA8)
	if err != nil {
		log.Panic(err)
	}
	err = texture.Process(func(array cudart.Array, stream cudart.Stream) error {
		return array.Upload(stream, []byte{255, 128, 0, 255}, 0) // or launch a kernel on array.Surface()
	})
	if err != nil {
		log.Panic(err)
	}
	img, err := texture.Download()
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(texture.Route(), img.At(0, 0))
	// Output: copied {255 128 0 255}
}
