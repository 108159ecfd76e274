package offscreen

import (
	"image"
	"image/png"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/gltex"
)

func TestSave_StartsWithOrWithoutDriver(t *testing.T) {
	var said strings.Builder
	log.SetOutput(&said)
	defer log.SetOutput(os.Stderr)
	path := filepath.Join(t.TempDir(), "out.png")
	if err := Save(path, func(*gltex.Bridge) (image.Image, error) { return image.NewGray(image.Rect(0, 0, 3, 2)), nil }); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if config, err := png.DecodeConfig(file); err != nil || config.Width != 3 {
		t.Errorf("the file is %+v: %v", config, err)
	}
	notice, _, _ := strings.Cut(said.String(), "wrote")
	if _, missing := cudart.Devices(); (strings.Count(notice, "\n") == 1) != (missing != nil) {
		t.Errorf("the notice is %q where the devices give %v", notice, missing)
	}
}
