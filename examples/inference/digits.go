package main

import (
	"image"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// drawDigits returns an image of white digits in a font, and the cell around each.
func drawDigits(ttf []byte, digits string) (page *image.Gray, cells []image.Rectangle, err error) {
	const cellWidth, cellHeight, gap = 64, 84, 6
	parsed, err := opentype.Parse(ttf)
	if err != nil {
		return nil, nil, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 76, DPI: 72})
	if err != nil {
		return nil, nil, err
	}
	page = image.NewGray(image.Rect(0, 0, gap+len(digits)*(cellWidth+gap), cellHeight+2*gap))
	for i, digit := range digits {
		cell := image.Rect(0, 0, cellWidth, cellHeight).Add(image.Pt(gap+i*(cellWidth+gap), gap))
		drawer := font.Drawer{Dst: page, Src: image.White, Face: face, Dot: fixed.P(cell.Min.X+6, cell.Max.Y-14)}
		drawer.DrawString(string(digit))
		cells = append(cells, cell)
	}
	return page, cells, nil
}
