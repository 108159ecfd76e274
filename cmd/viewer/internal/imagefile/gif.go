package imagefile

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/gif"
	"io"
)

func decodeGIF(_ context.Context, r io.Reader) (*Image, error) {
	file, err := readWithinLimits(r, gif.DecodeConfig)
	if err != nil {
		return nil, err
	}
	c := newContainer()
	if frameCount := c.parseGIFBlocks(file); frameCount > 1 {
		return nil, ErrAnimated
	}
	frame, err := decodePixels(file, gif.Decode)
	if err != nil {
		return nil, err
	}
	screen, _ := gif.DecodeConfig(bytes.NewReader(file)) // it succeeded above
	// The frame may cover only part of the logical screen, whose remainder is transparent.
	canvas := image.NewNRGBA(image.Rect(0, 0, screen.Width, screen.Height))
	draw.Draw(canvas, frame.Bounds(), frame, frame.Bounds().Min, draw.Src)
	return c.newImage(canvas, false), nil
}

// parseGIFBlocks reads the pixel aspect ratio, the ICC profile and the comments, and counts frames up to 2. The file must have a valid header.
func (c *container) parseGIFBlocks(file []byte) (frameCount int) {
	const headerBytes, descriptorBytes = 13, 10
	const extension, imageDescriptor, commentLabel = 0x21, 0x2c, 0xfe
	const profileExtension = "\x21\xff\x0bICCRGBG1012"
	colorTableBytes := func(flags byte) int { return int(flags>>7) * (6 << (flags & 7)) }
	if code := int(file[12]); code != 0 {
		c.Resolution = ResolutionForPixelAspect(code+15, 64)
	}
	for offset := headerBytes + colorTableBytes(file[10]); offset+descriptorBytes <= len(file) && frameCount < 2; offset++ {
		isComment := file[offset] == extension && file[offset+1] == commentLabel
		isProfile := bytes.HasPrefix(file[offset:], []byte(profileExtension))
		switch file[offset] {
		case extension:
			offset += 2
		case imageDescriptor:
			frameCount++
			offset += descriptorBytes + colorTableBytes(file[offset+descriptorBytes-1]) + 1 // and the LZW code size
		default:
			return frameCount
		}
		var text []byte
		for ; offset < len(file) && file[offset] != 0; offset += 1 + int(file[offset]) {
			if isComment || isProfile {
				text = append(text, file[offset+1:min(offset+1+int(file[offset]), len(file))]...)
			}
		}
		if isProfile {
			c.Profile = bytes.TrimPrefix(text, []byte(profileExtension[3:]))
		} else if text != nil {
			c.comments = append(c.comments, comment{commentKeyword, text})
		}
	}
	return frameCount
}
