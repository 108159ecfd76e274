package pipeline_test

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

// packIntegers returns a row of texels that has each value in all of a texel's channels.
func packIntegers(format cudart.Format, values []int64) (texels []byte) {
	for _, v := range values {
		if format.Element == cudart.Float32 {
			v = int64(math.Float32bits(float32(v)))
		}
		texels = append(texels, slices.Repeat(binary.LittleEndian.AppendUint64(nil, uint64(v))[:format.Element.Bytes()], format.Channels)...)
	}
	return texels
}

func TestRun_ReadsAndWritesIntegerFormats(t *testing.T) {
	for name, backend := range map[string]pipeline.Backend{"CUDA": pipeline.BackendCUDA, "GL": pipeline.BackendGL} {
		t.Run(name, func(t *testing.T) {
			bridge := gltest.Bridge(t)
			p := expect.Must(pipeline.New(bridge))(t)
			defer p.Close()
			expect.OK(t, p.SetBackend(backend))
			double, maximum := []stage.Stage{&stage.Exposure{Stops: 1}}, []stage.Stage{&stage.Dilate{Radius: 1}}
			for _, test := range []struct {
				from, to     gltex.Format
				stages       []stage.Stage
				in, expected []int64
			}{
				{gl.R16I, 0, double, []int64{-20000, -3, 0, 1000, 20000}, []int64{-32768, -6, 0, 2000, 32767}},
				{gl.R16I, gltex.R32F, nil, []int64{-32768, -1, 0, 7, 32767}, []int64{-32768, -1, 0, 7, 32767}},
				{gl.RG16UI, gl.RG8I, nil, []int64{0, 1, 100, 128, 65535}, []int64{0, 1, 100, 127, 127}},
				{gltex.R32F, gl.R16UI, nil, []int64{-5, 1, 1000, 65535, 70000}, []int64{0, 1, 1000, 65535, 65535}},
				{gl.RGBA8I, 0, maximum, []int64{-128, -100, -7, -90, 127}, []int64{-100, -7, -7, 127, 127}},
				{gltex.R32UI, 0, double, []int64{0, 1, 1 << 23, 1 << 30, 1 << 31}, []int64{0, 2, 1 << 24, 1 << 31, 1<<32 - 1}},
				{gltex.R32I, 0, nil, []int64{1<<31 - 1, -1<<30 - 1}, []int64{1<<31 - 1, -1<<30 - 1}},
				{gltex.RGBA8UI, 0, nil, []int64{1, 254}, []int64{1, 254}},
			} {
				in := expect.Must(bridge.NewTexture(len(test.in), 1, test.from))(t)
				expect.OK(t, in.UploadBytes(packIntegers(test.from.ArrayFormat(), test.in), 0))
				expect.OK(t, p.SetStages(test.stages...))
				frame := pipeline.Frame{Color: in, Format: test.to}
				if test.from == gl.RGBA8I { // generic kernels read other formats of four channels as floats
					expect.OK(t, p.Prepare(frame))
				}
				out := expect.Must(p.Run(frame))(t)
				expected := packIntegers(out.Format().ArrayFormat(), test.expected)
				got := make([]byte, len(expected))
				if expect.OK(t, out.DownloadBytes(got, 0)); !slices.Equal(got, expected) {
					t.Errorf("%v to %v: got % x, expected % x", test.from, out.Format(), got, expected)
				}
			}
		})
	}
}
