package main

import (
	"image"
	"image/color"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
)

func TestServer_AnswersEachClientWithItsImage(t *testing.T) {
	sheet := expect.Must(render(gltest.Bridge(t)))(t)
	for i := range clients {
		got := []color.Color{sheet.At(i*side+5, 5), sheet.At(i*side+5, side-5)}
		expect.Equal(t, got, []color.Color{color.RGBA{uint8(20 * i), 100, uint8(255 - 20*i), 255}, color.RGBA{255, 255, 255, 255}})
	}
}

func TestServer_InvalidImageFailsAlone(t *testing.T) {
	bridge := gltest.Bridge(t)
	p := expect.Must(pipeline.New(bridge))(t)
	defer p.Close()
	inputs := []*gltex.Texture{expect.Must(bridge.NewTexture(1, 1, gltex.RGBA8))(t), expect.Must(bridge.NewTexture(1, 1, gltex.RGBA8))(t)}
	bad, good := job{&image.RGBA{}, make(chan result, 1)}, job{flag(4, 7), make(chan result, 1)}
	runBatch(p, inputs, []job{bad, good})
	expect.Error(t, (<-bad.reply).err, cudart.ErrInvalid)
	if r := <-good.reply; r.err != nil || r.img.At(0, 0) != good.img.At(0, 0) {
		t.Errorf("the good image gave %v", r)
	}
}

func TestServer_RejectsClientsAfterStartupFailure(t *testing.T) {
	s := newServer()
	expect.Error(t, s.serve(nil, nil), cudart.ErrInvalid)
	expect.Error(t, expect.ErrorOf(s.process(flag(4, 0))), errStopped)
}
