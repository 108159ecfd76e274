package main

import (
	"errors"
	"fmt"

	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
)

// rotation is how many images a case cycles through, so that it does not measure the cache.
const rotation = 4

type size struct{ width, height int }

var (
	fullHD = size{1920, 1080}
	fourK  = size{3840, 2160}
	eightK = size{7680, 4320}
)

func (s size) String() string {
	switch s {
	case fullHD:
		return "1080p"
	case fourK:
		return "4k"
	case eightK:
		return "8k"
	}
	return fmt.Sprintf("%dx%d", s.width, s.height)
}

func (r *rig) scaled(s size) size {
	return size{ceilDiv(s.width, r.shrink), ceilDiv(s.height, r.shrink)}
}

func sizeOf(t *gltex.Texture) size { return size{t.Width(), t.Height()} }

func bytesOf(t *gltex.Texture) int { return t.Width() * t.Height() * t.Format().ArrayFormat().Bytes() }

type textureSetKey struct {
	role   string
	size   size
	format gltex.Format
	count  int
}

type textureSet struct {
	textures []*gltex.Texture
	used     bool // by the running case
}

// textures gives count textures of noise with the default color. Cases that follow one another share those of a role.
func (r *rig) textures(role string, s size, format gltex.Format, count int) []*gltex.Texture {
	key := textureSetKey{role, s, format, count}
	p := r.textureSets[key]
	if p == nil {
		p = &textureSet{}
		r.textureSets[key] = p
	}
	for len(p.textures) < count {
		texture := must(r.bridge.NewTexture(r.scaled(s).width, r.scaled(s).height, format))
		r.renderer(format, len(p.textures))(texture)
		p.textures = append(p.textures, texture)
	}
	p.used = true
	setColor(pixel.Color{}, p.textures...)
	return p.textures
}

// renderer fills a texture with noise, in GL.
func (r *rig) renderer(format gltex.Format, seed int) draw {
	hdr := float32(0)
	if format.ArrayFormat().IsFloat() {
		hdr = 1
	}
	return r.shader("render", "", size{1, 1}).bind(uniforms{"seed": {float32(seed)}, "hdr": {hdr}})
}

func setColor(color pixel.Color, textures ...*gltex.Texture) {
	for _, t := range textures {
		t.SetColor(color)
	}
}

// freeUnusedTextures frees the textures that the last case did not ask for.
func (r *rig) freeUnusedTextures() (err error) {
	for key, p := range r.textureSets {
		if !p.used {
			for _, t := range p.textures {
				err = errors.Join(err, t.Close())
			}
			delete(r.textureSets, key)
		}
		p.used = false
	}
	return err
}

func download(t *gltex.Texture) []byte {
	pixels := make([]byte, bytesOf(t))
	check(t.DownloadBytes(pixels, 0))
	return pixels
}
