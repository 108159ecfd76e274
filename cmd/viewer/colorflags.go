package main

import (
	"github.com/glcuda/glcuda/cmd/viewer/internal/colorspace"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// colorFlags override a video's color tags, and select the output's color space.
type colorFlags struct {
	Matrix           *string                `enum:"601,709,2020" placeholder:"601|709|2020" help:"The input video's color matrix, if the file's tag is missing or wrong."`
	Primaries        *string                `enum:"709,2020,p3,pal,ntsc" placeholder:"709|2020|p3|pal|ntsc" help:"Likewise, its primaries."`
	Transfer         *string                `enum:"709,srgb,linear,pq,hlg" placeholder:"709|srgb|linear|pq|hlg" help:"Likewise, its transfer function."`
	MasteringDisplay video.MasteringDisplay `placeholder:"G(X,Y)B(X,Y)R(X,Y)WP(X,Y)L(MAX,MIN)" help:"Likewise, its HDR mastering display, as for x265."`
	ContentLight     video.ContentLight     `placeholder:"MAXCLL,MAXFALL" help:"Likewise, its HDR light levels in cd/m²."`
	OutColor         *string                `enum:"sdr,pq,hlg" placeholder:"sdr|pq|hlg" help:"The output's color space. The default is the input's, if the format can hold it."`
}

// lookUpFlag returns the zero value for a flag that is not set.
func lookUpFlag[T any](flag *string, values map[string]T) (zero T) {
	if flag == nil {
		return zero
	}
	return values[*flag]
}

func (c colorFlags) newVideoOptions() video.Options {
	return video.Options{
		Matrix: lookUpFlag(c.Matrix, map[string]yuv.Matrix{"601": yuv.BT601, "709": yuv.BT709, "2020": yuv.BT2020}),
		Codes: colorspace.CICP{
			Primaries: lookUpFlag(c.Primaries, map[string]uint8{"709": 1, "pal": 5, "ntsc": 6, "2020": 9, "p3": 12}),
			Transfer:  lookUpFlag(c.Transfer, map[string]uint8{"709": 1, "linear": 8, "srgb": 13, "pq": 16, "hlg": 18}),
		},
		HDR: video.HDRMetadata{Display: c.MasteringDisplay, Light: c.ContentLight},
	}
}

func (c colorFlags) getOutputColor() colorspace.CICP {
	return lookUpFlag(c.OutColor, map[string]colorspace.CICP{"sdr": colorspace.SDRVideo, "pq": colorspace.PQ, "hlg": colorspace.HLG})
}
