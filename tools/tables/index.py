"""Reads releases and wheel metadata from a Python package index, without downloading whole wheels."""

import base64
import html
import io
import os
import re
import ssl
import subprocess
import sys
import urllib.parse
import urllib.request
import zipfile
from dataclasses import dataclass
from functools import cache

BLOCK = 1 << 18
TIMEOUT_S = 120
# Shared, because loading the certificates costs more than a request.
TLS = ssl.create_default_context()


@dataclass(frozen=True)
class Wheel:
    url: str
    python: str
    has_metadata_file: bool


@dataclass(frozen=True)
class Dependency:
    name: str
    extras: tuple[str, ...]
    specifier: str
    for_extra: str


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d+", version))


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@cache
def index_url() -> str:
    if url := os.environ.get("PIP_INDEX_URL"):
        return url
    command = [sys.executable, "-m", "pip", "config", "list"]
    settings = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    for section in ("install", "global"):
        if found := re.search(rf"^{section}\.index-url='(.+)'$", settings, re.MULTILINE):
            return found[1]
    return "https://pypi.org/simple"


def get(url: str, byte_range: str = "") -> tuple[bytes, str]:
    """Returns the body and its Content-Range."""
    parts = urllib.parse.urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl(), headers={"Accept": "text/html, */*;q=0.1"})
    if login:
        token = base64.b64encode(urllib.parse.unquote_to_bytes(login if ":" in login else login + ":")).decode()
        request.add_unredirected_header("Authorization", f"Basic {token}")
    if byte_range:
        request.add_header("Range", f"bytes={byte_range}")
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_S, context=TLS) as response:
            if byte_range and response.status != 206:
                raise OSError("the index serves neither metadata files nor parts of wheels")
            return response.read(), response.headers.get("Content-Range", "")
    except OSError as error:
        raise OSError(f"{request.full_url}: {error}") from error


class RemoteFile(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self.url = url
        self.position = 0
        self.size = int(get(url, "0-0")[1].rpartition("/")[2])

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = offset + (0, self.position, self.size)[whence]
        return self.position

    def readinto(self, buffer: "memoryview") -> int:  # type: ignore[override]
        end = min(self.position + len(buffer), self.size)
        if end <= self.position:
            return 0
        data = get(self.url, f"{self.position}-{end - 1}")[0]
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)


@cache
def releases(project: str) -> dict[str, list[Wheel]]:
    """The wheels for Linux x86-64 of each final release that is not yanked, oldest first."""
    page = f"{index_url().rstrip('/')}/{project}/"
    text = get(page)[0].decode()
    found: dict[str, list[Wheel]] = {}
    for attributes in re.findall(r"<a\s((?:\"[^\"]*\"|[^\">])*)>", text):
        link = re.search(r'href="([^"#]*\.whl)["#]', attributes)
        if not link or "data-yanked" in attributes:
            continue
        url = urllib.parse.urljoin(page, html.unescape(link[1]))
        _, version, *_, python, _, platform = url.rpartition("/")[2].removesuffix(".whl").split("-")
        if re.fullmatch(r"[\d.]+", version) and re.search(r"manylinux\w*_x86_64|^any$", platform):
            has_metadata_file = re.search(r"data-(core|dist-info)-metadata", attributes) is not None
            found.setdefault(version, []).append(Wheel(url, python, has_metadata_file))
    if "<a" not in text:
        raise ValueError(f"the index lists no files for {project}")
    return dict(sorted(found.items(), key=lambda item: numbers(item[0])))


@cache
def metadata(project: str, version: str) -> str:
    wheel = releases(project)[version][-1]
    if wheel.has_metadata_file:
        return get(wheel.url + ".metadata")[0].decode()
    with zipfile.ZipFile(io.BufferedReader(RemoteFile(wheel.url), BLOCK)) as archive:
        name = next(name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        return archive.read(name).decode()


def dependencies(project: str, version: str) -> list[Dependency]:
    found = []
    pattern = r"^Requires-Dist: *([\w.-]+) *(?:\[(.*?)\])?([^;\n]*)(.*)$"
    for name, extras, specifier, marker in re.findall(pattern, metadata(project, version), re.MULTILINE):
        extra = re.search(r"extra *== *['\"](.+?)['\"]", marker)
        found.append(
            Dependency(
                normalized(name),
                tuple(normalized(each.strip()) for each in extras.split(",") if each),
                re.sub(r"[\s()]", "", specifier),
                normalized(extra[1]) if extra else "",
            )
        )
    return found
