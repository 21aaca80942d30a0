"""`snapshot`, `explain` on one, `diff`, the schemas and the Prometheus format."""

import copy
import gzip
import json
import subprocess
from dataclasses import replace

import jsonschema
import pytest

from environment import Environment
from machine import BINARY, REPOSITORY, USER, Machine, working_machine
from scenario import A10_VGPU, RTX_5090, T4, Fault, Mode, gpu_uuid

SCHEMAS = {path.name: json.loads(path.read_text()) for path in (REPOSITORY / "docs/schemas").iterdir()}
VERSION_1 = REPOSITORY / "tests/fixtures/snapshots/version-1.json"
HELD = replace(T4, mode=Mode.EXCLUSIVE, processes=1)


def validate(document, name):
    schema = SCHEMAS[f"{name}.schema.json"]
    jsonschema.Draft7Validator(schema, resolver=jsonschema.RefResolver("", schema, store=SCHEMAS)).validate(document)


def gpuwhy(*arguments, **keywords):
    return subprocess.run([BINARY, *arguments], capture_output=True, timeout=60, check=False, **keywords)


def explained(text):
    return json.loads(gpuwhy("explain", "--format=json", "-", input=text.encode()).stdout)


def snapshot(machine):
    return machine.run("gpuwhy", "snapshot").stdout


def with_env(machine, **variables):
    machine.env |= variables
    return machine


def with_stub():
    machine = working_machine()
    return with_env(machine, LD_LIBRARY_PATH=machine.install_stub())


def with_torch(gpu):
    machine = working_machine([gpu], "580.65.06")
    Environment(machine).torch()
    return machine


MACHINES = {
    "healthy": working_machine,
    "no GPU": Machine,
    "stub": with_stub,
    "crash": lambda: working_machine(faults=[Fault("cuInit", "crash")]),
    "variable": lambda: with_env(working_machine(faults=[Fault("cuInit", "crash", if_set="CUDA_X")]), CUDA_X="1"),
    "hidden": lambda: with_env(working_machine(), CUDA_VISIBLE_DEVICES=""),
    "held": lambda: working_machine([HELD, T4]),
    "unlicensed": lambda: working_machine([replace(A10_VGPU, licence="refused")], place="pod"),
    "torch": lambda: with_torch(T4),
    "old torch": lambda: with_torch(RTX_5090),
}


@pytest.mark.parametrize("name", MACHINES)
def test_explain_gives_what_check_gave(name):
    machine = MACHINES[name]()
    live, saved = machine.check().report, snapshot(machine)
    validate(live, "report")
    validate(json.loads(saved), "snapshot")
    assert explained(saved) | {"facts": None} == live | {"facts": None}


def test_the_text_is_the_same_too():
    machine = with_stub()
    assert machine.run("sh", "-c", "gpuwhy snapshot | gpuwhy explain -").stdout == machine.run("gpuwhy").stdout


def test_the_other_reports_meet_the_schema():
    machine = working_machine()
    validate(machine.run("gpuwhy", "test", "--seconds=0.1", "--format=json").report, "report")
    validate(
        json.loads(machine.run("gpuwhy", "run", "--format=json", "--", "sh", "-c", "kill -11 $$").stderr), "report"
    )
    validate(json.loads(gpuwhy("lint", "--format=json", REPOSITORY / "tests/fixtures/plans").stdout), "report")
    validate(explained((REPOSITORY / "tests/fixtures/posts/host-crash.txt").read_text()), "report")
    with pytest.raises(jsonschema.ValidationError):
        validate(
            {"format": "gpuwhy-snapshot", "version": 1, "facts": {"live": True, "gpus": [{"sm": "75"}]}}, "snapshot"
        )


def test_it_holds_no_secret_and_no_name():
    token = "hf_" + "k" * 34
    machine = working_machine([T4, T4], faults=[Fault("cuInit", "crash", if_set="API_TOKEN")])
    machine.uid = USER
    machine.env |= {"USER": "wkovacs", "HOME": "/gpfs/wkovacs", "API_TOKEN": "opensesame1", "NVIDIA_API_KEY": token}
    machine.env["LD_LIBRARY_PATH"] = f"/gpfs/wkovacs/lib:/data/wkovacs-env/lib:/home/other/lib:/opt/{token}"
    machine.env["CUDA_VISIBLE_DEVICES"] = gpu_uuid(1)[:12]
    saved = snapshot(machine)
    assert [part for part in ("wkovacs", "/other", token, "opensesame1", gpu_uuid(1)[4:12]) if part in saved] == []
    assert explained(saved)["findings"][0]["fixes"][0]["command"] == "unset API_TOKEN"


def test_version_1_opens_whole():
    def is_within(old, new):
        if isinstance(old, dict):
            return all(is_within(value, new[key]) for key, value in old.items())
        return all(map(is_within, old, new)) and len(old) == len(new) if isinstance(old, list) else old == new

    report = explained(VERSION_1.read_text())
    assert (report["findings"][0]["cause"], report["findings"][0]["confidence"]) == ("stub-libcuda-loaded", "proved")
    assert is_within(json.loads(VERSION_1.read_text())["facts"], report["facts"])


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: f"\n```json\n{text}```\n".encode(),
        lambda text: f"My pod {{train}} fails:\n```\n{text}```\nAny idea?".encode(),
        lambda text: json.dumps(json.loads(text) | {"later": 1}, sort_keys=True).encode(),
    ],
    ids=["windows", "utf-16", "gzip", "fenced", "in a post", "sorted"],
)
def test_however_it_is_saved(save):
    result = gpuwhy("explain", "-", input=save(VERSION_1.read_text()))
    assert result.stdout == gpuwhy("explain", VERSION_1).stdout


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:3000], "cut short"),
        (lambda text: text * 2, "a second"),
        (lambda text: text.replace('"version": 1,', '"version": 2,'), "newer gpuwhy"),
        (lambda text: text.replace('"live": true', '"live": tru'), "line 6"),
        (lambda text: text.replace('"sm": 75', '"sm": "75"'), "facts.gpus.sm is not a number"),
        (lambda text: text.replace('"live": true', '"live": ' + "[" * 100000), "deeper than 32"),
        (lambda text: text.replace('"live"', " " * (17 << 20) + '"live"'), "16 MiB"),
    ],
)
def test_damage_is_named(damage, message):
    result = gpuwhy("explain", "-", input=damage(VERSION_1.read_text()).encode())
    assert (result.returncode, result.stdout, message in result.stderr.decode()) == (2, b"", True), result.stderr


def test_facts_that_contradict_each_other_do_no_harm():
    document = json.loads(VERSION_1.read_text())
    document["facts"] |= {"pci_devices": [], "signs": [{"id": "gpu-on-bus"}], "nvml_probe": None}
    assert explained(json.dumps(document))["status"] == "fault"


def test_a_log_beside_it_is_of_the_program_that_ran_there(tmp_path):
    (tmp_path / "s.json").write_text(snapshot(working_machine()))
    (tmp_path / "log").write_text("RuntimeError: Cannot re-initialize CUDA in forked subprocess")
    report = json.loads(gpuwhy("explain", "--format=json", "s.json", "log", cwd=tmp_path).stdout)
    assert report["findings"][0]["cause"] == "fork-after-cuda-init"


class TestDiff:
    @pytest.fixture
    def diff(self, tmp_path):
        def run(snapshots, *options):
            for name, text in snapshots.items():
                (tmp_path / f"{name}.json").write_text(text)
            return gpuwhy("diff", *options, *(f"{name}.json" for name in snapshots), cwd=tmp_path, text=True)

        return run

    def test_load_and_the_jobs_own_gpu_are_noise(self, diff):
        first = with_env(working_machine([T4, T4]), CUDA_VISIBLE_DEVICES="0")
        busy = replace(T4, used_mib=4000, processes=2, clock_mhz=900, link_generation=1)
        second = with_env(working_machine([busy, busy]), CUDA_VISIBLE_DEVICES="1")
        result = diff({"monday": snapshot(first), "tuesday": snapshot(second)})
        assert (result.returncode, result.stdout) == (0, "Nothing that could matter differs among the 2.\n")

    def test_the_most_suspect_comes_first(self, diff):
        result = diff({"good": snapshot(working_machine([T4, T4], "550.54.15")), "bad": snapshot(with_stub())})
        assert result.returncode == 1
        places = [result.stdout.index(part) for part in ("+ stub-libcuda-loaded", "- 550.54.15", "LD_LIB", "- 2 x")]
        assert places == sorted(places)

    def test_the_odd_ones_among_many_fit_on_one_screen(self, diff):
        usual = snapshot(working_machine())
        nodes = {f"n{number}": usual for number in range(200)} | {"n77": snapshot(with_stub())}
        nodes |= {f"n{number}": usual.replace("535.230.02", f"535.{number}.02") for number in range(20)}
        groups = json.loads(diff(nodes, "--format=json").stdout)["groups"]
        assert (len(groups[0]["machines"]), groups[1]["machines"], len(groups)) == (179, ["n77.json"], 22)
        assert len(diff(nodes).stdout.splitlines()) <= 24

    def test_a_slower_gpu_of_the_same_model(self, diff):
        usual = working_machine().run("gpuwhy", "test", "--seconds=0.1", "--format=json").report
        snapshots = {}
        for name, share in (("a", 1), ("b", 0.95), ("c", 0.7)):
            report = copy.deepcopy(usual)
            next(one for one in report["facts"]["test"]["measurements"] if one["trial"] == "within")["value"] *= share
            snapshots[name] = json.dumps(report)
        groups = json.loads(diff(snapshots, "--format=json").stdout)["groups"]
        assert [group["machines"] for group in groups] == [["a.json", "b.json"], ["c.json"]]

    def test_what_is_no_snapshot_is_named(self, diff):
        result = diff({"a": VERSION_1.read_text(), "b": "{}"})
        assert (result.returncode, "b.json is no snapshot" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("machine", "status", "line"),
    [
        (working_machine, 0, 'gpuwhy_gpu_works{gpu="0"} 1'),
        (with_stub, 1, 'gpuwhy_finding{cause="stub-libcuda-loaded",severity="fault",confidence="proved"} 1'),
        (lambda: working_machine(faults=[Fault("cuCtxCreate", "error", code=999)]), 1, 'gpuwhy_state{state="fault"} 1'),
        (lambda: working_machine([HELD]), 0, 'gpuwhy_state{state="busy"} 1'),
        (lambda: with_torch(RTX_5090), 0, 'gpuwhy_state{state="ok"} 1'),
    ],
)
def test_prometheus(machine, status, line):
    result = machine().run("gpuwhy", "check", "--format", "prometheus")
    assert (result.exit_status, line in result.stdout.splitlines()) == (status, True), result.stdout


class TestReportInALog:
    @pytest.fixture(scope="class")
    def reports(self):
        broken = working_machine()
        broken.env["LD_LIBRARY_PATH"] = broken.install_stub()
        return {"fault": broken.check().stdout, "ok": working_machine().check().stdout}

    @pytest.mark.parametrize(
        "layout",
        ["one line\n{fault}", "{steps}{fault}{steps}", "{ok}{fault}{ok}", "{fault}" + "{steps}" * 70],
        ids=["after a line", "deep inside", "one of several ranks", "before 20 MB more"],
    )
    def test_is_found(self, reports, layout):
        text = layout.format(steps="step 1 of many\n" * 20000, **reports)
        first = json.loads(gpuwhy("explain", "--format", "json", "-", input=text.encode()).stdout)["findings"][0]
        assert (first["cause"], first["confidence"]) == ("stub-libcuda-loaded", "proved")

    @pytest.mark.parametrize("prefix", ["2025-03-01T10:00:00.1234567Z ", "[rank3]: ", "3: ", "trainer-1  | ", ""])
    def test_is_put_together_from_relayed_lines(self, reports, prefix):
        lines = ["start", *reports["fault"].splitlines()]
        lines.insert(30, "step 7 of another rank")
        text = "".join(f"{prefix}{line}\n" for line in lines)
        assert b"[stub-libcuda-loaded, proved]" in gpuwhy("explain", "-", input=text.encode()).stdout

    def test_one_that_is_damaged_is_named_and_the_log_is_read(self, reports):
        text = "CUDA error: device-side assert triggered\n" + reports["fault"].replace('"live": true', '"live": tru')
        output = gpuwhy("explain", "-", input=text.encode()).stdout
        assert (b"[program-kernel-fault" in output, b"damaged" in output, b"stub" in output) == (True, True, False)
