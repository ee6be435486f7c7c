"""<limn-image> behaves as <img> does."""

import shutil
import zlib

import pytest
from pictures import DATA, premultiplied, psnr, rendered

CANVAS = "document.querySelector('limn-image').shadowRoot.querySelector('canvas')"


@pytest.fixture(autouse=True)
def sample(limn):
    shutil.copy(DATA / "format-1-splats.lmz", limn.folder / "a.lmz")
    limn.run("render", "a.lmz", "-o", "a.png")


def test_it_is_laid_out_as_an_img_is(site):
    cases = [
        "",
        'width="96"',
        'height="64"',
        'width="50%"',
        'width="30" height="90"',
        'width="960" height="640" style="max-width: 100%; height: auto"',
        'style="display: block"',
        'style="display: block; width: 100%"',
        'style="height: 100px; padding: 5px; border: 2px solid"',
        'style="max-width: 24px"',
        'style="max-height: 16px"',
        'style="width: 70px; aspect-ratio: 1; object-fit: cover"',
        "hidden",
    ]
    tags = [("img", "a.png"), ("limn-image", "a.lmz")]
    site.open(
        "".join(
            f'<div style="width: {width}px; {box}"><{tag} src="{name}" {case}></{tag}></div>'
            for width, box in [(300, ""), (300, "display: flex; align-items: start")]
            for case in cases
            for tag, name in tags
        )
    )
    sizes = site.run("""
        const images = [...document.querySelectorAll("img, limn-image")];
        await Promise.all(images.map((image) => image.decode()));
        return images.map((each) => [each.offsetWidth, each.offsetHeight, each.naturalWidth]);""")
    labels = [f"{box} {case}" for box in ("block", "flex") for case in cases]
    assert dict(zip(labels, sizes[1::2], strict=True)) == dict(zip(labels, sizes[::2], strict=True))


def test_it_draws_at_the_screens_resolution_even_without_webgl(site, limn, chromium_without_webgl):
    site.browser = chromium_without_webgl
    site.open('<limn-image src="a.lmz" alt="A cup" width="60"></limn-image>')
    code = f"""
        const image = document.querySelector("limn-image");
        await image.decode();
        image.style.width = values[0] + "px";
        while ({CANVAS}.width !== 2 * values[0]) await new Promise(requestAnimationFrame);
        return [{CANVAS}.toDataURL(), !!document.createElement("canvas").getContext("webgl2")];"""
    for width in (60, 150):
        url, has_webgl = site.run(code, width)
        assert not has_webgl
        assert psnr(premultiplied(url), rendered(limn, "a.lmz", "--scale", width / 24)) > 50
    assert site.run(f"return {CANVAS}").accessible_name == "A cup"


def test_a_lazy_one_loads_when_it_comes_near(site, limn):
    shutil.copy(limn.folder / "a.lmz", limn.folder / "far.lmz")
    site.open(
        '<limn-image src="a.lmz" loading="lazy"></limn-image><div style="height: 9000px"></div>'
        '<limn-image src="far.lmz" loading="lazy" width="48" height="32"></limn-image>'
    )
    site.run("""
        const near = document.querySelector("limn-image");
        if (!near.complete) await next(near);""")
    assert "/far.lmz" not in site.server.requested
    assert site.run("""
        const far = document.querySelectorAll("limn-image")[1];
        far.scrollIntoView();
        return [far.complete, (await next(far)).type, far.complete];""") == [False, "load", True]


def test_only_the_latest_source_loads_and_many_share_webgl(site, limn):
    shutil.copy(DATA / "format-2.lmz", limn.folder / "b.lmz")
    assert (
        site.run("""
        const events = [];
        const images = Array.from({length: 40}, () => document.createElement("limn-image"));
        for (const image of images) {
            image.onload = image.onerror = (event) => events.push(event.type + image.naturalWidth);
            for (const name of ["missing.lmz", "a.lmz", "b.lmz"]) image.src = name;
        }
        await Promise.all(images.map((image) => image.decode()));
        return events;""")
        == ["load24"] * 40
    )
    assert site.complaints() == []


def test_a_bad_file_gives_an_error_event_and_the_alternative_text(site, limn, photo):
    good = (limn.folder / "a.lmz").read_bytes()

    def signed(body):
        return body + zlib.crc32(body).to_bytes(4, "little")

    flags = ("--model", "field", "--set", "encoding.otype=OneBlob", "--steps", 100)
    limn.run("fit", photo, *flags, "-o", "blob.lmz")
    cases = {
        "not an .lmz file": photo.read_bytes(),
        "checksum is wrong": good[:-9],
        "has version 200": signed(good[:4] + b"\xc8" + good[5:-4]),
        "too large: 1048576x1048576": signed(good[:6] + b"\x80\x80\x40" * 2 + good[8:-4]),
        "end too soon": signed(good[:300]),
        "encoding.otype=OneBlob": (limn.folder / "blob.lmz").read_bytes(),
        "answered 404": None,
    }
    code = """
        const image = document.body.appendChild(document.createElement("limn-image"));
        Object.assign(image, {alt: "<b>A cup</b>", src: "a.lmz"});
        await image.decode();
        image.src = values[0];
        const event = await next(image);
        return [event.message, event.type, image.naturalWidth, image.shadowRoot.textContent];"""
    for i, (cause, content) in enumerate(cases.items()):
        if content:
            (limn.folder / f"{i}.lmz").write_bytes(content)
        message, *rest = site.run(code, f"{i}.lmz")
        assert cause in message
        assert rest == ["error", 0, "<b>A cup</b>"]
