"""The sitecustomize of the comparison: lets real torch succeed where the simulated driver does.

NVIDIA's libcudart needs private tables that the simulator lacks, so it fails even on a healthy staged machine. Where
the driver starts and is new enough, this answers torch from the driver's public calls and keeps tensors on the CPU.
Everywhere else torch runs untouched, and its errors are the real ones.
"""

import ctypes
import re
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import SimpleNamespace
from typing import Any

CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


class Bridge:
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.current = 0
        self.real_count, self.real_init = torch._C._cuda_getDeviceCount, torch._C._cuda_init
        self.real_tensor = torch.tensor

    def install(self) -> None:
        core = self.torch._C
        core._cuda_getDeviceCount = self.count
        core._cuda_init = self.init
        core._cuda_getDevice = lambda: self.current
        core._cuda_setDevice = self.set_device
        self.torch.cuda._get_device_properties = self.properties
        self.torch.tensor = self.tensor

    def driver_starts(self) -> bool:
        try:
            self.driver = ctypes.CDLL("libcuda.so.1")
        except OSError:
            return False
        # Within one major version, an older driver serves a newer runtime.
        major = self.number("cuDriverGetVersion") // 1000
        return major >= int(self.torch.version.cuda.partition(".")[0]) and self.driver.cuInit(0) == 0

    def number(self, call: str, *arguments: int) -> int:
        value = ctypes.c_int()
        self.driver[call](ctypes.byref(value), *arguments)
        return value.value

    def count(self) -> int:
        return self.number("cuDeviceGetCount") if self.driver_starts() else int(self.real_count())

    def init(self) -> None:
        if not self.driver_starts():
            self.real_init()

    def properties(self, device: int) -> SimpleNamespace:
        name = ctypes.create_string_buffer(96)
        self.driver.cuDeviceGetName(name, len(name), device)
        major, minor = (
            self.number("cuDeviceGetAttribute", key, device) for key in (CAPABILITY_MAJOR, CAPABILITY_MINOR)
        )
        return SimpleNamespace(name=name.value.decode(), major=major, minor=minor)

    def set_device(self, device: int) -> None:
        self.torch.cuda.init()
        self.current = device
        if code := self.driver.cuCtxCreate_v2(ctypes.byref(ctypes.c_void_p()), 0, device):
            raise RuntimeError(f"CUDA error: {self.torch.cuda.CudaError(code)}")

    def has_code_for_gpu(self) -> bool:
        gpu = self.properties(self.current)
        targets = re.findall(r"(sm|compute)_(\d+)", self.torch._C._cuda_getArchFlags())
        return any(
            int(sm) <= gpu.major * 10 + gpu.minor and (kind == "compute" or int(sm) // 10 == gpu.major)
            for kind, sm in targets
        )

    def tensor(self, values: Any, **options: Any) -> Any:
        if str(options.get("device")).startswith("cuda"):
            self.torch.cuda.init()
            if not self.has_code_for_gpu():
                raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
            options["device"] = "cpu"
        return self.real_tensor(values, **options)


class AfterImport:
    """Waits for torch to be imported, so that a tool that never does so pays nothing."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name) if name == "torch" else None
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_bridge(torch: Any) -> None:
            execute(torch)
            if torch.version.cuda:
                Bridge(torch).install()

        loader.exec_module = execute_and_bridge
        return spec


sys.meta_path.insert(0, AfterImport())
