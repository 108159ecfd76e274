//go:build !gpu

package docs_test

import (
	"fmt"

	"github.com/glcuda/glcuda/pipeline"
	"github.com/glcuda/glcuda/stage"
)

func Example_statistics() {
	bridge, closeAll := openBridge()
	defer closeAll()

	measure := &stage.Statistics{Bins: 64, OnResult: func(m stage.Measurement) {
		fmt.Printf("at %g s the mean is %g\n", m.Time, m.Channels[0].Mean)
	}}
	p := must(pipeline.New(bridge, measure))
	defer p.Close()
	must(p.Run(pipeline.Frame{Color: newGrayTexture(bridge, 0.25), Time: 2}))
	check(p.Flush())
	// Output: at 2 s the mean is 0.25
}
