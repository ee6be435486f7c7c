import json
import os

from PIL import Image


def rows_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_folder_is_fitted_at_any_depth_and_alike_with_any_number_of_jobs(limn, photo):
    names = ["a.jpg", "a.png", "deep/b.c.webp", "deep/er/a.png", "z.tif"]
    for number, name in enumerate([*names, ".hidden/a.png", "out/a.png"]):
        (limn.folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.open(photo).resize((96 - 9 * number, 64)).save(limn.folder / "in" / name)
    (limn.folder / "in/notes.txt").write_text("not an image")

    def fit(jobs):
        flags = ("--steps", 30, "--set", "train.deterministic=true", "--json", "--force")
        return rows_of(limn.run("fit", "in", "-o", "in/out", "--jobs", jobs, *flags))

    together, in_turn = fit(4), fit(1)
    assert [row["input"] for row in together] == [f"in/{name}" for name in names]
    assert [row["psnr"] for row in together] == [row["psnr"] for row in in_turn]
    results = ["a.jpg", "a.png", "deep/b.c", "deep/er/a", "z"]
    widths = [limn.json("info", f"in/out/{name}.limn")["width"] for name in results]
    assert widths == [96, 87, 78, 69, 60]


def test_an_output_that_cannot_be_written_stops_no_other(limn, photo):
    Image.open(photo).save(limn.folder / "z.png")
    (limn.folder / "out/photo.limn").mkdir(parents=True)
    rows = rows_of(limn.run("fit", ".", "-o", "out", "--steps", 2, "--json", status=1))
    assert "cannot write" in rows[0]["error"]
    assert rows[1]["steps"] == 2


def test_a_folder_names_each_file_that_it_passes_over(limn, photo):
    Image.open(photo).save(limn.folder / "b.jfif", "JPEG")
    os.mkfifo(limn.folder / "pipe.png")
    (limn.folder / "c.raf").write_bytes(b"FUJIFILMCCD" + bytes(99))
    result = limn.run("fit", ".", "-o", "out", "--steps", 2, "--json")
    assert [row["input"] for row in rows_of(result)] == ["./b.jfif", "./photo.png"]
    assert "pipe.png: it is not a regular file" in result.stderr
    assert "c.raf: it is a camera" in result.stderr


def test_a_change_to_a_configs_parent_makes_finished_fits_again(limn, photo):
    (limn.folder / "child.json").write_text('{"parent": "base.json"}')
    flags = ("fit", photo, "-o", "out/", "--config", "child.json", "--steps", 2)
    for count in (10, 20):
        (limn.folder / "base.json").write_text(
            f'{{"model": {{"otype": "splats", "count": {count}}}}}'
        )
        limn.run(*flags)
        assert limn.json("info", "out/photo.limn")["config"]["model"]["count"] == count
    again = limn.run(*flags)
    assert "skipped" in again.stdout + again.stderr
