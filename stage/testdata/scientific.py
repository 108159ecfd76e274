"""Writes scientific.json: what NumPy, SciPy, OpenCV and Matplotlib make of one small field, for each chain.

Run it in this directory. Images are lists of rows from the top, and null is NaN.
"""
import json

import cv2
import matplotlib
import numpy as np
from scipy import ndimage

random = np.random.default_rng(1)
field = random.integers(-160, 161, (7, 10)) / 8
holed = field.copy()
holed[2, 3] = np.nan
rows, columns = np.indices((6, 9))
positions = np.dstack([1.25 * columns + 0.5 * rows - 1.75, 1.125 * rows - 0.25 * columns + 0.375])
scipy_modes = {"constant": "grid-constant", "clamp": "nearest", "reflect": "reflect", "mirror": "mirror", "wrap": "grid-wrap"}
numpy_modes = {"clamp": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}
cases = []


def encode_image(image):
    return [[None if np.isnan(v) else float(f"{v:.7g}") for v in row] for row in image]


def add_case(chain, expected, has_nan=False):
    cases.append({"Chain": chain, "HasNaN": has_nan, "Expected": encode_image(expected)})


def format_list(values):
    return str(np.ravel(values).tolist())


def sample_field(x, y, mode="grid-constant", order=1):
    return ndimage.map_coordinates(field, [y, x], order=order, mode=mode)


add_case("crop(x=2, y=1, width=5, height=4)", holed[1:5, 2:7], True)
add_case("flip", np.fliplr(holed), True)
add_case("flip(axis=vertical)", np.flipud(field))
for turns in (1, 2, 3, -1):
    add_case(f"rotate(degrees={90 * turns})", np.rot90(holed, turns), True)
add_case("pad(left=1, top=2, right=3, color=[-7, 0, 0, 0])", np.pad(field, ((2, 0), (1, 3)), constant_values=-7))
for border, mode in numpy_modes.items():
    add_case(f"crop(width=3, height=2) pad(left=7, top=4, right=6, bottom=1, border={border})", np.pad(field[:2, :3], ((4, 1), (7, 6)), mode))
add_case("rotate(degrees=30)", ndimage.rotate(field, 30, order=1, mode="grid-constant"))
add_case("rotate(degrees=-100, keep_size=true, border=reflect)", ndimage.rotate(field, -100, reshape=False, order=1, mode="reflect"))
add_case("warp(matrix=[1, 0, 0, 0, 1, 0])", holed, True)
add_case("resize(width=20, height=14, filter=nearest)", holed.repeat(2, 0).repeat(2, 1), True)
add_case("resize(width=5, height=7, filter=area)", holed.reshape(7, 5, 2).mean(2), True)
add_case("resize(width=15, height=9, filter=linear)", cv2.resize(holed, (15, 9)), True)

single = field.astype(np.float32)
affine, perspective = np.array([[0.75, 0.25, 1.5], [-0.5, 1.25, 2]]), np.array([[1, 0.25, -1], [0.125, 1.25, -0.5], [0.015625, 0.03125, 1]])
add_case(f"warp(matrix={format_list(affine)}, width=12, aliased=true)", cv2.warpAffine(single, affine, (12, 7)))
add_case(f"warp(matrix={format_list(affine)}, inverse=true, aliased=true, border=mirror)",
         cv2.warpAffine(single, affine, (10, 7), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REFLECT_101))
add_case(f"warp(matrix={format_list(perspective)}, aliased=true)", cv2.warpPerspective(single, perspective, (10, 7)))
for border, mode in scipy_modes.items():
    add_case(f"remap(border={border})", sample_field(positions[..., 0], positions[..., 1], mode))
add_case("remap(filter=nearest, border=clamp)", sample_field(positions[..., 0], positions[..., 1], "nearest", 0))
add_case("remap(relative=true)", sample_field(positions[..., 0] + columns, positions[..., 1] + rows))

camera, new_camera = np.array([[9, 0, 4.25], [0, 8, 3.5], [0, 0, 1]]), np.array([[7, 0, 5], [0, 7.5, 3], [0, 0, 1]])
coefficients = np.array([-0.3, 0.12, 0.02, -0.03, 0.05, 0.1, -0.04, 0.02, 0.03, -0.02, 0.04, 0.01, 0.08, -0.05])
rotation = cv2.Rodrigues(np.array([0.05, -0.1, 0.15]))[0].round(6)
undistort = "undistort(fx=9, fy=8, cx=4.25, cy=3.5, coefficients="
for count in (5, 14):
    maps = cv2.initUndistortRectifyMap(camera, coefficients[:count], None, camera, (10, 7), cv2.CV_32FC1)
    add_case(f"{undistort}{format_list(coefficients[:count])})", sample_field(*maps))
maps = cv2.initUndistortRectifyMap(camera, coefficients[:8], rotation, new_camera, (11, 6), cv2.CV_32FC1)
add_case(f"{undistort}{format_list(coefficients[:8])}, new_camera=[7, 7.5, 5, 3], rotation={format_list(rotation)}, width=11, height=6)", sample_field(*maps))

for (height, width), border in zip([(3, 3), (2, 4), (7, 5), (2, 9), (8, 1)], scipy_modes):
    weights = random.integers(-2, 3, (height, width)) / 4
    expected = ndimage.correlate(holed, weights, mode=scipy_modes[border], cval=3)
    add_case(f"convolve(width={width}, weights={format_list(weights)}, border={border}, color=[3, 0, 0, 0])", expected, True)
add_case("convolve(weights=[1, 2, 1, 2, 4, 2, 1, 2, 1], normalize=true, offset=2)",
         ndimage.correlate(field, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest") + 2)
for sigma, radius in ((1, 3), (1.5, 5), (4, 12)):
    add_case(f"blur(sigma={sigma})", ndimage.gaussian_filter(field, sigma, mode="nearest", radius=radius))
add_case("blur(sigma=1.5)", ndimage.gaussian_filter(holed, 1.5, mode="nearest", radius=5), True)
for index, mode in enumerate(["binary", "binary_inverse", "truncate", "to_zero", "to_zero_inverse"]):
    add_case(f"threshold(level={field[0, 0]}, value=5, mode={mode})", cv2.threshold(field, field[0, 0], 5, index)[1])

palettes = {}
for name in ["viridis", "magma", "inferno", "plasma", "cividis", "turbo", "coolwarm", "gray"]:
    palettes[f"colormap(map={name}, min=-10, max=15)"] = matplotlib.colormaps[name](matplotlib.colors.Normalize(-10, 15)(holed))
palettes["colormap"] = matplotlib.colormaps["viridis"](matplotlib.colors.Normalize()(np.ma.masked_invalid(holed)))
palettes["colormap(reverse=true)"] = matplotlib.colormaps["viridis_r"](matplotlib.colors.Normalize()(np.ma.masked_invalid(holed)))
colors = [{"Chain": chain, "RGBA": np.rint(image * 255).astype(np.uint8).tobytes().hex()} for chain, image in palettes.items()]

inputs = {"Field": field, "Holed": holed, "MapX": positions[..., 0], "MapY": positions[..., 1]}
with open("scientific.json", "w") as file:
    parts = [f'"{name}":{json.dumps(encode_image(image))}' for name, image in inputs.items()]
    for name, items in (("Cases", cases), ("Colormaps", colors)):
        parts.append(f'"{name}":[\n' + ",\n".join(json.dumps(item, separators=(",", ":")) for item in items) + "]")
    file.write("{" + ",\n".join(parts) + "}\n")
