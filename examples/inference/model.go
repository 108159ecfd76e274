package main

import (
	"encoding/binary"
	"image"
	"math"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gobolditalic"
	"golang.org/x/image/font/gofont/goitalic"
	"golang.org/x/image/font/gofont/goregular"
	"google.golang.org/protobuf/encoding/protowire"
)

// side is the width and height of the model's input.
const side = 28

// buildModel returns an ONNX nearest-neighbor classifier. It takes "digits", N×1×28×28 floats, and returns "scores":
// the correlation of each with the digits 0 to 9 of several fonts. A trained network from a file is used the same way.
func buildModel() ([]byte, error) {
	var templates []byte
	for _, ttf := range [][]byte{goregular.TTF, gobold.TTF, goitalic.TTF, gobolditalic.TTF} {
		page, cells, err := drawDigits(ttf, "0123456789")
		if err != nil {
			return nil, err
		}
		for _, cell := range cells {
			template, width := image.NewGray(image.Rect(0, 0, side, side)), side*cell.Dx()/cell.Dy()
			draw.BiLinear.Scale(template, image.Rect((side-width)/2, 0, (side+width)/2, side), page, cell, draw.Src, nil)
			for _, value := range template.Pix {
				templates = binary.LittleEndian.AppendUint32(templates, math.Float32bits(float32(value)))
			}
		}
	}

	// The field numbers are those of onnx.proto.
	const float32Type, irVersion, opsetVersion = 1, 8, 17
	node := func(operator, output string, inputs ...string) (fields []byte) {
		for _, input := range inputs {
			fields = append(fields, encodeBytes(1, []byte(input))...)
		}
		return encodeBytes(1, fields, encodeBytes(2, []byte(output)), encodeBytes(4, []byte(operator)))
	}
	floatTensor := encodeBytes(2, encodeBytes(1, encodeInteger(1, float32Type)))
	graph := encodeBytes(7,
		encodeBytes(2, []byte("classifier")),
		node("Flatten", "pixels", "digits"),
		node("LpNormalization", "normalized", "templates"),
		node("Transpose", "weights", "normalized"),
		node("MatMul", "scores", "pixels", "weights"),
		encodeBytes(5, encodeInteger(1, len(templates)/(4*side*side)), encodeInteger(1, side*side), encodeInteger(2, float32Type),
			encodeBytes(8, []byte("templates")), encodeBytes(9, templates)),
		encodeBytes(11, encodeBytes(1, []byte("digits")), floatTensor),
		encodeBytes(12, encodeBytes(1, []byte("scores")), floatTensor),
	)
	return slices.Concat(encodeInteger(1, irVersion), graph, encodeBytes(8, encodeInteger(2, opsetVersion))), nil
}

func encodeInteger(field protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), uint64(value))
}

func encodeBytes(field protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), slices.Concat(parts...))
}
