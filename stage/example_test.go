package stage_test

import (
	"fmt"
	"log"

	"github.com/glcuda/glcuda/stage"
)

// A chain is a list of structs, for pipeline.New or engine.New. Their fields may change between frames.
func Example() {
	bloom := &stage.Bloom{Strength: 0.05}
	stages := []stage.Stage{bloom, &stage.Tonemap{Curve: stage.AgX}, &stage.Dither{}}
	fmt.Println(stage.Check(stages...))

	bloom.Strength = 5
	fmt.Println(stage.Check(stages...))
	// Output:
	// <nil>
	// stage 1 (bloom): strength=5: expected a number from 0 to 1: invalid argument
}

// Params is all that a settings panel needs.
func ExampleParams() {
	vignette := &stage.Vignette{Strength: 0.4}
	params := stage.Params(vignette)
	params[0].Step(1)
	if err := params[1].Set("0.25"); err != nil {
		log.Fatal(err)
	}
	for _, p := range params {
		fmt.Printf("%s=%s, from %g to %g\n", p.Name, p.Get(), p.Min, p.Max)
	}
	// Output:
	// strength=0.5, from 0 to 1
	// radius=0.25, from 0 to 0.99
	// color=[0, 0, 0], from 0 to 1
}
