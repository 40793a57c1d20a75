# Where this workflow came from, and the library of the same version.
# Nothing here may import `pac_core`, which a deployment has not installed.
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod
from snakemake.sourcecache import HostingProviderFile, LocalGitFile, LocalSourceFile

CLONE = Path(".snakemake/pac-core").absolute()
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def git(folder, *arguments):
    done = subprocess.run(
        ["git", "-C", folder, *arguments], capture_output=True, text=True
    )
    if done.returncode:
        raise WorkflowError(f"Could not check out pac-core: {done.stderr.strip()}")
    return done.stdout.strip()


def checked_out(repository, ref):
    """Always the same folder, so that a new version changes only the files that differ."""
    repository = os.path.abspath(repository)
    commit = git(repository, "rev-parse", f"{ref}^{{commit}}")
    stamp = CLONE / ".git/pac-core-commit"
    if not stamp.exists() or stamp.read_text() != commit:
        CLONE.mkdir(parents=True, exist_ok=True)
        git(CLONE, "init")
        git(CLONE, "fetch", repository, commit)
        git(CLONE, "checkout", "--force", commit)
        stamp.write_text(commit)
    return CLONE


def find_checkout(rules_folder):
    """None for a plain web address, whose files cannot be listed."""
    if isinstance(rules_folder, HostingProviderFile):
        return checked_out(rules_folder.hosted_repo.repo_clone, rules_folder.ref)
    if isinstance(rules_folder, LocalGitFile):
        return checked_out(rules_folder.repo_path, rules_folder.ref)
    if isinstance(rules_folder, LocalSourceFile):
        return Path(rules_folder).resolve().parents[1]
    return None


def use_library(checkout):
    """The checkout's own, if it is a deployment's or no other is installed."""
    if checkout == CLONE or (checkout and not find_spec("pac_core")):
        sys.path.insert(0, str(checkout))
        paths = filter(None, [str(checkout), os.environ.get("PYTHONPATH")])
        os.environ.update(PYTHONPATH=os.pathsep.join(paths))
    if not find_spec("pac_core"):
        raise WorkflowError(
            "pac_core is not installed. Name the workflow by github(...), gitlab(...) or a "
            "git+file address, or `pip install .` in a clone of the same version."
        )
    if not (USES_CONDA or find_spec("numba")):
        raise WorkflowError(
            "pac-core's dependencies are not installed. Pass `--sdm conda`, or run\n"
            f"pip install --constraint {checkout}/requirements.txt {checkout}"
        )
    # For the conda environment's post-deploy script.
    library = Path(find_spec("pac_core").origin).parents[1]
    os.environ.update(PAC_CORE_CHECKOUT=str(checkout or library))


CHECKOUT = find_checkout(workflow.current_basedir)
use_library(CHECKOUT)
# The `workflow` folder, as a path or an address that holds in any rule file. Rules that
# Snakemake read straight from git could not share their scripts with the library's rule files.
WORKFLOW = str(
    CHECKOUT / "workflow" if CHECKOUT else workflow.current_basedir.get_basedir()
)
