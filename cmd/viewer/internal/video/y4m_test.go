package video_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cmd/viewer/internal/video"
	"github.com/glcuda/glcuda/pipeline/yuv"
)

// copyFrames copies every frame and finishes the writer.
func copyFrames(r *video.Reader, w *video.Writer) error {
	defer r.Close()
	defer w.Close()
	for {
		frame, err := r.Next()
		if errors.Is(err, io.EOF) {
			return w.Finish()
		}
		if err != nil {
			return err
		}
		if err := w.Write(frame.Time, func(out []byte) error { copy(out, frame.Pixels); return nil }); err != nil {
			return err
		}
	}
}

func copyY4M(t *testing.T, file string) (video.Info, string, error) {
	r, err := video.ReadY4M(t.Context(), strings.NewReader(file), int64(len(file)), video.Options{})
	if err != nil {
		return video.Info{}, "", err
	}
	var out bytes.Buffer
	err = copyFrames(r, video.WriteY4M(&out, r.Info))
	return r.Info, out.String(), err
}

func TestY4M_RoundTripsEachColorSpace(t *testing.T) {
	type layout struct {
		sampling    yuv.Sampling
		siting      yuv.Siting
		bits, bytes int
	}
	for color, expected := range map[string]layout{
		"420jpeg": {yuv.Chroma420, yuv.Center, 8, 27}, "420mpeg2": {yuv.Chroma420, yuv.Left, 8, 27},
		"420paldv": {yuv.Chroma420, yuv.TopLeft, 8, 27}, "420p10": {yuv.Chroma420, yuv.Left, 10, 54},
		"422": {yuv.Chroma422, yuv.Left, 8, 33}, "444p16": {yuv.Chroma444, yuv.Left, 16, 90},
		"444alpha": {yuv.Chroma444, yuv.Left, 8, 60}, "mono": {yuv.Gray, yuv.Left, 8, 15}, "mono12": {yuv.Gray, yuv.Left, 12, 30},
	} {
		file := "YUV4MPEG2 W5 H3 F30000:1001 It A4:3 C" + color + " XCOLORRANGE=FULL\n"
		for _, letter := range "abcdefghij" {
			file += "FRAME\n" + strings.Repeat(string(letter), expected.bytes)
		}
		info, out, err := copyY4M(t, file)
		if got := (layout{info.Format.Sampling, info.Siting, info.Format.Bits, info.Bytes()}); err != nil || got != expected || info.Range != yuv.Full || out != file {
			t.Errorf("%s: got %+v, %v and\n%q", color, info, err, out)
		}
	}
}

func TestY4M_AppliesHeaderDefaults(t *testing.T) {
	_, out, err := copyY4M(t, "YUV4MPEG2 H1 W1 XOTHER\nFRAME Ip\nabc")
	if expected := "YUV4MPEG2 W1 H1 F25:1 Ip A0:0 C420jpeg XCOLORRANGE=LIMITED\nFRAME\nabc"; err != nil || out != expected {
		t.Errorf("got %q, %v; expected %q", out, err, expected)
	}
}

func TestY4M_RejectsInvalidStreams(t *testing.T) {
	const good = "YUV4MPEG2 W1 H1\nFRAME\nabc"
	for file, expected := range map[string]string{
		"":                          "no video",
		"RIFF":                      "not Y4M",
		"YUV4MPEG2 W1":              "header is truncated",
		"YUV4MPEG2 W1 H1\n":         "no frames",
		"YUV4MPEG2 W1\n":            "no pixels",
		"YUV4MPEG2 W99999 H99999\n": "too large",
		"YUV4MPEG2 W1 H1 F1:-1\n":   `invalid field "F1:-1"`,
		"YUV4MPEG2 W1 H1 C411\n":    `"411" is not supported`,
		good + "FRA":                "frame 2: the frame data is truncated",
		good + "FRAME\nab":          "frame 2: the frame data is truncated",
		good + "dFRAME\nabc":        "frame 2 does not start with FRAME",
	} {
		if _, _, err := copyY4M(t, file); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %q", file, err, expected)
		}
	}
}

func TestReader_ReusesThreeBuffers(t *testing.T) {
	const frameBytes = 1 << 14
	source := strings.NewReader("YUV4MPEG2 W128 H128 Cmono\n" + strings.Repeat("FRAME\n"+strings.Repeat("x", frameBytes), 50))
	r, err := video.ReadY4M(t.Context(), source, 0, video.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	buffers := map[*byte]bool{}
	for range 50 {
		frame, err := r.Next()
		if err != nil {
			t.Fatal(err)
		}
		buffers[&frame.Pixels[0]] = true
	}
	if len(buffers) > 3 {
		t.Errorf("50 frames used %d buffers", len(buffers))
	}
}

func FuzzY4M(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		file := []byte(" W2 H1 F25:1 A1:1 Ip C420p10\nFRAME\n12345678FRAME\n12345678")
		for range random.IntN(3) {
			file[random.IntN(len(file))] = file[random.IntN(len(file))]
		}
		f.Add(string(file))
	}
	f.Fuzz(func(t *testing.T, rest string) {
		_, once, err := copyY4M(t, "YUV4MPEG2"+rest)
		if err != nil {
			return
		}
		if _, twice, err := copyY4M(t, once); err != nil || twice != once {
			t.Errorf("%q round-trips to %q, %v", once, twice, err)
		}
	})
}
