import shlex

import pytest


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("fit missing.png", 1, "missing.png: no such file"),
        ("fit empty.png", 1, "empty.png: the file is empty"),
        ("fit cut.png", 1, "cut.png: the PNG is truncated"),
        ("fit text.png", 1, "text.png: it is not a PNG, JPEG"),
        ("fit cut.limn", 1, "cut.limn: the checkpoint is damaged"),
        ("info .", 1, "it is a folder"),
        ("missing.png", 1, "no such file"),
        ("photo.png", 1, "there is no display"),
        ("fti photo.png", 2, "did you mean fit?"),
        ("fit", 2, "INPUT is required"),
        ("fit photo.png --stpes 5", 2, "--stpes"),
        ("fit photo.png --steps 0", 2, "train.steps must be"),
        ("fit photo.png --seconds -1", 2, "train.seconds must be"),
        ("fit photo.png --set model.cuont=5", 2, "did you mean count?"),
        ("fit photo.png --set model.dmax=wide", 2, "model.dmax must be a number"),
        ("fit photo.png --model voxels", 2, "choose from splats"),
        ("fit photo.png --set encoding.n_levels=3", 2, "add --model field"),
        ("fit photo.png --model field --set network.otype=Deep", 2, "choose from FullyFusedMLP"),
        ("fit photo.png --model field --set network.n_neurons=48", 2, "CutlassMLP takes any"),
        ("fit photo.png --set optimizer.otype=Shampoo", 2, "splats cannot use"),
        ("fit photo.png --config text.png", 2, "text.png: parse error at line 1"),
        ("fit photo.png --device gpu", 2, "choose from auto, cpu"),
        ("fit photo.png --device cuda:99", 1, "error"),
        ("fit photo.png -o out.png", 2, "use --render"),
        ("fit photo.png -o nowhere/a.limn", 1, "nowhere does not exist"),
        ("fit photo.png --render photo.png", 2, "is an input"),
        ("fit photo.png --log photo.png", 2, "is an input"),
        ("fit photo.png --log other.png", 2, "end its name in .csv"),
        ("export a.limn -o a.lmz --bpp 1", 2, "--bpp is for `limn fit`"),
        ("export a.limn -o a.npz --wrong 1", 2, "--wrong was not expected"),
        ("fit photo.png --render a.gif", 2, "end the name in .png"),
        ("fit photo.png ./photo.png -o .", 2, "two results would go to"),
        ("render photo.png -o a.png", 1, "is an image, not a checkpoint"),
        ("render a.limn -o a.png --size 10", 2, "WxH"),
        ("render a.limn -o a.png --scale 0", 2, "--scale must be above 0"),
        ("render a.limn -o a.png --scale 1e6", 1, "too large"),
        ("render a.limn -o a.png --crop 90,0,20,20", 2, "part of the 96x64 picture"),
        ("export a.limn -o a.obj", 2, ".npz, .safetensors, .json, .html; .ply for splats; .svg"),
        ("fit photo.png --bpp 1", 2, "add -o OUT.lmz"),
        ("fit photo.png --bpp nan -o a.lmz", 2, "must be a number from"),
        ("fit photo.png --bytes 20 -o a.lmz", 2, "needs at least"),
        ("fit photo.png --set train.alpha=mask --operator blur", 2, "does not go with an operator"),
        ("fit photo.png --threads 0", 2, "must be a number from 1"),
        ("compare photo.png", 2, "IMAGES"),
        ("bench splat", 2, "did you mean splats?"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(limn, photo, command, status, message):
    limn.run("fit", photo, "--steps", 1, "--device", "cpu", "-o", "a.limn")
    (limn.folder / "empty.png").touch()
    (limn.folder / "text.png").write_text("hello")
    (limn.folder / "cut.png").write_bytes(photo.read_bytes()[:500])
    (limn.folder / "cut.limn").write_bytes((limn.folder / "a.limn").read_bytes()[:500])
    before = {path: path.read_bytes() for path in limn.folder.iterdir()}
    result = limn.run(*shlex.split(command), status=status)
    assert message in result.stderr
    assert result.stdout == ""
    assert {path: path.read_bytes() for path in limn.folder.iterdir()} == before
