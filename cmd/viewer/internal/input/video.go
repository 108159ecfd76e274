package input

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/pipeline/yuv"
	"github.com/glcuda/glcuda/stage"
)

// NextVideoFrame is [video.Reader.Next], with the file's name in its errors.
func (f *File) NextVideoFrame() (video.Frame, error) {
	frame, err := f.Video.Next()
	return frame, f.wrapError(err)
}

// IsStoredAt reports whether path refers to this input's file, by any name.
func (f *File) IsStoredAt(path string) bool {
	opened, openedErr := f.stream.Stat()
	other, otherErr := os.Stat(path)
	return openedErr == nil && otherErr == nil && os.SameFile(opened, other)
}

// videoPlayer shows a video in real time, and drops frames to keep up. It shows each field of interlaced video in turn.
type videoPlayer struct {
	file       *File
	source     yuv.Source
	pipeline   *pipeline.Pipeline
	texture    *gltex.Texture // the conversion of source
	color      pixel.Color    // of source
	hdrTexture *gltex.Texture // keeps the encoding of HDR video, so that it is tone mapped after the chain; nil for SDR

	started   bool
	startTime float64       // the request time at the first frame
	frameTime time.Duration // of the frame in source
}

func newPlayer(bridge *gltex.Bridge, f *File) (Source, error) {
	info := f.Video.Info
	conversion := info.Space.ConvertTo(colorspace.Space{})
	player := &videoPlayer{file: f, color: conversion.Input}
	var err error
	if player.pipeline, err = f.newPipeline(bridge, append([]stage.Stage{&player.source}, conversion.Before...)...); err != nil {
		return nil, err
	}
	if color := conversion.Input; color.IsHDR() {
		if info.Format.Alpha {
			color.Alpha = pixel.Straight
		}
		if player.hdrTexture, err = NewTexture(bridge, info.Width, info.Height, imagefile.Uint16, color); err != nil {
			player.Close()
			return nil, err
		}
	}
	return player, nil
}

func (p *videoPlayer) Frame(request FrameRequest) (pipeline.Frame, error) {
	previousField := p.source.Image.Field
	advanced, err := p.advanceTo(request.Time)
	if err != nil {
		return request.frame(p.texture), err
	}
	info := &p.file.Video.Info
	if fields := info.Fields(); request.Time-p.startTime >= (p.frameTime + info.Interval(1)/2).Seconds() {
		p.source.Image.Field = fields[len(fields)-1]
	}
	if advanced || p.source.Image.Field != previousField {
		p.source.Image.Color = p.color
		p.texture, err = p.pipeline.Run(pipeline.Frame{Output: p.hdrTexture})
	}
	return request.frame(p.texture), err
}

// advanceTo reads the frames that are due at time now. It blocks only for a video's first frame.
func (p *videoPlayer) advanceTo(now float64) (advanced bool, err error) {
	for {
		if next, ready := p.file.Video.Peek(); p.started && (!ready || p.startTime+next.Seconds() > now) {
			return advanced, nil
		}
		switch frame, err := p.file.NextVideoFrame(); {
		case err == nil:
			p.source.Image, p.frameTime, advanced = p.file.Video.Info.Packed(cudart.Host(frame.Pixels)), frame.Time, true
			if !p.started {
				p.started, p.startTime = true, now
				return true, nil
			}
		case !errors.Is(err, io.EOF):
			return advanced, err
		case advanced || p.file.reopen == nil: // show the last frame before looping; a pipe cannot loop
			return advanced, nil
		default:
			if err := p.file.rewind(); err != nil {
				return false, err
			}
			p.started = false
		}
	}
}

func (p *videoPlayer) Close() {
	_ = p.pipeline.Close()
	if p.hdrTexture != nil {
		_ = p.hdrTexture.Close()
	}
}
