"""The real viewer, in a real window on a virtual display."""

import os
import subprocess
import time

import numpy as np
import pytest
from PIL import Image
from Xlib import X, display
from Xlib.protocol import event


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return result


@pytest.fixture(scope="module")
def screen():
    """LIMN_TEST_DISPLAY names a virtual display to use, such as one that draws on a GPU."""
    if name := os.environ.get("LIMN_TEST_DISPLAY"):
        yield name
        return
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield ":" + server.stdout.readline().strip()
        server.terminate()


@pytest.fixture(scope="module")
def landmarks(build):
    lines = subprocess.check_output([build / "bin/limn-test-landmarks"], text=True).splitlines()
    rows = (line.split(maxsplit=4) for line in lines)
    return {label: [round(float(number)) for number in box] for *box, label in rows}


class Viewer:
    def __init__(self, limn, landmarks, process):
        self.limn, self.landmarks, self.process = limn, landmarks, process
        self.window = self.wait_for_title(" - limn")
        self.xdotool("windowfocus", self.window)

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=self.limn.environment, capture_output=True, text=True
        ).stdout

    def wait_for_title(self, title):
        return int(wait_for(lambda: self.xdotool("search", "--name", title), title).split()[0])

    def sync(self):
        """Waits until a frame has seen all input so far: a slow one would miss a quick move."""
        self.save("w", "window.png")

    def point_at(self, label, along=0.5):
        left, top, right, bottom = self.landmarks[label]
        x = round(left + along * (right - left))
        self.xdotool("mousemove", "--window", self.window, x, (top + bottom) // 2)
        self.sync()

    def button(self, action):
        self.xdotool(action, 1)
        self.sync()

    def click(self, label):
        self.point_at(label)
        self.button("mousedown")
        self.button("mouseup")

    def take(self, suffix):
        path = wait_for(lambda: next(self.limn.folder.glob(f"*-{suffix}"), None), suffix)
        return path.rename(path.with_name(suffix))

    def save(self, key, suffix):
        self.xdotool("key", key)
        return self.take(suffix)

    def finished_fit(self):
        def info():
            saved = self.limn.json("info", self.save("s", "fit.limn"))
            return saved if saved["finished"] else None

        return wait_for(info, "the fit to finish")

    def wait_for_the_picture(self):
        """At actual size, the window holds the very pixels of the saved picture."""
        self.xdotool("key", "0")
        picture = np.asarray(Image.open(self.save("p", "fit.png")), int)
        left, top, right, bottom = self.landmarks["picture"]
        x, y = (left + right + 1) // 2 - 48, (top + bottom + 1) // 2 - 32

        def window_shows_picture():
            window = np.asarray(Image.open(self.save("w", "window.png")), int)
            assert window.shape == (800, 1280, 3)
            return abs(window[y : y + 64, x : x + 96] - picture).max() <= 1

        wait_for(window_shows_picture, "the picture in the window")

    def quit(self):
        self.xdotool("key", "ctrl+q")
        errors = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0, errors
        return errors

    def drop(self, path):
        """Acts as a file manager does, by the XDND protocol."""
        server = display.Display(self.limn.environment["DISPLAY"])
        atom = server.intern_atom
        source = server.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)
        source.set_selection_owner(atom("XdndSelection"), X.CurrentTime)
        target = server.create_resource_object("window", self.window)
        for kind, data in [
            ("XdndEnter", [5 << 24, atom("text/uri-list"), 0, 0]),
            ("XdndPosition", [0, 300 << 16 | 300, X.CurrentTime, atom("XdndActionCopy")]),
            ("XdndDrop", [0, X.CurrentTime, 0, 0]),
        ]:
            message = event.ClientMessage(
                window=target, client_type=atom(kind), data=(32, [source.id, *data])
            )
            target.send_event(message)

        def receive(kind):
            def poll():
                server.flush()
                news = server.pending_events() and server.next_event()
                return news if news and news.type == kind else None

            return wait_for(poll, "the viewer to take the drop")

        request = receive(X.SelectionRequest)
        target.change_property(request.property, request.target, 8, f"{path.as_uri()}\r\n".encode())
        fields = {
            name: getattr(request, name)
            for name in ("time", "requestor", "selection", "target", "property")
        }
        target.send_event(event.SelectionNotify(**fields))
        receive(X.ClientMessage)  # XdndFinished
        server.close()


@pytest.fixture
def open_viewer(limn, screen, landmarks):
    limn.environment["DISPLAY"] = screen
    # Mesa keeps memory until the process ends.
    limn.environment["ASAN_OPTIONS"] = "detect_leaks=0"
    processes = []

    def start(*arguments):
        processes.append(limn.start(*arguments, "--set", "train.steps=60"))
        return Viewer(limn, landmarks, processes[-1])

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("flags", [[], ["--no-interop"]])
def test_open_drag_a_slider_screenshot_export_and_quit(open_viewer, limn, photo, flags):
    viewer = open_viewer(photo, *flags)
    first = viewer.finished_fit()
    viewer.point_at("count", 0.7)
    viewer.button("mousedown")
    viewer.point_at("count", 0.9)
    viewer.button("mouseup")
    second = viewer.finished_fit()
    count = second["config"]["model"]["count"]
    assert count > 1000
    assert second["psnr"] > first["psnr"] + 3

    viewer.wait_for_the_picture()

    viewer.click("Export")
    viewer.click("Export/Parameters as .npz")
    assert np.load(viewer.take("fit.npz"))["coords"].shape == (count, 2)
    assert ("interop off" if flags else "interop") in viewer.quit()


def test_the_field_shows_in_the_window_and_stays_the_model_for_a_drop(open_viewer, limn, photo):
    viewer = open_viewer()
    viewer.click("Field")
    viewer.drop(photo)
    viewer.wait_for_title("photo.png")
    assert viewer.finished_fit()["model"] == "field"
    viewer.wait_for_the_picture()
    viewer.quit()


def test_a_dropped_image_replaces_the_sample_and_a_bad_drop_does_not(open_viewer, limn, photo):
    viewer = open_viewer()
    viewer.wait_for_title("coffee.png")
    viewer.drop(photo.rename(limn.folder / "my photo.png"))
    viewer.wait_for_title("my photo.png")
    (limn.folder / "notes.txt").write_text("not a picture")
    viewer.drop(limn.folder / "notes.txt")
    assert viewer.finished_fit()["width"] == 96
    assert "notes.txt: it is not a PNG, JPEG" in viewer.quit()


def test_doctor_sees_opengl_and_a_missing_file_opens_no_window(open_viewer, limn):
    assert limn.json("doctor")["opengl"]["ok"]
    assert "no such file" in limn.run("missing.png", status=1).stderr
