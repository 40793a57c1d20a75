import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.system

as_root = pytest.mark.skipif(
    not shutil.which("unshare") or os.geteuid() != 0, reason="needs root, for namespaces"
)


def interrupt(project, how, rng):
    """Start a run, and stop it at a random moment after its first job began."""
    process = subprocess.Popen(
        project.command(),
        cwd=project.folder,
        env=project.environment,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    for line in process.stderr:
        if b"Execute" in line:
            time.sleep(rng.uniform(0, 2))
            break
    with contextlib.suppress(psutil.NoSuchProcess, ProcessLookupError):
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, how)
        psutil.wait_procs(family, timeout=5)
    process.communicate()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_to_the_same_tables(finished, project, how):
    rng = random.Random(how)
    for _ in range(4):
        interrupt(project, how, rng)
        project.run("--unlock")
    project.run()
    assert project.tables() == finished.tables()


@as_root
@pytest.mark.parametrize("room", ["200k", "700k"])
def test_a_full_disk_leaves_nothing_that_a_later_run_trusts(finished, project, room):
    script = f'mkdir results; mount -t tmpfs -o size={room} none results; "$@" && exit 1; '
    script += 'mount -o remount,size=99m results; "$@" && cp -a results kept'
    # The script fails unless the first run fails for lack of room and the second succeeds.
    project.call(["unshare", "--mount", "bash", "-c", script, "bash", *project.command()])
    (project.folder / "kept").replace(project.folder / "results")
    assert project.tables() == finished.tables()


@pytest.mark.parametrize(
    "pattern", ["splits/generated-ratings/split1.npz", "fits/generated-ratings/soft*/*/*.gz"]
)
def test_a_damaged_intermediate_file_is_named_and_never_used(project, finished, pattern):
    project.run()
    path = next((project.folder / "results/small").glob(pattern))
    path.write_bytes(path.read_bytes()[:-30])
    assert f"{path.name} is damaged" in project.run(fails=True)
    path.unlink()
    project.run()
    assert project.tables() == finished.tables()


@as_root
@pytest.mark.skipif(not shutil.which("slurmctld"), reason="needs Slurm and munge")
def test_slurm_gives_the_same_tables_in_few_submissions(finished, project):
    script, state = Path(__file__).with_name("with_slurm.sh"), project.folder / "slurm"
    quick = ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]
    quick += ["--slurm-status-command=squeue"]  # This cluster has no accounting.
    command = project.command(
        "--workflow-profile",
        "profiles/slurm",
        *quick,
        sweep={"seeds_per_job": 1, "betas_per_job": 1},
    )
    project.call(["bash", script, str(state), *command])
    assert project.tables() == finished.tables()
    submissions = (state / "completed.txt").read_text().splitlines()
    assert all("JobState=COMPLETED" in line for line in submissions)
    assert 5 < len(submissions) < 17  # The run has 17 jobs that are not local.
