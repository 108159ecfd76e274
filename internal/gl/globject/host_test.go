package globject_test

import (
	"testing"

	"github.com/go-gl/gl/v4.6-core/gl"

	"github.com/glcuda/glcuda/internal/gl/globject"
	"github.com/glcuda/glcuda/internal/gl/glstate"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func TestHostTransfers_FollowThePitch(t *testing.T) {
	gltest.Context(t)
	gl.PixelStorei(gl.UNPACK_ROW_LENGTH, 77)
	gl.BindBuffer(gl.PIXEL_PACK_BUFFER, glstate.Create(gl.CreateBuffers))
	shape := globject.Image{Target: gl.TEXTURE_2D, Format: globject.LookUp(gl.RG8), Width: 1, Height: 2, Depth: 1, Levels: 1, Samples: 1}
	layouts := map[int][]byte{2: {1, 2, 3, 4}, 3: {1, 2, 0, 3, 4}, 4: {1, 2, 0, 0, 3, 4}}
	for writePitch, written := range layouts {
		texture := expect.Must(globject.Create(shape))(t)
		texture.WriteHost(written, writePitch)
		for readPitch, expected := range layouts {
			actual := make([]byte, len(expected))
			texture.ReadHost(actual, readPitch)
			expect.Equal(t, actual, expected)
			if count := testing.AllocsPerRun(1, func() { texture.WriteHost(written, writePitch); texture.ReadHost(actual, readPitch) }); count != 0 {
				t.Errorf("the transfers allocate %v times, expected 0", count)
			}
		}
	}
	expect.Equal(t, []int{glstate.Int(gl.UNPACK_ROW_LENGTH), glstate.Int(gl.PACK_ROW_LENGTH)}, []int{77, 0})
}
