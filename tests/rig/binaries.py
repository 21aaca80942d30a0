"""Small real ELF files for staged machines, with chosen dependencies, search paths, symbols and GPU code."""

import functools
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

PTX, CUBIN = 1, 2
SUFFIX_FLAGS = {"": 0, "a": 0x100000, "f": 0x200000}


def fatbin(targets: str, ptx_version: tuple[int, int] = (8, 0)) -> bytes:
    """One container with an entry for each target of a list such as "sm_80 sm_90a compute_90"."""
    entries = b""
    for kind, sm, suffix in re.findall(r"(sm|compute)_(\d+)([af]?)", targets):
        fields = PTX if kind == "compute" else CUBIN, 64, 8, *ptx_version[::-1], int(sm), SUFFIX_FLAGS[suffix]
        entries += struct.pack("<H2xIQ8xHHI8xQ16x", *fields) + b"payload\0"
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


@dataclass(frozen=True)
class Elf:
    soname: str = ""  # a program has none
    needs: tuple["Elf", ...] = ()
    rpath: str = ""
    runpath: str = ""
    defines: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    version: str = ""  # of the symbols that it defines
    gpu_code: bytes = b""

    @property
    def content(self) -> bytes:
        return _link(self)


@functools.cache
def _link(elf: Elf) -> bytes:
    source = "".join(f"void {name}(void) {{}}\n" for name in elf.defines)
    source += "".join(f"void {name}(void); void (*use_{name})(void) = {name};\n" for name in elf.uses)
    if elf.gpu_code:
        numbers = ",".join(map(str, elf.gpu_code))
        source += f'__attribute__((section(".nv_fatbin"), used)) const unsigned char code[] = {{{numbers}}};\n'
    options = ["-shared", f"-Wl,-soname,{elf.soname}"] if elf.soname else []
    if elf.rpath or elf.runpath:
        options += [f"-Wl,--{'disable' if elf.rpath else 'enable'}-new-dtags,-rpath,{elf.rpath or elf.runpath}"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "source.c").write_text(source + ("" if elf.soname else "int main(void) { return 0; }\n"))
        if elf.version:
            Path(folder, "versions").write_text(f"{elf.version} {{ global: *; }};")
            options.append("-Wl,--version-script=versions")
        for needed in elf.needs:
            Path(folder, needed.soname).write_bytes(needed.content)
        inputs = ["-Wl,--no-as-needed,--allow-shlib-undefined", *(needed.soname for needed in elf.needs)]
        subprocess.run(["gcc", "-fPIC", "-s", "-o", "out", "source.c", *options, *inputs], cwd=folder, check=True)
        return Path(folder, "out").read_bytes()
