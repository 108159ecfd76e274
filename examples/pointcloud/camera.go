package main

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/glcuda/glcuda/gltex"
	"github.com/glcuda/glcuda/pipeline/pointcloud"
)

// captureFrame stands in for an RGB-D camera. Its depth is in millimeters, and 0 where it sees nothing.
func captureFrame(bridge *gltex.Bridge, camera pointcloud.Intrinsics, width, height int) (color, depth *gltex.Texture, err error) {
	var colors, depths []byte
	for row := height - 1; row >= 0; row-- { // a texture's bottom row is first
		for column := range width {
			z, rgb := traceRay(float64((float32(column)-camera.Cx)/camera.Fx), float64((float32(row)-camera.Cy)/camera.Fy))
			colors, depths = append(colors, rgb[0], rgb[1], rgb[2], 255), binary.LittleEndian.AppendUint16(depths, uint16(math.Round(1000*z)))
		}
	}
	if color, err = bridge.NewTexture(width, height, gltex.RGBA8); err != nil {
		return nil, nil, err
	}
	if depth, err = bridge.NewTexture(width, height, gltex.R16); err != nil {
		return nil, nil, err
	}
	return color, depth, errors.Join(color.UploadBytes(colors, 0), depth.UploadBytes(depths, 0))
}

// traceRay intersects the ray through (x, y, 1) with a red ball, a checkered floor and a blue wall.
func traceRay(x, y float64) (z float64, rgb [3]byte) {
	const ballY, ballZ, radius, floorY, wallZ, wallTop = 0.2, 2.2, 0.4, 0.6, 3.5, -0.8
	a, b := x*x+y*y+1, y*ballY+ballZ
	if discriminant := b*b - a*(ballY*ballY+ballZ*ballZ-radius*radius); discriminant > 0 {
		z = (b - math.Sqrt(discriminant)) / a
		return z, [3]byte{byte(190 - 60*(y*z-ballY)/radius), 40, 30}
	}
	switch {
	case y*wallZ > floorY:
		z = floorY / y
		gray := byte(110 + 110*(int(math.Floor(4*x*z)+math.Floor(4*z))&1))
		return z, [3]byte{gray, gray, gray}
	case y*wallZ > wallTop:
		return wallZ, [3]byte{60, 110, 200}
	}
	return 0, rgb
}
