package chain_test

import (
	"fmt"
	"log"

	"github.com/glcuda/glcuda/stage"
	"github.com/glcuda/glcuda/stage/chain"
)

func Example() {
	stages, err := chain.Parse("blur(sigma=4) tonemap(curve=agx)") // ready for pipeline.New
	if err != nil {
		log.Fatal(err)
	}
	stages[0].(*stage.Blur).Sigma = 1.5
	fmt.Println(chain.Format(stages))

	_, err = chain.Parse("exposure vignete")
	fmt.Println(err)
	// Output:
	// blur(sigma=1.5, radius=0) tonemap(curve=agx, peak=0)
	// line 1, column 10: unknown effect "vignete": did you mean "vignette"?
}
