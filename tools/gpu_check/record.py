"""Prints the raw answers of NVML and CUDA to the questions that gpuwhy asks, as one JSON object a line.

tests/rig/replay.py makes a simulated machine of them. It makes no context, and needs only the standard library.
"""

from __future__ import annotations

import ctypes
import json
from ctypes import c_char, c_int, c_size_t, c_ubyte, c_uint, c_ulonglong, c_void_p
from typing import Any

SYMBOL_MISSING = -1
MIG_SLOTS = 8
RECOVERY_ACTION_FIELD = 230
MOST_PROCESSES = 256


def structure(**fields: Any) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


Text = c_char * 96
Pci = structure(legacy=c_char * 16, domain=c_uint, bus=c_uint, device=c_uint, id=c_uint, sub=c_uint, text=c_char * 32)
Memory = structure(total=c_ulonglong, free=c_ulonglong, used=c_ulonglong)
MemoryV2 = structure(version=c_uint, total=c_ulonglong, reserved=c_ulonglong, free=c_ulonglong, used=c_ulonglong)
Field = structure(id=c_uint, scope=c_uint, times=c_ulonglong * 2, type=c_int, result=c_int, value=c_uint, rest=c_uint)
Fabric = structure(cluster=c_ubyte * 16, status=c_int, clique=c_uint, state=c_ubyte)
Licences = structure(supported=c_int, count=c_uint, code=c_int, state=c_uint, rest=c_char * 1024)

NUMBERS = ["MinorNumber", "ComputeMode", "VirtualizationMode", "PowerUsage", "RetiredPagesPendingStatus"]
NUMBERS += [f"{which}PcieLink{what}" for which in ("Curr", "Max") for what in ("Width", "Generation")]
CUDA_ATTRIBUTES = [18, 20, 36, 37, 75, 76]


def plain(value: Any) -> Any:
    if isinstance(value, ctypes.Structure):
        return {field[0]: plain(getattr(value, field[0])) for field in value._fields_}
    if hasattr(value, "value"):
        return plain(value.value)
    if isinstance(value, ctypes.Array):
        return list(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


class Recorder:
    def __init__(self, library: ctypes.CDLL, **place: int) -> None:
        self.library = library
        self.place = place

    def at(self, **place: int) -> Recorder:
        return Recorder(self.library, **self.place, **place)

    def ask(self, call: str, *arguments: Any) -> bool:
        """Whole numbers and handles are passed as they are. The rest are filled in, and printed."""
        given = [one if isinstance(one, (int, c_void_p)) else ctypes.byref(one) for one in arguments]
        result = getattr(self.library, call)(*given) if hasattr(self.library, call) else SYMBOL_MISSING
        numbers = [one for one in arguments if isinstance(one, int)]
        values = [plain(one) for one in arguments if isinstance(one, (ctypes.Structure, ctypes.Array))]
        answer = {"call": call, **self.place, "arguments": numbers, "result": result, "values": values}
        print(json.dumps(answer if result == 0 else {**answer, "values": []}), flush=True)
        return bool(result == 0)

    def handle(self, call: str, *arguments: Any) -> c_void_p | None:
        found = c_void_p()
        return found if self.ask(call, *arguments, c_void_p(ctypes.addressof(found))) else None


def record_use(nvml: Recorder, device: c_void_p) -> None:
    nvml.ask("nvmlDeviceGetUUID", device, Text(), len(Text()))
    nvml.ask("nvmlDeviceGetMemoryInfo", device, Memory())
    entries = (c_ulonglong * 8 * MOST_PROCESSES)()
    count = (c_uint * 1)(MOST_PROCESSES)
    nvml.ask("nvmlDeviceGetComputeRunningProcesses_v3", device, count, c_void_p(ctypes.addressof(entries)))


def record_gpu(nvml: Recorder, device: c_void_p) -> None:
    nvml.ask("nvmlDeviceGetName", device, Text(), len(Text()))
    nvml.ask("nvmlDeviceGetPciInfo_v3", device, Pci())
    record_use(nvml, device)
    nvml.ask("nvmlDeviceGetMemoryInfo_v2", device, MemoryV2(ctypes.sizeof(MemoryV2) | 2 << 24))
    for name in NUMBERS:
        nvml.ask(f"nvmlDeviceGet{name}", device, (c_uint * 1)())
    for name, count in (("CudaComputeCapability", 2), ("MigMode", 2), ("RemappedRows", 4)):
        nvml.ask(f"nvmlDeviceGet{name}", device, *((c_uint * 1)() for _ in range(count)))
    for name, kind in (("Temperature", 0), ("ClockInfo", 1), ("MaxClockInfo", 1)):
        nvml.ask(f"nvmlDeviceGet{name}", device, kind, (c_uint * 1)())
    nvml.ask("nvmlDeviceGetTotalEccErrors", device, 1, 0, (c_ulonglong * 1)())
    nvml.ask("nvmlDeviceGetCurrentClocksThrottleReasons", device, (c_ulonglong * 1)())
    nvml.ask("nvmlDeviceGetFieldValues", device, 1, Field(RECOVERY_ACTION_FIELD))
    nvml.ask("nvmlDeviceGetGpuFabricInfo", device, Fabric())
    nvml.ask("nvmlDeviceGetGridLicensableFeatures_v4", device, Licences())
    for slot in range(MIG_SLOTS):
        if instance := nvml.handle("nvmlDeviceGetMigDeviceHandleByIndex", device, slot):
            record_use(nvml.at(instance=slot), instance)


def record_nvml(nvml: Recorder) -> None:
    count = (c_uint * 1)()
    if not nvml.ask("nvmlInit_v2"):
        return
    nvml.ask("nvmlSystemGetDriverVersion", Text(), 80)
    nvml.ask("nvmlDeviceGetCount_v2", count)
    for index in range(count[0]):
        if device := nvml.at(gpu=index).handle("nvmlDeviceGetHandleByIndex_v2", index):
            record_gpu(nvml.at(gpu=index), device)
    nvml.ask("nvmlShutdown")


def record_cuda(cuda: Recorder) -> None:
    count = (c_int * 1)()
    cuda.ask("cuDriverGetVersion", (c_int * 1)())
    if not cuda.ask("cuInit", 0):
        return
    cuda.ask("cuDeviceGetCount", count)
    for ordinal in range(count[0]):
        one, device = cuda.at(ordinal=ordinal), (c_int * 1)()
        one.ask("cuDeviceGet", device, ordinal)
        for call in ("cuDeviceGetName", "cuDeviceGetPCIBusId"):
            one.ask(call, Text(), len(Text()), device[0])
        for call in ("cuDeviceGetUuid", "cuDeviceGetUuid_v2"):
            one.ask(call, (c_ubyte * 16)(), device[0])
        one.ask("cuDeviceTotalMem_v2", (c_size_t * 1)(), device[0])
        for attribute in CUDA_ATTRIBUTES:
            one.ask("cuDeviceGetAttribute", (c_int * 1)(), attribute, device[0])


if __name__ == "__main__":
    record_nvml(Recorder(ctypes.CDLL("libnvidia-ml.so.1")))
    record_cuda(Recorder(ctypes.CDLL("libcuda.so.1")))
