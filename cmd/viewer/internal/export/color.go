package export

import (
	"slices"

	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/imagefile"
	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cudart/pixel"
	"github.com/glcuda/glcuda/stage"
)

const gamutLoss = "colors outside the sRGB gamut"

// hasEffects reports whether any stage of the chain is enabled.
func (c *conversion) hasEffects() bool {
	return slices.ContainsFunc(c.Chain.Stages, func(s stage.Stage) bool { return !s.Common().Disabled })
}

// setConversion surrounds the chain with a color conversion, and appends sinks.
func (r *renderer) setConversion(conversion colorspace.Conversion, sinks ...stage.Stage) error {
	r.inputColor = conversion.Input
	var sources []stage.Stage
	if r.source == nil {
		sources = []stage.Stage{&r.videoSource}
	}
	return r.pipeline.SetStages(slices.Concat(sources, conversion.Before, r.Chain.Stages, conversion.After, sinks)...)
}

// selectColorTags returns the tags of an image output. source describes the input, and needs no pixels.
// isSameSpace is as for [imagefile.Format.SelectColorTags].
func (c *conversion) selectColorTags(format imagefile.Format, source *imagefile.Image) (tags imagefile.ColorTags, isSameSpace bool) {
	switch {
	case c.OutputColor.IsHDR():
		tags, _ = imagefile.NewColorTags(c.OutputColor, 0) // PQ and HLG are supported
		return tags, false
	case c.OutputColor == colorspace.SDRVideo:
		return format.NewSRGBTags(), false
	}
	return format.SelectColorTags(source, c.hasEffects())
}

// mayClipGamut reports whether format, with tags, may be unable to hold the colors of an input image.
func (c *conversion) mayClipGamut(format imagefile.Format, tags imagefile.ColorTags) bool {
	source := c.Input.Image
	return source != nil && format != imagefile.EXR && c.OutputColor == colorspace.CICP{} &&
		!source.Space.HasSRGBPrimaries() && !source.Space.Color.IsHDR() && tags.Space.HasSRGBPrimaries()
}

// removeAvoidedLosses runs the last frame again without clipping, and removes the losses that its result does not have.
func (r *imageRenderer) removeAvoidedLosses(losses []string) ([]string, error) {
	if r.OutputColor.IsHDR() {
		return slices.DeleteFunc(losses, func(loss string) bool { return loss == imagefile.ValuesAboveOne }), nil
	}
	if !slices.Contains(losses, imagefile.ValuesAboveOne) && !slices.Contains(losses, gamutLoss) {
		return losses, nil
	}
	linear := imagefile.New(r.result.Width, r.result.Height, imagefile.Float32)
	texture, err := input.NewTexture(r.bridge, linear.Width, linear.Height, linear.Depth, pixel.Color{Alpha: r.result.Alpha})
	if err != nil {
		return nil, err
	}
	if err := r.runField(0, texture); err != nil {
		return nil, err
	}
	const tolerance, unlimited = 0.004, 1e38 // half a code at white
	err = texture.DownloadBytes(linear.Pixels, 0)
	return slices.DeleteFunc(losses, func(loss string) bool {
		return loss == imagefile.ValuesAboveOne && !linear.HasValueOutside(-unlimited, 1+tolerance) || loss == gamutLoss && !linear.HasValueOutside(-tolerance, unlimited)
	}), err
}
