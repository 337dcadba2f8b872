"""Folders and sweeps: in parallel, resumed, interrupted, and on a cluster."""

import csv
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from test_cli import HOLE, PHOTO, SCENE, files, folder, load, run, save  # noqa: F401

import scf_editor as scf
from scf_editor import pipeline
from scf_editor.progress import Cancelled
from scf_editor.workers import Workers

# ruff: noqa: F811


@pytest.fixture
def photos():
    for shift, name in enumerate("bcde"):
        save(f"in/{name}.png", np.roll(PHOTO, shift, axis=0))
        save(f"in/{name}.mask.png", HOLE)


def results(folder):
    return {Path(name).relative_to(folder): data for name, data in files().items() if name.startswith(f"{folder}/")}


def times(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder).iterdir()}


def test_any_number_of_jobs_gives_the_same_files(run, photos):
    assert run("inpaint in -o one --jobs 1").splitlines()[-1].startswith("4 written, in ")
    assert "[4/4]" in run("inpaint in -o three -j 3")
    assert len(results("one")) == 4 and results("one") == results("three")


def test_a_fault_in_one_file_spares_the_rest(run, photos, monkeypatch, capfd):
    fill = pipeline.guided_fill
    monkeypatch.setattr(
        pipeline, "guided_fill", lambda image, *rest: fill(image, *rest) if (image != PHOTO).any() else 1 / 0
    )
    assert run("inpaint in -o out", status=1).splitlines() == [
        f"scf-editor: {Path('in/b.png')}: something went wrong (ZeroDivisionError: division by zero)"
    ]
    assert set(times("out")) == {"c.png", "d.png", "e.png"}


def test_resume_redoes_only_what_is_missing_or_out_of_date(run, photos):
    Path("in/b.png").write_text("broken")
    run("inpaint in -o out", status=1)
    before = times("out")
    save("in/b.png", PHOTO)
    save("in/c.mask.png", np.roll(HOLE, 5, axis=1))
    Path("out/d.png").write_text("changed since")
    assert "3 written, 1 there already" in run("inpaint in -o out --resume")
    assert times("out")["e.png"] == before["e.png"]
    run("inpaint in -o fresh")
    assert results("out") == results("fresh")
    assert "0 written, 4 there already" in run("inpaint in -o out --resume --jobs 1")
    assert "4 written, in" in run("inpaint in -o out --resume --seed 1")


def test_resume_notices_a_default_that_overrides_the_scenes_own(run):
    Path("scene.yml").write_text(SCENE + "\nbins: 12")
    run("field . -o out --tau 20")
    assert "1 written, in" in run("field . -o out --tau 20 --bins 36 --resume")


def test_resuming_in_place_fills_no_photo_twice(run, photos):
    run("inpaint in -o in --overwrite")
    before = times("in")
    assert "4 there already" in run("inpaint in -o in --overwrite --resume") and times("in") == before


def test_an_interrupted_batch_says_what_is_left_and_resumes(run, photos, monkeypatch, capfd):
    fill, calls = pipeline.guided_fill, []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return fill(*arguments)

    monkeypatch.setattr(pipeline, "guided_fill", interrupted)
    assert scf.cli.main(["inpaint", "in", "-o", "out", "-j", "1"]) == 130
    assert "2 written, 2 left for --resume" in capfd.readouterr().out
    assert "2 written, 2 there already" in run("inpaint in -o out --resume")


def test_a_sweep_gives_what_each_setting_gives_alone(run):
    run("inpaint a.png -o out --vary seed=1,2 --vary Guides=auto,none")
    with Path("out/sweep.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [(row["seed"], row["guides"]) for row in rows] == [(s, g) for s in "12" for g in ("auto", "none")]
    for row in rows:
        expected = scf.inpaint(PHOTO, HOLE, seed=int(row["seed"]), guides=row["guides"])
        np.testing.assert_array_equal(load(f"out/{row['result']}"), expected)


def test_a_sweep_beside_a_named_file_takes_decimal_commas(run):
    run("field scene.yml -o f.npz --vary sigma=0,1;0,2")
    assert [np.load(f"f_sigma-{sigma}.npz")["sigma"] for sigma in (0.1, 0.2)] == [0.1, 0.2]
    assert "sigma 0.2, tau 30" in Path("f_sweep.csv").read_text(encoding="utf-8")


def test_a_files_name_stays_text_in_the_table(run):
    Path("=1+1.yml").write_text(SCENE)
    run("field =1+1.yml -o out --format json --vary tau=20")
    assert (
        Path("out/sweep.csv").read_text(encoding="utf-8").splitlines()[1].startswith("'=1+1.yml,20,'=1+1_tau-20.json")
    )


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--vary sigma=0.1,-1", 2, "sigma must be greater than 0"),
        ("--vary colour=1", 2, "--colour"),
        ("--vary sigma=0.1 --sigma 0.2", 2, "sigma"),
        ("--vary sigma", 1, "an option and its levels"),
        ("--vary sigma=1,1", 1, "twice"),
        ("--vary output=a,b", 1, "cannot vary"),
        ("--format gif", 1, "must end in"),
        ("--jobs 0", 2, "jobs"),
    ],
)
def test_a_bad_batch_is_refused_before_any_work(run, options, status, message):
    (error,) = run(f"complete a.png -o out {options}", status).splitlines()
    assert message in error and not Path("out").exists()


def test_no_result_replaces_another_files_input(run):
    save("a_sensitivity-1.png", PHOTO)
    before = files()["a_sensitivity-1.png"]
    assert "would overwrite an input" in run("complete . -o . --format png --vary sensitivity=1 --mask a.mask.png", 1)
    assert files()["a_sensitivity-1.png"] == before


def test_no_thread_works_on_after_a_cancel():
    running, both = set(), threading.Barrier(2)

    def work(item, progress):
        running.add(item)
        try:
            both.wait(30)
            while item:
                progress(0.5)
            raise Cancelled
        finally:
            running.remove(item)

    with pytest.raises(Cancelled), Workers(2).running(work, [0, 1]) as made:
        list(made)
    assert not running


@pytest.fixture(scope="module")
def scheduler():
    """Its one worker is another process, which started in another folder."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


def test_a_cluster_writes_the_same_files(run, photos, scheduler, monkeypatch):
    run("inpaint in -o here")
    Path("in/broken.png").write_text("not a picture")
    monkeypatch.setattr(pipeline, "guided_fill", None)
    assert "broken.png: this is not an image" in run(f"inpaint in -o there --scheduler {scheduler}", status=1)
    assert results("there") == results("here")
    Path("in/broken.png").unlink()
    assert "4 there already" in run(f"inpaint in -o there --resume --scheduler {scheduler}")


def test_a_cluster_draws_the_same_set(run, scheduler):
    line = "stimulus kanizsa --vary support_ratio=0.3,0.6 --with-controls"
    run(f"{line} -o here --jobs 1")
    run(f"{line} -o there --scheduler {scheduler}")
    assert len(results("here")) > 8 and results("there") == results("here")


def test_a_cluster_without_its_extra_names_the_package(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "pip install distributed" in run("inpaint a.png -o out.png --scheduler nowhere", status=1)


def test_a_kill_during_a_save_leaves_the_old_file():
    Path("out.png").write_text("old")
    script = "import os, sys; from scf_editor.cli import main; os.fsync = lambda _: os._exit(9); main(sys.argv[1:])"
    assert subprocess.run([sys.executable, "-c", script, "inpaint", "a.png", "-o", "out.png"]).returncode == 9
    assert Path("out.png").read_text() == "old"
