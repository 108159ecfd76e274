package main

import (
	"errors"
	"image"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// batchSize is the most images that share one map.
const batchSize = 8

var errStopped = errors.New("the server has stopped")

// server takes images from any goroutine, and processes them on the one that has the GL context.
type server struct {
	jobs    chan job
	stopped chan struct{}
}

type job struct {
	img   image.Image
	reply chan result
}

type result struct {
	img image.Image
	err error
}

func newServer() *server { return &server{make(chan job), make(chan struct{})} }

// process is safe for concurrent use.
func (s *server) process(img image.Image) (image.Image, error) {
	reply := make(chan result, 1)
	select {
	case s.jobs <- job{img, reply}:
		r := <-reply
		return r.img, r.err
	case <-s.stopped:
		return nil, errStopped
	}
}

// serve runs on the bridge's goroutine, until stop is closed or the GPU is lost.
func (s *server) serve(bridge *gltex.Bridge, stop <-chan struct{}, stages ...stage.Stage) error {
	defer close(s.stopped)
	p, err := pipeline.New(bridge, stages...)
	if err != nil {
		return err
	}
	defer p.Close()
	var inputs [batchSize]*gltex.Texture
	for i := range inputs {
		if inputs[i], err = bridge.NewTexture(1, 1, gltex.RGBA8); err != nil {
			return err
		}
		defer inputs[i].Close()
	}
	for err == nil {
		select {
		case first := <-s.jobs:
			runBatch(p, inputs[:], s.gather(first))
			err = bridge.Context().Health()
		case <-stop:
			return nil
		}
	}
	return err
}

// gather adds the jobs that are waiting already.
func (s *server) gather(first job) []job {
	batch := []job{first}
	for len(batch) < batchSize {
		select {
		case next := <-s.jobs:
			batch = append(batch, next)
		default:
			return batch
		}
	}
	return batch
}

// runBatch answers every job. One bad image does not fail the others.
func runBatch(p *pipeline.Pipeline, inputs []*gltex.Texture, jobs []job) {
	frames, outputs := make([]pipeline.Frame, len(jobs)), make([]*gltex.Texture, len(jobs))
	var err error
	for i, j := range jobs {
		frames[i].Color, err = inputs[i], errors.Join(err, inputs[i].Upload(j.img))
	}
	if err == nil {
		p.Reset() // one client's image is not the next one's history
		err = p.RunBatch(frames, outputs)
	}
	for i, j := range jobs {
		switch {
		case err == nil:
			img, err := outputs[i].Download()
			j.reply <- result{img, err}
		case len(jobs) > 1:
			runBatch(p, inputs, jobs[i:i+1])
		default:
			j.reply <- result{nil, err}
		}
	}
}
