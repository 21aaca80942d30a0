"""Sets the JSON report of `gpuwhy test` beside nvbandwidth, or else PyTorch, on the first GPU.

It prints a line for each figure, which starts with "met", "missed" or "note".
"""

from __future__ import annotations

import importlib
import json
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

COPY_TARGET, PRODUCT_TARGET = 0.97, 0.95
COPY_BYTES = 256 << 20
SIDE = 8192

Baselines = dict[str, tuple[str, float]]


def nvbandwidth() -> Baselines:
    found = {}
    for what in ("host to device", "device to host"):
        command = ["nvbandwidth", "--testcase", f"{what.replace(' ', '_')}_memcpy_ce"]
        output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        if match := re.search(r"^ *0 +(\d+\.?\d*)", output, re.MULTILINE):
            found[what] = "nvbandwidth", float(match[1]) * 1e9
    return found


def rate(torch: Any, work: Callable[[], object], amount: float, seconds: float) -> float:
    samples: list[float] = []
    end = time.monotonic() + seconds
    while len(samples) < 3 or time.monotonic() < end:
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        stop.record()
        stop.synchronize()
        samples.append(amount / start.elapsed_time(stop) * 1000)
    return statistics.median(samples[1:])


def pytorch() -> Baselines:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        return {}
    torch.backends.cuda.matmul.allow_tf32 = False
    host = torch.empty(COPY_BYTES, dtype=torch.uint8).pin_memory()
    device, other = host.cuda(), host.cuda()
    # Small whole numbers, as gpuwhy's are: the values decide the power, and so the clock.
    floats = torch.randint(-3, 4, (SIDE, SIDE), device="cuda").float()
    halves = floats.half()
    rates = {
        "host to device": rate(torch, lambda: device.copy_(host, non_blocking=True), COPY_BYTES, 1),
        "device to host": rate(torch, lambda: host.copy_(device, non_blocking=True), COPY_BYTES, 1),
        "within the GPU": rate(torch, lambda: other.copy_(device), 2 * COPY_BYTES, 1),
        "cuBLAS FP32": rate(torch, lambda: floats @ floats, 2 * SIDE**3, 1),
        "cuBLAS FP16": rate(torch, lambda: halves @ halves, 2 * SIDE**3, 8),
    }
    return {what: ("PyTorch", value) for what, value in rates.items()}


def main(report: Path) -> int:
    measurements = json.loads(report.read_text())["measurements"]
    ours = {one["what"]: one["value"] for one in measurements if one["gpu"] == measurements[0]["gpu"] and one["value"]}
    baselines = pytorch() | (nvbandwidth() if shutil.which("nvbandwidth") else {})
    for what, (peer, value) in baselines.items():
        share, target = ours.get(what, 0) / value, PRODUCT_TARGET if "cuBLAS" in what else COPY_TARGET
        verdict = "met" if share >= target else "missed"
        print(f"{verdict} {what}: {share:.0%} of {peer} ({value / 1e9:.1f}e9 a second), target {target:.0%}")
    if "built-in FP32" in ours and "cuBLAS FP32" in ours:
        print(f"note built-in FP32: {ours['built-in FP32'] / ours['cuBLAS FP32']:.0%} of cuBLAS")
    return 0 if baselines else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
