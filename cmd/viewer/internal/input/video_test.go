package input_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/input"
	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func TestVideoPlayer_ShowsFieldsInTimeAndLoops(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in.y4m")
	expect.OK(t, os.WriteFile(path, []byte("YUV4MPEG2 W1 H4 F1:1 Ib Cmono\nFRAME\n\x80\x60\x80\x60FRAME\n\xc0\xa0\xc0\xa0"), 0o600))
	file := expect.Must(input.Open(t.Context(), path, video.Options{}))(t)
	defer file.Close()
	source := expect.Must(file.Source(gltest.Bridge(t), true))(t)
	defer source.Close()
	for _, c := range []struct {
		time     float64
		expected uint32
	}{{0, 0x60}, {0.4, 0x60}, {0.6, 0x80}, {1.1, 0xa0}, {1.9, 0xc0}, {2.1, 0x60}} {
		for _, ready := file.Video.Peek(); !ready; _, ready = file.Video.Peek() {
			runtime.Gosched()
		}
		frame := expect.Must(source.Frame(input.FrameRequest{Time: c.time}))(t)
		if got, _, _, _ := expect.Must(frame.Color.Download())(t).At(0, 1).RGBA(); (got+128)/257 != c.expected {
			t.Errorf("at %v s: got %#x, expected %#x", c.time, (got+128)/257, c.expected)
		}
	}
}
