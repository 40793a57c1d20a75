"""The README's examples, from an install outside the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")
@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/{name}.md"
            for name in ("library", "trees", "ensemble", "recommending", "graphs", "counts")
        ),
    ],
)
def test_python_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks(page, "python")), {})
    assert "With probability at least" in capsys.readouterr().out


def test_links_lead_somewhere():
    for page in [
        CHECKOUT / "README.md",
        CHECKOUT / "config/README.md",
        *CHECKOUT.glob("docs/*.md"),
    ]:
        links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
        assert [link for link in links if not (page.parent / link).exists()] == [], page


@pytest.mark.system
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_examples_run_from_an_install(source, tmp_path):
    clone, venv = tmp_path / "clone", tmp_path / "venv"
    run("git", "clone", "--quiet", CHECKOUT, clone)
    requirement = f"git+{clone.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, clone)
        (requirement,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", venv)
    run(
        venv / "bin/pip",
        "install",
        "--no-compile",
        "--constraint",
        clone / "requirements.txt",
        requirement,
    )

    options = {
        "cwd": tmp_path,
        "env": os.environ | {"PATH": f"{venv / 'bin'}:{os.environ['PATH']}"},
    }
    assert "at most" in run(
        venv / "bin/python", "-c", "\n".join(blocks("README.md", "python")), **options
    )
    (commands,) = (block for block in blocks("README.md", "sh") if block.startswith("pac-core"))
    assert "at most" in run("bash", "-e", "-c", commands, **options)
    assert "data:image/png" in (tmp_path / "report.html").read_text()
