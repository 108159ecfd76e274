package main

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/engine"
)

// rig is what the cases share: the bridge, and whatever is slow to make.
type rig struct {
	bridge *gltex.Bridge
	ctx    *cudart.Context
	stream cudart.Stream
	log    io.Writer
	// shrink divides every size, and above 1 also cuts the repetitions. Tests set it.
	shrink int
	npp    func() (nppLibrary, error)

	glRows      [2]int // for each peerStyle, the pixels that a thread of a per-pixel shader processes, once tuned
	shaders     map[string]*shader
	engines     map[string]*engine.Engine // of the wide sweep, which keep their kernels from size to size
	floors      map[size]float64
	textureSets map[textureSetKey]*textureSet

	// Of the running case.
	owned        []io.Closer
	disagreement error
}

func newRig(bridge *gltex.Bridge, log io.Writer) *rig {
	return &rig{
		bridge: bridge, ctx: bridge.Context(), stream: bridge.Stream(), log: log, shrink: 1,
		shaders: map[string]*shader{}, engines: map[string]*engine.Engine{},
		floors: map[size]float64{}, textureSets: map[textureSetKey]*textureSet{},
	}
}

// check ends the running case if there is an error.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// closeAfterCase closes something when the running case ends.
func closeAfterCase[T io.Closer](r *rig, value T) T {
	r.owned = append(r.owned, value)
	return value
}

// run runs one case, and frees what it made, but for the images that the next one may need too.
func (r *rig) run(b benchmark) (measured result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
		for _, closer := range slices.Backward(r.owned) {
			err = errors.Join(err, closer.Close())
		}
		r.owned = nil
		err = errors.Join(err, r.freeUnusedTextures())
		if code := gl.GetError(); code != gl.NO_ERROR {
			err = errors.Join(err, fmt.Errorf("GL error %#x", code))
		}
	}()
	r.disagreement = nil
	if measured = b.run(r); r.disagreement != nil {
		err = fmt.Errorf("%w (ours %.1f µs, the peer %.1f, the floor %.1f)", r.disagreement, measured.ours, measured.peer, measured.floor)
	}
	return measured, err
}

// notef logs a detail of the running case.
func (r *rig) notef(format string, args ...any) { fmt.Fprintf(r.log, "#   "+format+"\n", args...) }
