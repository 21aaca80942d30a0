#!/usr/bin/python3 -IS
"""The nvidia-smi of the comparison: answers the peers' three queries from the staged machine's NVML."""

import ctypes
import sys
from collections.abc import Iterator
from typing import NamedTuple

NO_LIBRARY = 12
NO_DEVICES = 6
# The real program exits with NVML's code, and writes these to standard output.
START_ERRORS = {
    4: "Failed to initialize NVML: Insufficient Permissions",
    9: "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.",
    18: "Failed to initialize NVML: Driver/library version mismatch",
}
QUERY = ["--query-gpu=index,name,memory.total,compute_cap", "--format=csv,noheader"]


class Row(NamedTuple):
    number: int
    name: str
    uuid: str
    mebibytes: int
    capability: str


class NvmlError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def text(nvml: ctypes.CDLL, call: str, *device: ctypes.c_void_p) -> str:
    buffer = ctypes.create_string_buffer(96)
    nvml[call](*device, buffer, len(buffer))
    return buffer.value.decode()


def start() -> ctypes.CDLL:
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError as error:
        raise NvmlError(NO_LIBRARY, "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.") from error
    if code := nvml.nvmlInit_v2():
        raise NvmlError(code, START_ERRORS.get(code, "Failed to initialize NVML: Unknown Error"))
    return nvml


def rows(nvml: ctypes.CDLL) -> Iterator[Row]:
    count, major, minor = ctypes.c_uint(), ctypes.c_int(), ctypes.c_int()
    device, memory = ctypes.c_void_p(), (ctypes.c_ulonglong * 3)()
    nvml.nvmlDeviceGetCount_v2(ctypes.byref(count))
    if count.value == 0:
        raise NvmlError(NO_DEVICES, "No devices were found")
    for number in range(count.value):
        if code := nvml.nvmlDeviceGetHandleByIndex_v2(number, ctypes.byref(device)):
            raise NvmlError(code, f"Unable to determine the device handle for GPU{number}: Unknown Error")
        nvml.nvmlDeviceGetMemoryInfo(device, memory)
        nvml.nvmlDeviceGetCudaComputeCapability(device, ctypes.byref(major), ctypes.byref(minor))
        name, uuid = text(nvml, "nvmlDeviceGetName", device), text(nvml, "nvmlDeviceGetUUID", device)
        yield Row(number, name, uuid, memory[0] >> 20, f"{major.value}.{minor.value}")


def answer(arguments: list[str]) -> list[str]:
    nvml = start()
    gpus = list(rows(nvml))
    if arguments == ["-L"]:
        return [f"GPU {gpu.number}: {gpu.name} (UUID: {gpu.uuid})" for gpu in gpus]
    if arguments == QUERY:
        return [f"{gpu.number}, {gpu.name}, {gpu.mebibytes} MiB, {gpu.capability}" for gpu in gpus]
    if arguments:
        sys.exit(f"the stand-in for nvidia-smi does not know {' '.join(arguments)}")
    version = text(nvml, "nvmlSystemGetDriverVersion")
    heading = f"| NVIDIA-SMI {version}    Driver Version: {version}    |"
    return [heading, *(f"| {gpu.number}  {gpu.name}  {gpu.mebibytes}MiB |" for gpu in gpus)]


if __name__ == "__main__":
    try:
        print("\n".join(answer(sys.argv[1:])))
    except NvmlError as failure:
        print(failure)
        sys.exit(failure.code)
