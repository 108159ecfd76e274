// Command server makes thumbnails of images that many goroutines submit, as a render server's handlers would.
// It writes them side by side to server.png.
package main

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"log"
	"sync"

	"github.com/glcuda/glcuda/examples/internal/offscreen"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/stage"
)

const clients, side = 12, 32

func main() {
	if err := offscreen.Save("server.png", render); err != nil {
		log.Fatal(err)
	}
}

func render(bridge *gltex.Bridge) (image.Image, error) {
	s, sheet, errs := newServer(), image.NewRGBA(image.Rect(0, 0, clients*side, side)), make([]error, clients)
	var handlers sync.WaitGroup
	for i := range clients {
		handlers.Go(func() {
			var thumbnail image.Image
			if thumbnail, errs[i] = s.process(flag(40+8*i, uint8(20*i))); errs[i] == nil {
				draw.Draw(sheet, thumbnail.Bounds().Add(image.Pt(i*side, 0)), thumbnail, image.Point{}, draw.Src)
			}
		})
	}
	done := make(chan struct{})
	go func() {
		handlers.Wait()
		close(done)
	}()
	err := s.serve(bridge, done, &stage.Resize{Width: side, Height: side, Filter: stage.Area}, &stage.Sharpen{Amount: 0.3})
	<-done
	return sheet, errors.Join(append(errs, err)...)
}

// flag is a square, white below and colored above.
func flag(size int, red uint8) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, size, size))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(0, 0, size, size/2), image.NewUniform(color.RGBA{red, 100, 255 - red, 255}), image.Point{}, draw.Src)
	return img
}
