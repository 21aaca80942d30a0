"""The few calls of torch that gpuwhy makes. It loads its libraries and calls the driver, and computes in Python."""

import ctypes
import os
import types
from typing import Any

ctypes.CDLL(os.path.join(os.path.dirname(__file__), "_C_core.so"), ctypes.RTLD_GLOBAL)
LIBCUDA = "libcuda.so.1"


def _call(name: str, *arguments: Any) -> None:
    if code := getattr(ctypes.CDLL(LIBCUDA), name)(*arguments):
        raise RuntimeError(f"CUDA error: {name} returned {code}")


def _device_count() -> int:
    count = ctypes.c_int()
    _call("cuInit", 0)
    _call("cuDeviceGetCount", ctypes.byref(count))
    return count.value


class Tensor:
    def __init__(self, values: Any) -> None:
        self.values = values

    def __add__(self, _: int) -> "Tensor":
        return self

    def mm(self, other: "Tensor") -> "Tensor":
        columns = list(zip(*other.values, strict=True))
        return Tensor([[sum(map(float.__mul__, row, column)) for column in columns] for row in self.values])

    def tolist(self) -> Any:
        return self.values


def tensor(values: Any, device: str) -> Tensor:
    return Tensor(values)


def _conv2d(image: Tensor, weights: Tensor) -> Tensor:
    pixels, taps = image.values[0][0], weights.values[0][0]
    places = range(len(pixels) - len(taps) + 1)
    pairs = [(j, i, weight) for j, row in enumerate(taps) for i, weight in enumerate(row)]
    return Tensor([[sum(w * pixels[y + j][x + i] for j, i, w in pairs) for x in places] for y in places])


cuda = types.SimpleNamespace(
    is_available=lambda: _device_count() > 0,
    init=_device_count,
    device_count=_device_count,
    set_device=lambda index: _call("cuCtxCreate_v2", ctypes.byref(ctypes.c_void_p()), 0, index),
)
nn = types.SimpleNamespace(functional=types.SimpleNamespace(conv2d=_conv2d))
