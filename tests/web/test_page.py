"""The page that `limn export -o page.html` writes, opened from a file."""

import base64
import re

import pytest
from pictures import DATA, premultiplied, psnr, rendered


def settle(browser):
    """Waits for the drawing. Returns it, the overlay, and where it lies."""
    return browser.execute_async_script("""
        const [done] = arguments, element = (id) => document.getElementById(id);
        (async () => {
            do await new Promise(requestAnimationFrame);
            while (element("stage").ariaBusy !== "false");
            const urls = ["frame", "overlay"].map((id) => element(id).toDataURL());
            done([...urls, element("zoom").textContent]);
        })();""")


def packed_in(page):
    return base64.b64decode(re.search(r'id="file"[^>]*>([^<]*)', page.read_text())[1])


@pytest.mark.parametrize("model", ["splats", "triangles", "field"])
def test_zoom_pan_outlines_and_building_up(chromium, limn, model):
    from selenium.webdriver import ActionChains, Keys

    source = DATA / f"format-1-{model}.lmz"
    limn.run("export", source, "-o", "a.html")
    assert packed_in(limn.folder / "a.html") == source.read_bytes()
    chromium.get_log("browser")
    chromium.get((limn.folder / "a.html").as_uri())
    stage = chromium.find_element("id", "stage")
    settle(chromium)

    chromium.find_element("id", "actual").click()
    frame, overlay, zoom = settle(chromium)
    assert zoom == "100%"
    assert psnr(premultiplied(frame), rendered(limn, source)) > 50
    assert not premultiplied(overlay).any()

    stage.send_keys("+" * 10)
    ActionChains(chromium).drag_and_drop_by_offset(stage, 64, -32).perform()
    frame, _, zoom = settle(chromium)
    height, width = premultiplied(frame).shape[:2]
    left, top = int((48 * 32 - width) / 2) - 64, int((32 * 32 - height) / 2) + 32
    crop = ",".join(str(length / 32) for length in (left, top, width, height))
    assert zoom == "3200%"
    assert psnr(premultiplied(frame), rendered(limn, source, "--crop", crop, "--scale", 32)) > 50

    chromium.find_element("id", "outlines").click()
    assert 0.001 < premultiplied(settle(chromium)[1])[..., 3].mean() < 0.5
    chromium.find_element("id", "parts").send_keys(Keys.HOME)
    frame, overlay, _ = settle(chromium)
    assert premultiplied(frame).std((0, 1)).max() < 0.002
    assert not premultiplied(overlay).any()
    assert [m for m in chromium.get_log("browser") if m["source"] != "rendering"] == []


def test_a_name_stays_text(chromium, limn, photo):
    name = "<img src=x onerror=alert(1)><!--<script> &amp; \"'`${1}` é写"
    report = limn.json("fit", photo, "--steps", 20, "--bytes", 700, "-o", f"{name}.html")
    assert len(packed_in(limn.folder / f"{name}.html")) == report["bytes"] <= 700
    chromium.get((limn.folder / f"{name}.html").as_uri())
    settle(chromium)
    assert (
        chromium.title == chromium.find_element("id", "title").get_property("textContent") == name
    )
    assert chromium.find_elements("tag name", "img") == []


@pytest.mark.parametrize(
    "setting",
    ["encoding.otype=Frequency", "network.activation=Sine", "network.n_hidden_layers=5"],
)
def test_a_field_that_a_browser_cannot_draw_is_refused_by_name(limn, photo, setting):
    flags = ("--model", "field", "--set", setting, "--steps", 200)
    for saved in ("a.limn", "a.lmz"):
        limn.run("fit", photo, *flags, "-o", saved)
    for command in (("export", "a.limn"), ("export", "a.lmz"), ("fit", photo, *flags)):
        assert f"a field with {setting};" in limn.run(*command, "-o", "a.html", status=2).stderr
    assert not (limn.folder / "a.html").exists()
