"""The JavaScript module decodes and draws what `limn render` does."""

import gzip
import io
import shutil
import zlib

import numpy as np
import pytest
from pictures import DATA, drawn, psnr, rendered
from PIL import Image, ImageCms

# A size, and a crop: whole, enlarged, a detail, shrunk, squeezed, and across several tiles.
VIEWS = [
    (48, 32, None),
    (131, 87, None),
    (90, 70, [20.25, 9.5, 4.5, 3.5]),
    (17, 11, None),
    (100, 20, [1, 2, 40, 28]),
    (1100, 9, [0, 10, 48, 1]),
]


def require_same_pictures(site, limn, name, views):
    for width, height, crop in views:
        flags = ["--size", f"{width}x{height}"]
        options = {"width": width, "height": height}
        if crop:
            flags += ["--crop", ",".join(map(str, crop))]
            options["crop"] = crop
        expected = rendered(limn, name, *flags)
        for webgl in (True, False):
            assert psnr(drawn(site, name, webgl=webgl, **options), expected) > 50, (options, webgl)
    assert site.complaints() == []


def fit(limn, image, name, *settings):
    flags = [word for setting in settings for word in ("--set", setting)]
    limn.run("fit", image, "--steps", 60, "--device", "cpu", "-o", name, *flags)
    return name


def test_the_module_is_small(limn):
    limn.run("decoder", "-o", "limn-image.js")
    assert len(gzip.compress((limn.folder / "limn-image.js").read_bytes())) <= 15_000


@pytest.mark.parametrize("model", ["splats", "waves", "triangles", "pixels", "field"])
def test_released_files_draw_as_limn_draws_them(site, limn, model):
    shutil.copy(DATA / f"format-1-{model}.lmz", limn.folder / "a.lmz")
    require_same_pictures(site, limn, "a.lmz", VIEWS)


@pytest.mark.parametrize("name", ["format-3-splats.lmz", "format-3-waves.lmz"])
def test_files_of_version_3_draw_as_limn_draws_them(site, limn, name):
    shutil.copy(DATA / name, limn.folder / "a.lmz")
    require_same_pictures(site, limn, "a.lmz", VIEWS[:2])


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA"])
def test_grey_and_alpha(site, limn, photo, mode):
    image = Image.open(photo).resize((48, 32))
    image.putalpha(Image.radial_gradient("L").resize(image.size).point(lambda v: 400 - 2 * v))
    image.convert(mode).save(photo)
    models = ["splats", "triangles", "pixels", "field"]
    for i, setting in enumerate([*(f"model.otype={m}" for m in models), "model.kernel=gabor"]):
        require_same_pictures(site, limn, fit(limn, photo, f"{i}.lmz", setting), VIEWS[1:2])


@pytest.mark.parametrize(
    "settings",
    [
        "model.dmax=0.15",
        "model.raw=true model.kernel=gabor",
        "model.otype=field model.raw=true model.keep_aspect=false encoding.type=Tiled",
        "model.otype=field encoding.interpolation=Smoothstep encoding.n_features_per_level=1",
        "model.otype=field encoding.n_levels=16 network.n_neurons=64 network.n_hidden_layers=2",
        "model.otype=field encoding.type=Dense encoding.n_features_per_level=8",
    ],
)
def test_settings_that_change_the_drawing(site, limn, photo, settings):
    Image.open(photo).resize((48, 32)).save(photo)
    require_same_pictures(site, limn, fit(limn, photo, "a.lmz", *settings.split()), VIEWS[:2])


def test_splats_in_several_bands(site, limn):
    name = fit(limn, DATA.parents[1] / "assets/coffee.png", "a.lmz", "model.count=8000")
    assert site.run("return (await limn.decode(await bytesOf('a.lmz'))).parts") > 6400
    require_same_pictures(site, limn, name, [(600, 400, None)])


@pytest.mark.parametrize("webgl", [True, False])
def test_channels_that_are_not_plain_colour(site, limn, photo, webgl):
    def opaque(colors):
        return np.dstack([np.clip(colors, 0, 1), np.ones(colors.shape[:2])])

    shutil.copy(DATA / "format-2.lmz", limn.folder / "two.lmz")
    low, high = site.run(
        "const {file} = await limn.decode(await bytesOf('two.lmz')); return [file.low, file.high]"
    )
    two = (rendered(limn, "two.lmz", suffix=".npy") - low) / (high - low)
    assert psnr(drawn(site, "two.lmz", webgl=webgl), opaque(two[..., [0, 1, 0]])) > 50

    pixels = np.asarray(Image.open(photo), np.float32)
    np.save(limn.folder / "units.npy", 40 * pixels - 3000)
    fit(limn, "units.npy", "units.lmz")
    assert (
        psnr(drawn(site, "units.lmz", webgl=webgl), rendered(limn, "units.lmz", "--stretch")) > 50
    )

    light = np.exp(pixels[::-1] / 25 - 7).astype("<f4")
    (limn.folder / "light.pfm").write_bytes(b"PF\n96 64\n-1\n" + light.tobytes())
    fit(limn, "light.pfm", "light.lmz")
    assert psnr(drawn(site, "light.lmz", webgl=webgl), rendered(limn, "light.lmz")) > 50


@pytest.mark.parametrize("webgl", [True, False])
def test_a_colour_profile_is_applied(site, limn, photo, formats, webgl):
    profile = Image.open(formats / "icc/coffee-display-p3.png").info["icc_profile"]
    Image.open(photo).save(photo, icc_profile=profile)
    unconverted = rendered(limn, fit(limn, photo, "a.lmz"))
    srgb = ImageCms.profileToProfile(
        Image.open(limn.folder / "expected.png"),
        io.BytesIO(profile),
        ImageCms.createProfile("sRGB"),
    )
    expected = np.asarray(srgb.convert("RGBA")) / 255
    assert psnr(unconverted, expected) < 35
    assert psnr(drawn(site, "a.lmz", webgl=webgl), expected) > 50


def test_the_strongest_primitives_come_first(site, limn):
    for model in ("splats", "triangles", "field"):
        shutil.copy(DATA / f"format-1-{model}.lmz", limn.folder / f"{model}.lmz")
        errors = site.run(
            """
            const picture = await limn.decode(await bytesOf(values[0]));
            const pixelsOf = async (share) => {
                const canvas = await picture.strongest(Math.round(share * picture.parts)).render();
                return canvas.getContext("2d").getImageData(0, 0, 48, 32).data;
            };
            const all = await pixelsOf(1);
            const errorOf = (some) => some.reduce((sum, v, i) => sum + (v - all[i]) ** 2, 0);
            return (await Promise.all([0, 0.5, 0.9].map(pixelsOf))).map(errorOf);""",
            f"{model}.lmz",
        )
        assert errors[0] > 2 * errors[1] > 2 * errors[2] > 0


def test_damage_behind_a_right_checksum_draws_or_fails_with_a_cause(site, limn):
    random = np.random.default_rng(1)
    names = []
    for path in sorted(DATA.glob("*.lmz")):
        for trial in range(25):
            body = bytearray(path.read_bytes()[:-4])
            for place in random.integers(5, [30, len(body)][trial % 2], 1 + trial % 3):
                body[place] = random.integers(256)
            body = body[: len(body) // 2] if trial % 8 == 7 else body
            names.append(f"{path.stem}-{trial}.lmz")
            (limn.folder / names[-1]).write_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
    outcomes = site.run(
        """
        const outcomes = new Set();
        for (const name of values[0]) {
            const draw = (picture) => picture.render({width: 8, height: 8, crop: [0, 0, 9, 9]});
            const drawing = limn.decode(await bytesOf(name)).then(draw);
            outcomes.add(await drawing.then(() => "drawn", (failure) => failure.name));
        }
        return [...outcomes].sort();""",
        names,
    )
    assert outcomes == ["Error", "drawn"]
