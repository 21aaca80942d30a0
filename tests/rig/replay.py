"""Makes a simulated machine of the answers that tools/gpu_check/record.py took from a real one."""

import json
from typing import Any

from machine import Machine, working_machine
from scenario import Fault, Gpu, Mode

MEMORY_CLOCK, MEMORY_BUS = 36, 37
VIRTUAL_GPU = 2
# The simulator gives these for what a GPU lacks, so they need no fault.
NOT_SUPPORTED, NOT_FOUND = 3, 6
NUMBERS = {
    "link_width": "CurrPcieLinkWidth",
    "max_link_width": "MaxPcieLinkWidth",
    "link_generation": "CurrPcieLinkGeneration",
    "max_link_generation": "MaxPcieLinkGeneration",
    "throttle_reasons": "CurrentClocksThrottleReasons",
    "clock_mhz": "ClockInfo",
    "top_clock_mhz": "MaxClockInfo",
    "celsius": "Temperature",
    "milliwatts": "PowerUsage",
    "processes": "ComputeRunningProcesses_v3",
    "retirement_pending": "RetiredPagesPendingStatus",
    "ecc_errors": "TotalEccErrors",
}


def replayed(recording: str) -> Machine:
    answers = [json.loads(line) for line in recording.splitlines()]
    indices = sorted({answer["gpu"] for answer in answers if "gpu" in answer})
    version = next(answer["values"][0] for answer in answers if answer["call"] == "nvmlSystemGetDriverVersion")
    faults = [
        Fault(answer["call"], "error", code=max(answer["result"], 0) or NOT_SUPPORTED, gpu=answer.get("gpu"))
        for answer in answers
        if answer["result"] not in (0, NOT_FOUND) and "instance" not in answer and "ordinal" not in answer
    ]
    return working_machine([_gpu(answers, index) for index in indices], version, faults)


def _gpu(answers: list[Any], index: int) -> Gpu:
    good = [answer for answer in answers if answer["result"] == 0]
    own = [answer for answer in good if answer.get("gpu") == index]
    got = {one["call"].removeprefix("nvmlDeviceGet"): one["values"] for one in own if "instance" not in one}
    fields: dict[str, Any] = {key: got[name][0][0] for key, name in NUMBERS.items() if name in got}
    pci = got.get("PciInfo_v3", [{"id": 0, "bus": 0, "legacy": ""}])[0]
    memory = got.get("MemoryInfo", [{"total": 0, "used": 0}])[0]
    (major,), (minor,) = got.get("CudaComputeCapability", [[0], [0]])
    fields |= {"used_mib": memory["used"] >> 20, "mode": Mode(got.get("ComputeMode", [[0]])[0][0]), "bus": pci["bus"]}
    if "MemoryInfo_v2" in got:
        fields["reserved_mib"] = got["MemoryInfo_v2"][0]["reserved"] >> 20
    if "RemappedRows" in got:
        fields["remap_pending"], fields["remap_failed"] = (value for (value,) in got["RemappedRows"][2:])
    if "FieldValues" in got and got["FieldValues"][0]["result"] == 0:
        fields["recovery_action"] = got["FieldValues"][0]["value"]
    if "GpuFabricInfo" in got:
        fields |= {f"fabric_{key}": got["GpuFabricInfo"][0][key] for key in ("state", "status")}
    if got.get("MigMode", [[0]])[0][0]:
        fields["mig_instances"] = len({answer["instance"] for answer in own if "instance" in answer})
    if got.get("VirtualizationMode") == [[VIRTUAL_GPU]]:
        fields["licence"] = "licensed" if got["GridLicensableFeatures_v4"][0]["state"] else "grace"
    fields |= _memory_speed(good, pci["legacy"])
    return Gpu(got.get("Name", [""])[0], pci["id"] >> 16, major * 10 + minor, memory["total"] >> 20, **fields)


def _memory_speed(answers: list[Any], address: str) -> dict[str, int]:
    listed = [one for one in answers if one["call"] == "cuDeviceGetPCIBusId"]
    ordinals = [one["ordinal"] for one in listed if one["values"][0].lower() == address.lower()]
    keys = {MEMORY_CLOCK: "memory_clock_khz", MEMORY_BUS: "memory_bus_bits"}
    return {
        keys[one["arguments"][0]]: one["values"][0][0]
        for one in answers
        if one["call"] == "cuDeviceGetAttribute" and one["ordinal"] in ordinals[:1] and one["arguments"][0] in keys
    }
