import json
import re
import subprocess
import sys

from support.pages import painted, pixels

from terrain_discovery.cli.main import main


def test_the_demo_finds_the_grounds_and_views_and_runs_again_in_place(tmp_path, capsys):
    notes = tmp_path / "demo_walk" / "notes.txt"
    assert main(["demo", "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "Accuracy" in printed
    assert re.search(r"Steps from view .* Cost .*gravel", printed)
    assert printed.endswith(f"Report: {tmp_path}/report.html\n")
    picture = pixels((tmp_path / "demo.png").read_bytes())
    assert all(painted(picture, terrain).any() for terrain in range(5))
    terrain = json.loads((tmp_path / "summary.json").read_text())
    assert terrain["terrains"] == 5
    assert {each["name"]: each["id"] for each in terrain["terrain_details"]} == terrain["truth"][
        "pairing"
    ]
    assert min(terrain["truth"]["accuracy"], terrain["truth"]["coverage"]) > 0.9
    views = json.loads((tmp_path / "views" / "summary.json").read_text())["truth"]
    assert views["repeat"] > 0.6
    assert views["alias"] < 0.02

    notes.write_text("mine")
    files, labels = set(tmp_path.rglob("*")), (tmp_path / "labels.csv").read_text()
    assert main(["demo", "--out", str(tmp_path)]) == 0
    models = "terrain_model.previous", "views/view_model.previous"
    kept = {tmp_path / f"{name}.npz" for name in models}
    assert set(tmp_path.rglob("*")) == files | kept
    assert (tmp_path / "labels.csv").read_text() == labels


def test_a_real_robots_results_are_not_replaced(tmp_path, capsys):
    model = tmp_path / "terrain_model.npz"
    model.write_text("a day's work")
    assert main(["demo", "--out", str(tmp_path)]) == 1
    assert "terrain_model.npz" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [model]
    assert model.read_text() == "a day's work"


def test_without_mujoco_it_names_the_extra(tmp_path):
    code = "import sys; sys.modules['mujoco'] = None\n"
    code += "from terrain_discovery.cli.main import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", code, "demo", "--out", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "[sim]" in done.stderr
    assert "Traceback" not in done.stderr
