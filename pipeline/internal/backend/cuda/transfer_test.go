package cuda_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/glcuda/glcuda/cudart"
	"github.com/glcuda/glcuda/internal/framegraph"
	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/testdevice"
	"github.com/glcuda/glcuda/pipeline/internal/backend"
	"github.com/glcuda/glcuda/pipeline/internal/backend/cuda"
)

func openBackend(t *testing.T) *cuda.Backend {
	ctx := testdevice.Open(t, testdevice.Driver(t))
	b := expect.Must(cuda.New(ctx))(t)
	t.Cleanup(func() { expect.OK(t, b.Close()) })
	expect.OK(t, b.SetStream(ctx.DefaultStream()))
	return b
}

func allocateImage(t *testing.T, b *cuda.Backend, width, height int) backend.Memory {
	image := expect.Must(b.Allocate(framegraph.Shape{Width: width, Height: height, Format: cudart.R8}))(t)
	t.Cleanup(func() { expect.OK(t, b.Free(image)) })
	return image
}

func TestQueueDownload_ReturnsMoreUploadsThanStagingBuffers(t *testing.T) {
	const imageCount, width = 10, 1001
	b, random := openBackend(t), rand.NewChaCha8([32]byte{})
	var images [imageCount]backend.Memory
	var expected, got [imageCount][]byte
	getPitch := func(index int) int { return width + index%2*7 }
	for i := range images {
		images[i], expected[i] = allocateImage(t, b, width, 50*(i+1)), make([]byte, 50*(i+1)*getPitch(i))
		for y := range images[i].Height {
			_, _ = random.Read(expected[i][y*getPitch(i):][:width])
		}
		got[i] = bytes.Clone(expected[i])
		expect.OK(t, b.Upload(images[i], cudart.Host(got[i]).Strided(getPitch(i), 0)))
		clear(got[i])
	}
	for i, image := range images {
		download := b.QueueDownload
		if i == imageCount-1 {
			download = b.Download
		}
		expect.OK(t, download(cudart.Host(got[i]).Strided(getPitch(i), 0), image))
	}
	for i := range images {
		if !bytes.Equal(got[i], expected[i]) {
			t.Errorf("image %d differs from its upload", i)
		}
	}
}

func TestSetStream_DropsDownloadsOfFailedFrame(t *testing.T) {
	b := openBackend(t)
	image, abandoned := allocateImage(t, b, 1, 1), []byte{0}
	expect.OK(t, b.Upload(image, cudart.Host([]byte{7})))
	expect.OK(t, b.QueueDownload(cudart.Host(abandoned), image))
	expect.OK(t, b.SetStream(b.Stream()))
	got := []byte{0}
	expect.OK(t, b.Download(cudart.Host(got), image))
	if got[0] != 7 || abandoned[0] != 0 {
		t.Errorf("the new and the abandoned download have %d and %d, expected 7 and 0", got[0], abandoned[0])
	}
	expect.Error(t, b.Download(cudart.Host(got[:0]), image), cudart.ErrInvalid)
}
