"""What a package index tells about the CUDA builds of each framework."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tables.index import Dependency, dependencies, numbers, releases

CUPY_FLAVOURS = ("102", "110", "111", "112", "113", "114", "115", "116", "117", "11x", "12x", "13x")
LIBRARIES = {"cuda": r"nvidia-cuda-runtime(-cu\d+)?|cuda-toolkit", "cudnn": r"nvidia-cudnn(-cu\d+)?"}


@dataclass
class Build:
    version: str
    requirement: str
    # Cells that the index settles.
    facts: dict[str, str]
    # A lower bound is not the version that the wheel was built with, so it only fills an empty cell.
    bounds: dict[str, str] = field(default_factory=dict)
    # Companions by name. One that accepts a range of torch may be built for another CUDA, so it replaces no pin.
    exact_companions: dict[str, str] = field(default_factory=dict)
    loose_companions: dict[str, str] = field(default_factory=dict)


def since(project: str, first: str) -> list[str]:
    return [version for version in releases(project) if numbers(version) >= numbers(first)]


def last_patches(project: str, first: str) -> list[str]:
    return list({numbers(version)[:2]: version for version in since(project, first)}.values())


def bound(specifier: str, operators: str) -> str:
    found = re.search(rf"(?:{operators})(\d+(?:\.\d+)*)", specifier)
    return found[1] if found else ""


def pythons(project: str, version: str) -> set[int]:
    return {int(wheel.python[3:]) for wheel in releases(project)[version] if re.fullmatch(r"cp3\d+", wheel.python)}


def oldest_glibc(build: Build) -> str:
    project = build.requirement.partition("[")[0]
    wheels = releases("jaxlib" if project == "jax" else project).get(build.version, [])
    named = {"1": 5, "2010": 12, "2014": 17}
    tags = [tag for wheel in wheels for tag in re.findall(r"manylinux(_2_\d+|\d+)_x86_64", wheel.url)]
    minors = [named.get(tag) or int(tag.rpartition("_")[2]) for tag in tags]
    return f"2.{min(minors)}" if minors else "?"


def needs(project: str, version: str, *extras: str) -> list[Dependency]:
    return [each for each in dependencies(project, version) if each.for_extra in ("", *extras)]


def described(version: str, requirement: str, minors: set[int], needed: list[Dependency]) -> Build:
    build = Build(version, requirement, {"python": f"3.{min(minors)}-3.{max(minors)}"} if minors else {})
    for column, pattern in LIBRARIES.items():
        for each in needed:
            if re.fullmatch(pattern, each.name) and (lowest := bound(each.specifier, "==|>=|~=")):
                exact = re.fullmatch(r"==[\d.]+", each.specifier)
                (build.facts if exact else build.bounds)[column] = "{}.{}".format(*numbers(lowest), 0)
    if any(re.fullmatch(LIBRARIES["cuda"], each.name) for each in needed):
        build.facts["brings_cuda"] = "yes"
    return build


def with_extras(project: str, version: str, *extras: str) -> Build:
    """The build with those extras, or without if it lacks them or pip cannot satisfy them."""
    needed = needs(project, version, *extras)
    minors = pythons(project, version)
    # onnxruntime-gpu 1.27 asks for nvidia-cuda-runtime-cu13, which is only a placeholder.
    if not any(re.fullmatch(LIBRARIES["cuda"], each.name) and since(each.name, "1") for each in needed):
        build = described(version, project, minors, [])
        build.facts["brings_cuda"] = "no"
        return build
    # TensorFlow 2.14 pins a TensorRT that has wheels for fewer Pythons.
    for each in needed:
        if each.name == "tensorrt" and (pin := bound(each.specifier, "==")) in releases(each.name):
            minors &= pythons(each.name, pin) or minors
    return described(version, f"{project}[{','.join(extras)}]", minors, needed)


def torch() -> Iterator[Build]:
    accepted = [
        (name, version, each.specifier)
        for name, first in (("torchvision", "0.5"), ("torchaudio", "0.4"))
        for version in since(name, first)
        for each in needs(name, version)
        if each.name == "torch"
    ]
    for version in since("torch", "1.4"):
        build = described(version, "torch", pythons("torch", version), needs("torch", version))
        for name, release, specifier in accepted:
            if specifier == f"=={version}":
                build.exact_companions[name] = release
            elif re.fullmatch(r">=[\d.]+", specifier) and numbers(version) >= numbers(specifier):
                build.loose_companions[name] = release
        yield build


def tensorflow() -> Iterator[Build]:
    # From 2.1 tensorflow-gpu is only a copy of tensorflow.
    for version in last_patches("tensorflow-gpu", "1.12"):
        if numbers(version) < (2, 1):
            yield with_extras("tensorflow-gpu", version)
    for version in last_patches("tensorflow", "2.1"):
        yield with_extras("tensorflow", version, "and-cuda")


def newest_allowed(dependency: Dependency) -> str:
    lowest, highest = bound(dependency.specifier, "==|>="), bound(dependency.specifier, "==|<=")
    allowed = [each for each in since(dependency.name, lowest) if not highest or numbers(each) <= numbers(highest)]
    return allowed[-1] if allowed else ""


def jax() -> Iterator[Build]:
    # The rows for earlier releases are for the jaxlib wheels that Google hosts.
    for version in since("jax", "0.4.26"):
        for plugin in dependencies("jax", version):
            if not re.fullmatch(r"cuda\d+", plugin.for_extra) or plugin.name != f"jax-{plugin.for_extra}-plugin":
                continue
            # 0.7.0 and 0.7.1 declare a cuda13 extra whose plugin was never published.
            if release := newest_allowed(plugin):
                needed = needs("jax", version, plugin.for_extra) + needs(plugin.name, release, *plugin.extras)
                yield described(version, f"jax[{plugin.for_extra}]", pythons(plugin.name, release), needed)


def cupy() -> Iterator[Build]:
    for flavour in CUPY_FLAVOURS:
        project = f"cupy-cuda{flavour}"
        for version in last_patches(project, "10"):
            build = with_extras(project, version, "ctk")
            minor = "2" if flavour == "11x" else flavour[2].replace("x", "0")
            build.facts |= {"cuda": f"{flavour[:2]}.{minor}", "cudnn": "-"}
            yield build


def onnxruntime() -> Iterator[Build]:
    for version in last_patches("onnxruntime-gpu", "1.8"):
        yield with_extras("onnxruntime-gpu", version, "cuda", "cudnn")


TABLES: dict[str, Callable[[], Iterator[Build]]] = {
    each.__name__: each for each in (torch, tensorflow, jax, cupy, onnxruntime)
}
