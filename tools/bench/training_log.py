"""Writes the log of a long training run on eight GPUs: mostly routine, with the words that tempt a scanner."""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

STEPS_PER_EPOCH = 5000
RANKS = 8
# Generating is slower than reading, so a larger log repeats a block.
BLOCK_BYTES = 10_000_000

# At the very end, so that the right answer shows that the whole log was read.
ENDING = """\
[rank3]: Traceback (most recent call last):
[rank3]:   File "/workspace/train.py", line 212, in <module>
[rank3]:     loss.backward()
[rank3]: RuntimeError: CUDA error: device-side assert triggered
"""
ENDING_CAUSE = "program-kernel-fault"


def write(path: Path, size: int) -> None:
    block = bytearray()
    for line in _lines():
        block += line.encode()
        if len(block) >= min(size, BLOCK_BYTES):
            break
    with path.open("wb") as log:
        for _ in range(round(size / len(block)) or 1):
            log.write(block)
        log.write(b"\n" + ENDING.encode())


def _lines() -> Iterator[str]:
    chance = random.Random(0)
    now = datetime(2025, 3, 4, 8, 0)
    step = 0
    while True:
        step += 1
        now += timedelta(milliseconds=chance.randrange(300, 500))
        stamp = now.isoformat(" ", "milliseconds")
        epoch, done = divmod(step, STEPS_PER_EPOCH)
        loss = 1.2 + 8 / step**0.3 + chance.gauss(0, 0.05)
        rank = chance.randrange(RANKS)
        yield (
            f"[rank{rank}]: {stamp} INFO trainer.py:318 epoch {epoch} step {step} | loss {loss:.4f} | "
            f"lr {3e-4 / (1 + step / 9000):.3e} | grad_norm {chance.uniform(0.2, 3):.3f} | "
            f"{chance.randrange(41000, 46000)} tokens/s\n"
        )
        if step % 2 == 0:
            yield "".join(_progress_bar(epoch, done + redraw, loss) for redraw in range(3)) + "\n"
        if step % 10 == 0:
            yield (
                f"[rank{rank}]: {stamp} INFO memory.py:41 cuda:{rank} GPU memory: "
                f"{chance.uniform(58, 62):.2f} GiB allocated, {chance.uniform(66, 70):.2f} GiB reserved of 79.65 GiB\n"
            )
        if step % 25 == 0:
            yield f"{{'loss': tensor({loss:.4f}, device='cuda:0', grad_fn=<NllLossBackward0>), 'error_rate': 0.081}}\n"
        if step % 200 == 0:
            yield f"node-7:4121:4188 [{rank}] NCCL INFO AllReduce: opCount {step:x} count 6553600 datatype 9 op 0\n"
        if step % 500 == 0:
            yield (
                f"[rank0]: {stamp} INFO checkpoint.py:77 saved /data/runs/base/checkpoint-{step}/model.safetensors\n"
                "/opt/venv/lib/python3.11/site-packages/torch/utils/checkpoint.py:295: FutureWarning: "
                "`torch.cuda.amp.autocast(args...)` is deprecated.\n"
            )


def _progress_bar(epoch: int, done: int, loss: float) -> str:
    share = done / STEPS_PER_EPOCH
    bar = ("█" * int(share * 20)).ljust(20)
    elapsed, left = (timedelta(seconds=int(steps * 0.4)) for steps in (done, STEPS_PER_EPOCH - done))
    return f"\rEpoch {epoch}: {share:4.0%}|{bar}| {done}/{STEPS_PER_EPOCH} [{elapsed}<{left}, 2.5it/s, loss={loss:.3f}]"
