module github.com/glcuda/glcuda/examples/inference

go 1.27.0

require (
	github.com/glcuda/glcuda v0.0.0
	github.com/yalue/onnxruntime_go v1.27.0 // the last for ONNX Runtime 1.24, which conda-forge has
	golang.org/x/image v0.49.0
	google.golang.org/protobuf v1.36.12
)

require (
	github.com/go-gl/gl v0.0.0-20231021071112-07e5d0ea2e71 // indirect
	github.com/go-gl/mathgl v1.2.0 // indirect
	github.com/kovidgoyal/go-parallel v1.1.1 // indirect
	github.com/kovidgoyal/imaging v1.12.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/glcuda/glcuda => ../..
