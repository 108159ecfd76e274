//go:build !cgo

package nvrtc

const installRemedy = "this program was built without cgo"

func installedCompilers(func(*compiler) bool) {}
