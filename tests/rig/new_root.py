"""Builds a machine's root folder in a private mount namespace. Only /usr and /proc show anything of the real one."""

import ctypes
import os
import stat
import subprocess
from pathlib import Path

from plan import Entry, File, Folder, Link, Node, Plan, Shared

MS_BIND = 0x1000
MS_REC = 0x4000
REAL_PROC = "/.proc"
PIDS_PER_RUN = 256
BASIC_DEVICES = ("null", "zero", "full", "random", "urandom")
REPLACED = ("local", "src", "lib/modules", "lib/modprobe.d")

_libc = ctypes.CDLL(None, use_errno=True)


def build(scratch: Path, plan: Plan) -> Path:
    _mount("tmpfs", scratch, "tmpfs", options="mode=755")
    root, upper, work = scratch / "root", scratch / "upper", scratch / "work"
    root.mkdir()

    # Links come last: an absolute one leads out of the new root, and nothing may be written through it.
    for path, entry in sorted(plan.entries.items(), key=lambda item: (isinstance(item[1], Link), item[0])):
        _create(root, root / path.lstrip("/"), entry, plan.privileged)
    _overlay_usr(root, upper, work, plan.hidden)
    _fill_proc(root, PIDS_PER_RUN * (plan.repeat + 8))

    shared = {path: entry.source for path, entry in plan.entries.items() if isinstance(entry, Shared)}
    for path, source in shared.items():
        _mount(source, root / path.lstrip("/"), flags=MS_BIND | MS_REC)
    for name in BASIC_DEVICES:
        (root / "dev" / name).touch()
        _mount(f"/dev/{name}", root / "dev" / name, flags=MS_BIND)
    _mount(str(root), root, flags=MS_BIND | MS_REC)  # so that / appears in the mount table
    if "/etc/ld.so.cache" not in plan.entries:
        _add_loader_cache(root, Path(plan.loader_cache))
    return root


def _add_loader_cache(root: Path, kept: Path) -> None:
    cache = root / "etc/ld.so.cache"
    if kept.exists():
        cache.write_bytes(kept.read_bytes())
        return
    subprocess.run(["/sbin/ldconfig", "-X", "-i", "-r", root], check=True)
    # Another thread may be staging the same libraries, and must not find half a file.
    draft = kept.with_name(root.parent.name)
    draft.write_bytes(cache.read_bytes())
    draft.rename(kept)


def _mount(source: str, target: Path, kind: str = "", flags: int = 0, options: str = "") -> None:
    if _libc.mount(source.encode(), bytes(target), kind.encode(), ctypes.c_ulong(flags), options.encode()) != 0:
        raise OSError(ctypes.get_errno(), f"mount {source}: {os.strerror(ctypes.get_errno())}", str(target))


def _create(root: Path, path: Path, entry: Entry, privileged: bool) -> None:
    if not f"{os.path.realpath(path.parent)}/".startswith(f"{root}/"):
        raise ValueError(f"{path} lies behind a link that leaves the staged machine")
    path.parent.mkdir(parents=True, exist_ok=True)
    match entry:
        case Link(target):
            path.symlink_to(target)
        case Shared(source) if os.path.isdir(source):
            path.mkdir(exist_ok=True)
        case Shared():
            path.touch()
        case Node(major, minor, mode, group):
            # A user namespace may not make device nodes; an empty file stands in.
            os.mknod(path, stat.S_IFCHR if privileged else stat.S_IFREG, os.makedev(major, minor))
            os.chown(path, 0, group)
            path.chmod(mode)
        case File(content, mode, owner):
            path.write_bytes(content)
            os.chown(path, owner, owner)
            path.chmod(mode)
        case Folder(mode, owner):
            path.mkdir(exist_ok=True)
            os.chown(path, owner, owner)
            path.chmod(mode)


def _overlay_usr(root: Path, upper: Path, work: Path, hidden: list[str]) -> None:
    """Lays the staged /usr over the real one, which supplies libc and a shell."""
    usr = root / "usr"
    for name in REPLACED:
        (usr / name).mkdir(parents=True, exist_ok=True)
    for leak in hidden:
        if not os.path.lexists(usr / leak):
            (usr / leak).parent.mkdir(parents=True, exist_ok=True)
            os.mknod(usr / leak, stat.S_IFCHR, os.makedev(0, 0))  # overlayfs reads this as "deleted"
    usr.rename(upper)
    usr.mkdir()
    work.mkdir()
    _mount("overlay", usr, "overlay", options=f"lowerdir=/usr,upperdir={upper},workdir={work}")
    for name in REPLACED:
        _mount(str(upper / name), usr / name, flags=MS_BIND)


def _fill_proc(root: Path, pids: int) -> None:
    """procfs takes no overlay and no new file, so /proc is a plain folder whose other names link to the real one."""
    proc, real = root / "proc", root / REAL_PROC.lstrip("/")
    real.mkdir()
    _mount("/proc", real, flags=MS_BIND | MS_REC)
    for name in ("1", "sys"):
        for staged in (proc / name).rglob("*"):
            if staged.is_file():
                _mount(str(staged), real / staged.relative_to(proc), flags=MS_BIND)
        if (proc / name).exists():
            (proc / name).rename(root.parent / f"proc-{name}")
    for name in {*os.listdir(real), *map(str, range(1, pids))} - set(os.listdir(proc)):
        os.symlink(f"{REAL_PROC}/{name}", f"{proc}/{name}")
