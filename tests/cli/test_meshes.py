"""Signed distance fields of meshes, from the command line."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

LOW, SIDES = np.array([100.0, -20, 5]), np.array([8.0, 2, 1])
CORNERS = LOW + SIDES * [[x, y, z] for z in (0, 1) for y in (0, 1) for x in (0, 1)]
QUADS = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
TRIANGLES = [(a, *pair) for a, b, c, d in QUADS for pair in ((b, c), (c, d))]
POINTS = [" ".join(map(str, corner)) for corner in CORNERS]


def obj(faces, first=1):
    lines = ["mtllib missing.mtl", *(f"v {point}" for point in POINTS)]
    for number, face in enumerate(faces):
        lines += [f"o part{number // 3}", "f " + " ".join(str(i + first) for i in face)]
    return "\n".join([*lines, ""]).encode()


def ply(faces, kind="ascii"):
    head = f"ply\nformat {kind} 1.0\nelement vertex 8\n"
    head += "".join(f"property double {axis}\n" for axis in "xyz")
    head += f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    if kind == "ascii":
        return (
            head + "\n".join([*POINTS, *(" ".join(map(str, (len(f), *f))) for f in faces), ""])
        ).encode()
    return (
        head.encode()
        + CORNERS.astype(">f8").tobytes()
        + b"".join(struct.pack(">B4i", 4, *f) for f in faces)
    )


def text_stl():
    facet = "facet normal 0 0 0\nouter loop\nvertex {}\nvertex {}\nvertex {}\nendloop\nendfacet\n"
    return (
        "solid a\n"
        + "".join(facet.format(*(POINTS[i] for i in f)) for f in TRIANGLES)
        + "endsolid a\n"
    ).encode()


BOXES = {
    "quads.obj": obj(QUADS),
    "negative.OBJ": obj(QUADS, -8),
    "windows.obj": b"\xef\xbb\xbf" + obj(TRIANGLES).replace(b"\n", b"\r\n"),
    "text.ply": ply(QUADS),
    "big.ply": ply(QUADS, "binary_big_endian"),
    "text.stl": text_stl(),
    "binary.stl": b"solid".ljust(80)
    + struct.pack("<I", 12)
    + b"".join(bytes(12) + CORNERS[list(f)].astype("<f4").tobytes() + bytes(2) for f in TRIANGLES),
}


def distances(limn, name):
    limn.run("apply", name, "--operator", "Identity", "-o", "distances.npy")
    return np.load(limn.folder / "distances.npy")


@pytest.mark.parametrize("name", BOXES)
def test_a_box_has_its_distances_in_any_format(limn, name):
    (limn.folder / name).write_bytes(BOXES[name])
    found = distances(limn, name)
    from_middle = (np.indices(found.shape).T - (np.array(found.shape) - 1) / 2).transpose(
        2, 1, 0, 3
    )
    beyond = abs(from_middle[..., ::-1]) * SIDES.max() / 42 - SIDES / 2
    expected = np.linalg.norm(beyond.clip(0), axis=-1) + beyond.max(-1).clip(max=0)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_box_is_fitted_resumed_and_exported_in_its_own_coordinates(limn):
    (limn.folder / "a.obj").write_bytes(obj(QUADS))
    limn.run(
        "fit",
        "a.obj",
        "--model",
        "field",
        "--set",
        "model.batch_size=4096",
        "--steps",
        20,
        "-o",
        "a.limn",
    )
    expected = distances(limn, "a.obj")
    (limn.folder / "a.obj").unlink()
    report = limn.json("fit", "a.limn", "--steps", 250, "-o", "b.limn")
    assert report["iou"] > 0.98
    assert 0 < report["chamfer"] < 0.02
    for name in ("b.obj", "b.ply", "b.stl"):
        limn.run("export", "b.limn", "-o", name, "--resolution", 96)
        assert distances(limn, name).min() == pytest.approx(expected.min(), abs=0.1)
    limn.run("export", "b.limn", "-o", "fine.nrrd", "--resolution", 96)
    fine = distances(limn, "fine.nrrd")
    halved = fine.reshape(len(fine) // 2, 2, -1, 2, 48, 2).mean((1, 3, 5))
    assert abs(halved - expected).mean() < 0.02
    lines = (limn.folder / "b.obj").read_text().splitlines()
    vertices = np.array([line.split()[1:] for line in lines if line[0] == "v"], float)
    np.testing.assert_allclose([vertices.min(0), vertices.max(0)], [LOW, LOW + SIDES], atol=0.05)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.obj", b"", "empty"),
        ("a.obj", obj([]), "faces"),
        ("a.ply", ply([]), "faces"),
        ("a.obj", obj([(0, 1, 8)]), "out of range"),
        ("a.ply", ply([*QUADS, (0, 1, 8)]), "out of range"),
        ("a.obj", obj(QUADS[:1]), "encloses next to nothing"),
        ("a.obj", obj(QUADS).replace(b"108.0", b"nan"), "NaN"),
        ("a.stl", BOXES["binary.stl"][:-30], "a.stl"),
        ("a.ply", BOXES["big.ply"][:-20], "a.ply"),
        ("a.ply", BOXES["text.ply"][:-20], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_solid_is_refused(limn, name, data, cause):
    (limn.folder / name).write_bytes(data)
    assert cause in limn.run("fit", name, "--steps", 1, status=1).stderr


def test_a_fit_writes_its_surface_and_a_picture_has_none(limn, photo):
    (limn.folder / "a.obj").write_bytes(obj(QUADS))
    small = ("--set", "model.batch_size=2048", "--set", "encoding.n_levels=3")
    limn.run("fit", "a.obj", *small, "--steps", 150, "-o", "b.stl")
    assert distances(limn, "b.stl").min() == pytest.approx(-0.45, abs=0.1)
    assert "not the fit of a mesh" in limn.run("fit", photo, "-o", "c.stl", status=2).stderr


def test_an_automatic_grid_ends_where_instant_ngps_does(limn):
    (limn.folder / "a.obj").write_bytes(obj(QUADS))
    grid = {"otype": "HashGrid", "n_levels": 8, "log2_hashmap_size": 10, "base_resolution": 16}
    (limn.folder / "a.json").write_text(
        json.dumps({"encoding": grid, "network": {"n_neurons": 16}})
    )
    limn.run("fit", "a.obj", "--config", "a.json", "--steps", 1, "-o", "b.json")
    saved = json.loads((limn.folder / "b.json").read_text())
    assert saved["encoding"]["per_level_scale"] == pytest.approx(2)


def test_a_packed_mesh_keeps_its_coordinates(limn):
    limn.run("export", Path(__file__).parents[1] / "data/mesh-format-3.limn", "-o", "a.lmz")
    limn.run("export", "a.lmz", "-o", "a.obj", "--resolution", 48)
    lines = (limn.folder / "a.obj").read_text().splitlines()
    vertices = np.array([line.split()[1:] for line in lines if line[0] == "v"], float)
    np.testing.assert_allclose([vertices.min(0), vertices.max(0)], [LOW, LOW + SIDES], atol=0.15)


def test_a_folder_stands_for_its_meshes_but_they_are_no_slices(limn):
    (limn.folder / "in").mkdir()
    for name in ("quads.obj", "text.stl"):
        (limn.folder / "in" / name).write_bytes(BOXES[name])
    small = ("--set", "model.batch_size=256", "--set", "encoding.n_levels=2", "--steps", 1)
    limn.run("fit", "in", *small, "-o", "out")
    assert sorted(path.name for path in limn.folder.glob("out/*")) == ["quads.limn", "text.limn"]
    assert "no slices" in limn.run("info", "in", "--axes", "zyx", status=1).stderr
    for z in range(3):
        np.save(limn.folder / f"in/{z}.npy", np.eye(8))
    assert limn.json("info", "in", "--axes", "zyx")["slices"] == 3
    beside = limn.run("fit", "in", "--steps", 1, "-o", "pictures")
    assert "passing over in/quads.obj" in beside.stderr
    assert len(list(limn.folder.glob("pictures/*"))) == 3


def test_a_saved_mesh_still_opens(limn):
    saved = Path(__file__).parents[1] / "data/mesh-format-3.limn"
    limn.run("export", saved, "-o", "a.obj", "--resolution", 48)
    lines = (limn.folder / "a.obj").read_text().splitlines()
    vertices = np.array([line.split()[1:] for line in lines if line[0] == "v"], float)
    np.testing.assert_allclose([vertices.min(0), vertices.max(0)], [LOW, LOW + SIDES], atol=0.1)
