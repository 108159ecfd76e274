package framegraph

// Planes is the Y, U and V resources that an image is decoded from.
type Planes struct {
	Image ID
	IDs   [3]ID
	PlaneLayout
}

// Origin is the resources in which a source stage holds an image as it was stored, and that stage's description of them.
type Origin struct {
	Image       ID
	IDs         [4]ID
	Description any
}

// PlaneLayout has the fields of that name in TensorPackArgs of kernels/cuda/tensor_pack.cu.
type PlaneLayout struct {
	InBuffers                 bool
	Matrix                    [12]float32
	ChromaScale, ChromaOffset [2]float32
	ChromaSize, Pitch         [2]int32
	Step                      [3]int32
}
