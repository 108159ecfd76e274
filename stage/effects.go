package stage

// Effect is a stage type, as the chain syntax names it.
type Effect struct {
	Name, Help string
	// New creates the stage, with each parameter at its default.
	New func() Stage
}

// Effects lists the built-in effects.
func Effects() []Effect {
	return []Effect{
		NewEffect[Exposure]("Multiplies linear RGB by a power of two."),
		NewEffect[AutoExposure]("Brings the image's mean luminance to middle gray, over time."),
		NewEffect[Tonemap]("Compresses high dynamic range for a display."),
		NewEffect[Grade]("White balance, saturation, hue, lift, gain, contrast, gamma, tonal ranges and curves."),
		NewEffect[Matrix]("Mixes the channels of linear RGB."),
		NewEffect[LUT]("Applies a .cube lookup table."),
		NewEffect[Vignette]("Fades to black or to a color toward the corners."),
		NewEffect[Grain]("Adds film grain, which follows the frame's seed."),
		NewEffect[Dither]("Hides banding, at the last quantization."),
		NewEffect[Blur]("Gaussian blur."),
		NewEffect[Box]("The mean over a square."),
		NewEffect[Sharpen]("A 3×3 unsharp mask."),
		NewEffect[Median]("Each channel's median over a square."),
		NewEffect[Bilateral]("Edge-preserving smoothing."),
		NewEffect[Sobel]("Each channel's gradient magnitude."),
		NewEffect[Dilate]("Each channel's maximum over a square."),
		NewEffect[Erode]("Each channel's minimum over a square."),
		NewEffect[Resize]("Changes the size, with antialiasing."),
		NewEffect[Crop]("Keeps a rectangle."),
		NewEffect[Pad]("Adds pixels around the image."),
		NewEffect[Flip]("Mirrors the image."),
		NewEffect[Rotate]("Turns the image counterclockwise."),
		NewEffect[Warp]("An affine or perspective transform."),
		NewEffect[Remap]("Takes each pixel from the position that a map gives."),
		NewEffect[Undistort]("Removes lens distortion, given OpenCV's calibration."),
		NewEffect[Mosaic]("Arranges several images in a grid."),
		NewEffect[Convolve]("The correlation with a matrix of weights."),
		NewEffect[Threshold]("Compares each channel with a level."),
		NewEffect[Colormap]("Shows data through a palette."),
		NewEffect[Statistics]("Measures the minimum, maximum, mean and histogram."),
		NewEffect[Lens]("Radial distortion and chromatic aberration."),
		NewEffect[FXAA]("Smooths jagged edges. Put it after tonemap."),
		NewEffect[SMAA]("Smooths jagged edges, and keeps more detail than fxaa. Put it after tonemap."),
		NewEffect[Upscale]("Edge-adaptive enlarging and sharpening, without ringing."),
		NewEffect[Deband]("Smooths the steps in quantized gradients."),
		NewEffect[Bloom]("Scatters bright pixels into a glow."),
		NewEffect[AO]("Ambient occlusion, from the frame's depth. Put it first."),
		NewEffect[TAA]("Temporal antialiasing and upsampling, from jittered frames with depth and motion."),
		NewEffect[DOF]("Depth of field with bokeh, from the frame's depth."),
		NewEffect[MotionBlur]("Smears moving surfaces, from the frame's depth and motion."),
		NewEffect[Save]("Names the current image, for later stages."),
		NewEffect[Load]("Makes a named image the current one."),
		NewEffect[Image]("Names a static image, which is uploaded once."),
		NewEffect[Blend]("Composites a named image over the current one."),
		NewEffect[Output]("Writes the current image to the frame's further output that has the stage's name."),
		NewEffect[Kernel]("Runs your own per-pixel function or kernel."),
	}
}
