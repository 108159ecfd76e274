package link

import (
	"slices"

	"github.com/glcuda/glcuda/cudart"
)

var (
	decodeSRGBUnsigned   = Builtin("color.ptx", "decode_srgb_unsigned")
	decodeSRGBPolynomial = Builtin("color.ptx", "decode_srgb_polynomial")
	encodeSRGBUnsigned   = Builtin("color.ptx", "encode_srgb_unsigned")
)

// specializeSRGB returns the ports of pass, with cheaper sRGB conversions next to normalized images, which hold no negative value.
// The polynomial serves only a pass from 8 bits to 8 bits, whose rounding is far larger than the polynomial's error.
func specializeSRGB(pass Pass) (inputs, outputs []Port) {
	inputs, outputs = slices.Clone(pass.Inputs), slices.Clone(pass.Outputs)
	storesBytes := len(outputs) > 0
	for i := range outputs {
		port, format := &outputs[i], pass.Resources[outputs[i].Resource].Format
		storesBytes = storesBytes && format.Element == cudart.Uint8
		last := len(port.Steps) - 1
		if port.callsBuiltin(last, "dither") {
			last--
		}
		if format.IsNormalized() && port.callsBuiltin(last, "encode_srgb") {
			port.replaceStep(last, encodeSRGBUnsigned)
		}
	}
	for i := range inputs {
		switch port, format := &inputs[i], pass.Resources[inputs[i].Resource].Format; {
		case !port.callsBuiltin(0, "decode_srgb"):
		case format.Element == cudart.Uint8 && storesBytes:
			port.replaceStep(0, decodeSRGBPolynomial)
		case format.IsNormalized():
			port.replaceStep(0, decodeSRGBUnsigned)
		}
	}
	return inputs, outputs
}

// callsBuiltin reports whether Steps[index] exists and is the named built-in function.
func (p *Port) callsBuiltin(index int, name string) bool {
	return index >= 0 && index < len(p.Steps) && p.Steps[index].Function.Name() == name && p.Steps[index].Function.IsBuiltin()
}

// replaceStep leaves the caller's slice of steps unchanged.
func (p *Port) replaceStep(index int, f *Function) {
	p.Steps = slices.Clone(p.Steps)
	p.Steps[index].Function = f
}
