import pytest

from pac_core.cli.main import main
from pac_core.data import generated


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line beside ratings.csv; give its output, or with `fails` its error.

    `run.said` is what the last one wrote to standard error.
    """
    monkeypatch.chdir(tmp_path)
    generated.ratings(40, 30, 1500).to_csv("ratings.csv", index=False)

    def run(line, fails=False):
        status, captured = main(line.split()), capsys.readouterr()
        assert (status != 0) == fails, captured.err
        if fails:
            assert captured.err.count("\n") == 1
        run.said = captured.err
        return captured.err if fails else captured.out

    return run
