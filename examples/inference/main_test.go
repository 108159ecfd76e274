package main

import (
	"image/color"
	"testing"

	"golang.org/x/image/font/gofont/gomediumitalic"

	"github.com/glcuda/glcuda/internal/testutil/expect"
	"github.com/glcuda/glcuda/internal/testutil/gltest"
)

func TestAnnotateDigits_ClassifiesAndOutlinesEachDigit(t *testing.T) {
	page, cells, err := drawDigits(gomediumitalic.TTF, "3141592653")
	expect.OK(t, err)
	result, digits, err := annotateDigits(gltest.Bridge(t), page, cells)
	expect.OK(t, err)
	expect.Equal(t, digits, []int{3, 1, 4, 1, 5, 9, 2, 6, 5, 3})
	for i, cell := range cells {
		if got, expected := color.NRGBAModel.Convert(result.At(cell.Min.X, cell.Min.Y)), palette[digits[i]%2]; got != expected {
			t.Errorf("the outline of cell %d is %v, expected %v", i, got, expected)
		}
	}
}
