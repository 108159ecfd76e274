"""Times the cases of the bench group `tensor` with torch.compile, under a CUDA graph.

Usage: python3 tensor_torch.py [CASE]... > times; GLCUDA_TORCH_TIMES=times bench tensor

Each line of the output has a case and its GPU time in microseconds, separated by a tab.
"""

import statistics
import sys

import torch
import torch.nn.functional as F

ROTATION = 4  # input sets, so that the time is not the cache's
MEAN = torch.tensor([0.485, 0.456, 0.406], device="cuda").view(1, 3, 1, 1)
STD = torch.tensor([0.229, 0.224, 0.225], device="cuda").view(1, 3, 1, 1)


def normalize(rgb):
    return ((rgb / 255 - MEAN) / STD).half().contiguous()


def resize(planes, antialias):
    return F.interpolate(planes.float(), size=(360, 640), mode="bilinear", antialias=antialias)


def pack_rgba(frames, antialias):
    return normalize(F.pad(resize(frames[..., :3].permute(0, 3, 1, 2), antialias), (0, 0, 140, 140)))


def pack_nv12(frames, antialias):
    """Resizes each plane before the conversion, which is less work than converting first."""
    y = (resize(frames[:, None, :1080], antialias) - 16) * (255 / 219)
    chroma = frames[:, 1080:].unflatten(2, (960, 2)).permute(0, 3, 1, 2)
    u, v = ((resize(chroma, antialias) - 128) * (255 / 224)).chunk(2, 1)
    rgb = torch.cat([y + 1.5748 * v, y - 0.1873 * u - 0.4681 * v, y + 1.8556 * u], 1).clamp(0, 255)
    return normalize(F.pad(rgb, (0, 0, 140, 140)))


def pack_crops(frame, boxes):
    """Gathers the four taps of each element, so that the compiler makes one kernel of all crops."""
    centers = (torch.arange(224, device="cuda") + 0.5) / 224

    def list_taps(start, length):
        position = torch.minimum((centers * length[:, None] - 0.5).clamp(min=0), length[:, None] - 1) + start[:, None]
        fraction = position - position.floor()
        return (position.floor().int(), 1 - fraction), (position.ceil().int(), fraction)

    channel = torch.arange(3, device="cuda").view(1, 3, 1, 1)
    return normalize(
        sum(
            frame[y[:, None, :, None], x[:, None, None, :], channel] * y_weight[:, None, :, None] * x_weight[:, None, None, :]
            for y, y_weight in list_taps(boxes[:, 1], boxes[:, 3])
            for x, x_weight in list_taps(boxes[:, 0], boxes[:, 2])
        )
    )


def list_crops(seed):
    """Returns the rectangles of listCrops in tensor.go, as x, y, width and height."""
    boxes = [(i * 331 % 3328, i * 197 % 1648, 64 + i * 53 % 448, 64 + i * 89 % 448) for i in range(seed, seed + 100)]
    return torch.tensor(boxes, dtype=torch.float32, device="cuda")


def create_noise(*shape):
    return torch.randint(256, shape, dtype=torch.uint8, device="cuda")


CASES = {
    "rgba8": (pack_rgba, lambda _: (create_noise(8, 1080, 1920, 4), False)),
    "rgba8-antialiased": (pack_rgba, lambda _: (create_noise(8, 1080, 1920, 4), True)),
    "nv12": (pack_nv12, lambda _: (create_noise(8, 1620, 1920), False)),
    "nv12-antialiased": (pack_nv12, lambda _: (create_noise(8, 1620, 1920), True)),
    "crops": (pack_crops, lambda seed: (create_noise(2160, 3840, 4), list_crops(seed))),
}


def measure_case(function, create_arguments):
    compiled = torch.compile(function, dynamic=False)
    inputs = [create_arguments(i) for i in range(ROTATION)]
    compiled(*inputs[0])
    graph, repeat_count = torch.cuda.CUDAGraph(), 5
    with torch.cuda.graph(graph):
        _outputs = [compiled(*arguments) for arguments in inputs * repeat_count]
    times = []
    for _ in range(11):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(1000 * start.elapsed_time(end) / (ROTATION * repeat_count))
    return statistics.median(times)


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        print(f"{name}\t{measure_case(*CASES[name]):.1f}", flush=True)
