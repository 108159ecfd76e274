package imagefile

import (
	"bytes"
	"context"
	"io"

	"golang.org/x/image/riff"
	"golang.org/x/image/webp"
)

func decodeWebP(_ context.Context, r io.Reader) (*Image, error) {
	const flagsOffset, animationFlag = 20, 2
	file, err := readWithinLimits(r, webp.DecodeConfig)
	if err != nil {
		return nil, err
	}
	if len(file) > flagsOffset && string(file[12:16]) == "VP8X" && file[flagsOffset]&animationFlag != 0 {
		return nil, ErrAnimated
	}
	stored, err := decodePixels(file, webp.Decode)
	if err != nil {
		return nil, err
	}
	return parseWebPChunks(file).newImage(stored, true), nil
}

func parseWebPChunks(file []byte) *container {
	c := newContainer()
	_, chunks, err := riff.NewReader(bytes.NewReader(file))
	if err != nil {
		return c
	}
	for id, _, data, err := chunks.Next(); err == nil; id, _, data, err = chunks.Next() {
		switch string(id[:]) {
		case "ICCP":
			c.Profile = c.readBlock(data, "ICC profile")
		case "EXIF":
			c.parseEXIF(c.readBlock(data, "EXIF"))
		case "XMP ":
			c.xmp = c.readBlock(data, "XMP")
		}
	}
	return c
}
