package main

import "github.com/glcuda/glcuda/stage"

// fusedChain is six per-pixel effects, none at its identity.
func fusedChain() []stage.Stage {
	return []stage.Stage{
		&stage.Exposure{Stops: 0.5},
		&stage.Grade{
			Temperature: 0.2, Tint: -0.1, Saturation: 0.15, Contrast: 0.1,
			Lift: [3]float32{0.01, 0.005, 0.02}, Gain: [3]float32{0.05, 0.02, -0.03}, Gamma: [3]float32{0.03, 0.05, -0.02},
		},
		&stage.Tonemap{Curve: stage.AgX},
		&stage.Vignette{Strength: 0.4, Radius: 0.2},
		&stage.Grain{Amount: 0.08},
		&stage.Dither{},
	}
}

func filmChain() []stage.Stage {
	return append([]stage.Stage{&stage.Bloom{Strength: 0.1, Scatter: 0.7, Levels: 6, Firefly: 16}}, fusedChain()...)
}

// heavyChain cleans up a noisy image before the film chain.
func heavyChain() []stage.Stage {
	return append([]stage.Stage{
		&stage.Median{Radius: 1},
		&stage.Bilateral{Sigma: 1.5, Range: 0.5, Radius: 3},
		&stage.Blur{Sigma: 2, Radius: 6},
		&stage.Sharpen{Amount: 0.5},
	}, filmChain()...)
}

func fiveStages() []stage.Stage {
	fused := fusedChain()
	return append([]stage.Stage{&stage.Blur{Sigma: 2}}, fused[:4]...)
}
