"""No context and no load on a GPU that is another's, or that may be."""

from dataclasses import replace

import pytest

from answers import assert_ok, commands, evidence, leading, only
from machine import Machine, working_machine
from plan import Node
from scenario import A10_VGPU, H100, T4, Fault, Mode, gpu_uuid

BUSY = replace(T4, processes=1, used_mib=6000)
NEARLY_FULL = replace(T4, processes=1, used_mib=14000)
NO_NVML = [Fault("nvmlInit", "error", code=999)]
TEST = ("gpuwhy", "test", "--seconds", "0.2", "--format", "json")


def assert_untouched(result):
    assert (result.report["status"], result.report["findings"], result.context_attempts) == ("unknown", [], [])


def failing_with(machine, message):
    script = 'gpuwhy run --format json --report /dev/stdout -- sh -c \'echo "$0" >&2; exit 1\' "$0"'
    return machine.run("sh", "-c", script, message)


class TestInUse:
    @pytest.mark.parametrize("command", [("check",), ("snapshot",), ("check", "--format", "prometheus")])
    def test_is_left_alone_while_an_idle_one_answers(self, command):
        result = working_machine([NEARLY_FULL, BUSY, T4]).run("gpuwhy", *command)
        assert (result.exit_status, result.context_attempts) == (0, [2])

    def test_is_named_as_unchecked(self):
        assert working_machine([BUSY, T4]).check().report["unchecked"][0]["what"] == "GPU 0"

    def test_without_an_idle_one_only_the_roomiest_is_tried(self):
        result = working_machine([replace(BUSY, used_mib=9000), BUSY, NEARLY_FULL]).check()
        assert_ok(result)
        assert result.context_attempts == [1]

    def test_none_is_tried_that_a_context_could_starve(self):
        assert_untouched(working_machine([NEARLY_FULL]).check())

    @pytest.mark.parametrize("place", ["pod", "docker"])
    def test_a_neighbour_whose_processes_are_hidden(self, place):
        idle = replace(H100, used_mib=480, reserved_mib=479)
        result = working_machine([replace(idle, used_mib=1000), idle], place=place).run(*TEST)
        assert set(result.context_attempts) == {1}

    def test_a_hidden_holder_of_an_exclusive_gpu_is_the_cause(self):
        held = replace(T4, mode=Mode.EXCLUSIVE, used_mib=600, reserved_mib=400)
        result = working_machine([held, T4], place="docker").check()
        leading(result, "compute-mode-exclusive-busy")
        assert result.context_attempts == [1]

    @pytest.mark.parametrize(
        "gpu",
        [
            replace(T4, used_mib=1000, reserved_mib=400),
            replace(A10_VGPU, total_mib=32768, used_mib=2300),
            replace(A10_VGPU, total_mib=1024, used_mib=80, reserved_mib=80),
        ],
        ids=["a desktop", "a vGPU's overhead", "a small vGPU"],
    )
    def test_what_only_looks_in_use(self, gpu):
        assert_ok(working_machine([gpu]).run(*TEST))


class TestMig:
    @staticmethod
    def showing(*instances, **parent):
        gpu = replace(H100, mig_instances=3, **parent)
        machine = working_machine([gpu], "580.95.05")
        machine.gpus = [replace(gpu, bus=6, instance=number, memory_speed_percent=13) for number in instances]
        machine.install_libcuda(version="580.95.05")
        return machine

    def test_a_busy_instance_gets_no_load(self):
        assert_untouched(self.showing(1, processes=1, used_mib=900, busy_instance=1).run(*TEST))

    def test_its_idle_sibling_does(self):
        assert_ok(self.showing(0, processes=1, used_mib=900, busy_instance=1).run(*TEST))

    def test_several_that_cuda_lists_are_all_instances(self):
        result = self.showing(0, 1, 2).run(*TEST)
        assert_ok(result)
        assert [gpu["mig"] for gpu in result.report["facts"]["gpus"]] == [True] * 3

    def test_they_make_one_series_for_prometheus(self):
        lines = self.showing(0, 1, 2).run("gpuwhy", "check", "--format", "prometheus").stdout.splitlines()
        assert [line for line in lines if line.startswith("gpuwhy_gpu")] == [
            "gpuwhy_gpus 1",
            'gpuwhy_gpu_works{gpu="0"} 1',
        ]

    def test_instances_that_may_not_be_listed_are_not_missing(self):
        refusal = Fault("nvmlDeviceGetMigDeviceHandleByIndex", "error", code=4)
        assert_ok(working_machine([replace(H100, mig_instances=1)], faults=[refusal]).check())

    @pytest.mark.parametrize(("given", "attempts"), [(0, [0]), (1, [])])
    def test_a_privileged_pod_keeps_to_its_own(self, given, attempts):
        machine = working_machine([replace(H100, mig_instances=2)], place="pod")
        machine.add("/dev/mem", Node(1, 3))
        machine.env["NVIDIA_VISIBLE_DEVICES"] = f"MIG-{gpu_uuid(0)[4:-1]}{given}"
        assert machine.check().context_attempts == attempts


class TestWithoutNvml:
    def test_nothing_is_tried_while_any_cuda_process_runs(self):
        machine = working_machine([NEARLY_FULL, T4], faults=NO_NVML)
        assert_untouched(machine.check())
        result = machine.run(*TEST)
        assert_untouched(result)
        assert "--gpus" in result.report["unchecked"][0]["why"]

    def test_a_named_gpu_is_tested(self):
        result = working_machine([NEARLY_FULL, T4], faults=NO_NVML).run(*TEST, "--gpus", "1")
        assert (result.exit_status, set(result.context_attempts)) == (0, {1})

    def test_all_are_tried_when_the_kernel_counts_no_user(self):
        assert working_machine([T4, T4], faults=NO_NVML).check().contexts == [0, 1]

    @pytest.mark.parametrize(("count", "attempts"), [(1, [0]), (2, [])])
    def test_without_that_count_only_a_lone_gpu_is_tried_and_none_is_loaded(self, count, attempts):
        machine = working_machine([T4] * count, faults=NO_NVML)
        machine.remove("/sys/module/nvidia_uvm/refcnt")
        assert (machine.check().context_attempts, machine.run(*TEST).context_attempts) == (attempts, [])


class TestPodThatAskedForNothing:
    @pytest.mark.parametrize("variables", [{}, {"CUDA_VISIBLE_DEVICES": "0"}])
    def test_tries_none(self, variables):
        machine = working_machine([T4, T4], place="pod")
        machine.env |= {"NVIDIA_VISIBLE_DEVICES": "all"} | variables
        assert_untouched(machine.check())

    def test_but_gke_leaves_the_images_variable_alone(self):
        machine = working_machine(place="pod", folder="/usr/local/nvidia/lib64")
        machine.env |= {"NVIDIA_VISIBLE_DEVICES": "all", "LD_LIBRARY_PATH": "/usr/local/nvidia/lib64"}
        assert_ok(machine.check())


@pytest.mark.parametrize("job", ["PBS_JOBID", "LSB_JOBID", "SGE_TASK_ID", "_CONDOR_SLOT"])
class TestOtherSchedulers:
    def test_a_job_that_was_given_no_list(self, job):
        machine = working_machine([T4, T4])
        machine.env[job] = "7"
        assert_untouched(machine.check())

    @pytest.mark.parametrize(("later", "attempts"), [("1", [1]), ("0,1", [1]), ("0", [])])
    def test_a_list_that_the_job_changes_reaches_no_further(self, job, later, attempts):
        machine = working_machine([T4, T4])
        machine.env |= {job: "7", "CUDA_VISIBLE_DEVICES": "1"}
        assert machine.run("sh", "-c", f"CUDA_VISIBLE_DEVICES={later} gpuwhy; true").context_attempts == attempts

    def test_a_list_that_the_job_empties_is_given_back(self, job):
        machine = working_machine([T4, T4])
        machine.env |= {job: "7", "CUDA_VISIBLE_DEVICES": "1"}
        result = machine.run("sh", "-c", "CUDA_VISIBLE_DEVICES= gpuwhy --format json; exit $?")
        leading(result, "visible-devices-hides-gpu")
        assert commands(result)[0] == "export CUDA_VISIBLE_DEVICES=1"


class TestSlurmJobWithoutVariables:
    """As after ssh into one's own job, or where Slurm does not manage GPUs."""

    @staticmethod
    def job(gres=None, node="Gres=gpu:2", processors=2) -> Machine:
        machine = working_machine([T4, T4])
        machine.env["SLURM_JOB_ID"] = "7"
        job = f"JobId=7 JobName=a\n NodeList=n1\n NumNodes=1 NumCPUs={processors}\n Nodes=n1 CPU_IDs=0-1 GRES={gres}"
        script = f"#!/bin/sh\ncase $3 in job) echo '{job}';; node) echo 'NodeName=n1 CPUTot=8 {node}';; esac\n"
        if gres is not None:
            machine.write("/usr/bin/scontrol", script, 0o755)
        return machine

    @pytest.mark.parametrize("variables", [{}, {"CUDA_VISIBLE_DEVICES": "0"}])
    @pytest.mark.parametrize("gres", [None, ""], ids=["no scontrol", "no GRES"])
    def test_is_unknown_where_slurm_cannot_say(self, gres, variables):
        machine = self.job(gres, "Gres=(null)")
        machine.env |= variables
        assert_untouched(machine.check())

    def test_the_user_may_then_name_a_gpu(self):
        assert set(self.job().run(*TEST, "--gpus", "1").context_attempts) == {1}
        machine = self.job()
        assert "UUID" in machine.check().report["next_step"]["text"]
        machine.env["CUDA_VISIBLE_DEVICES"] = gpu_uuid(1)
        assert machine.check().contexts == [1]

    def test_gets_the_gpus_that_slurm_names(self):
        result = self.job("gpu:t4:1(IDX:0)").check()
        assert_ok(result)
        assert result.context_attempts == [0]

    def test_gets_all_on_a_node_of_its_own(self):
        assert self.job("", "Gres=(null)", processors=8).check().contexts == [0, 1]

    def test_has_none_if_slurm_says_so(self):
        result = self.job("").run(*TEST, "--gpus", "0")
        only(result, "job-has-no-gpu")
        assert result.context_attempts == []
        assert "CUDA_VISIBLE_DEVICES" not in " ".join(commands(result))

    def test_has_none_on_a_node_without_any(self):
        machine = Machine()
        machine.env["SLURM_JOB_ID"] = "7"
        only(machine.check(), "job-has-no-gpu")

    @pytest.mark.parametrize("gres", [None, ""])
    def test_is_not_blamed_once_a_kernel_has_run(self, gres):
        result = failing_with(self.job(gres), "RuntimeError: CUDA error: device-side assert triggered")
        only(result, "program-kernel-fault")


class TestOutOfMemory:
    MESSAGE = "cupy.cuda.memory.OutOfMemoryError: Out of memory allocating {:,} bytes (allocated so far: {:,} bytes)."

    @pytest.mark.parametrize(("used_mib", "asked_gib"), [(14000, 2), (6000, 12)])
    def test_names_the_holder(self, used_mib, asked_gib):
        result = failing_with(
            working_machine([replace(BUSY, used_mib=used_mib)]), self.MESSAGE.format(asked_gib << 30, 0)
        )
        only(result, "gpu-memory-held")
        assert "other processes hold" in evidence(result)

    @pytest.mark.parametrize(("gpu", "asked", "had"), [(T4, 2, 14), (NEARLY_FULL, 40, 0), (BUSY, 8, 9)])
    def test_names_the_program_that_would_not_fit_anyway(self, gpu, asked, had):
        only(failing_with(working_machine([gpu]), self.MESSAGE.format(asked << 30, had << 30)), "program-out-of-memory")
