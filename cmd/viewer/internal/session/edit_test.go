package session_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/glcuda/glcuda/internal/testutil/expect"
)

func (f *fixture) formatChain() string {
	f.printed.Reset()
	f.PrintChain()
	return strings.TrimSpace(f.printed.String())
}

func TestMenu_AddsMovesAndRemovesStages(t *testing.T) {
	f := newFixture(t)
	add := func(initial rune) {
		f.OpenMenu()
		f.SelectByInitial(initial)
		f.readCenterPixel()
		f.AddSelectedEffect()
	}
	f.RemoveSelected()
	f.MoveSelected(1)
	f.Drop([]string{f.writeFile("a.fx", "exposure(stops=-2) dither")})
	add('v')
	f.MoveSelected(-1)
	f.MoveSelected(-1)
	if actual := f.formatChain(); !strings.HasPrefix(actual, "vignette(") || !strings.HasSuffix(actual, ") exposure(stops=-2) dither(bits=0)") {
		t.Errorf("got %s", actual)
	}
	f.RemoveSelected()
	f.NextStage(1)
	f.RemoveSelected()

	f.OpenMenu()
	f.AddSelectedEffect() // ao, which needs depth
	if actual := f.formatChain(); actual != "exposure(stops=-2)" || len(f.failures) != 1 || f.readCenterPixel() != [3]uint8{137, 137, 137} {
		t.Errorf("got %s, and the errors %q", actual, f.failures)
	}
}

func TestAdjustParam_ChangesOneComponent(t *testing.T) {
	f := newFixture(t)
	f.Drop([]string{f.writeFile("a.fx", "matrix(offset=[0.5, 0.5, 0.5])")})
	for range 1 + 9 + 1 + 2 { // rows and its components, then offset and two of its own
		f.MoveCursor(1)
	}
	f.AdjustParam(2)
	expect.Text(t, f.formatChain(), "offset=[0.5, 0.7, 0.5]")
	f.ResetParam()
	expect.Text(t, f.formatChain(), "offset=[0.5, 0, 0.5]")
}

// formatFillPTX returns a function that fills red and green with two declared parameters, from 0 to 1.
func formatFillPTX(greenDefault float64) string {
	formatBytes := func(data []byte) string {
		return fmt.Sprintf("[%d] = {%s};", len(data), strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", data), "[]"), " ", ","))
	}
	numbers, _ := binary.Append(nil, binary.LittleEndian, []float64{0, 1, 0, 0, 0, 0, 0, 1, greenDefault, 0, 0, 0})
	return `.version 8.0
.target sm_60
.address_size 64
.global .b8 glcuda_strings_fill` + formatBytes([]byte("float\x00red\x00\x00\x00float\x00green\x00\x00\x00\x00")) + `
.global .b8 glcuda_numbers_fill` + formatBytes(numbers) + `
.visible .entry fill(.param .align 4 .b8 args[8]) {
	.reg .f32 %c<4>;
	.reg .b32 %at<4>;
	call (%c0,%c1,%c2,%c3,%at0,%at1,%at2,%at3), glcuda_enter;
	ld.param.f32 %c0, [args];
	ld.param.f32 %c1, [args+4];
	call glcuda_leave, (%c0,%c1,%c2,%c3);
	ret;
}`
}

func TestReload_KeepsEditsAndTakesNewDefaults(t *testing.T) {
	f := newFixture(t)
	f.Drop([]string{f.writeFile("fill.ptx", formatFillPTX(0))})
	f.AdjustParam(1000)
	if actual := f.readCenterPixel(); actual != [3]uint8{255, 0, 255} {
		t.Fatalf("got %v, and the errors %q", actual, f.failures)
	}
	f.writeFile("fill.ptx", formatFillPTX(0.25))
	for deadline := time.Now().Add(time.Minute); f.readCenterPixel() != [3]uint8{255, 137, 255}; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("got %s, and the errors %q", f.formatChain(), f.failures)
		}
	}
}
