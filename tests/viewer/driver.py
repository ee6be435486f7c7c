"""Works the real viewer through X, and follows what it shows through --narrate."""

import json
import subprocess
import threading
import time

import numpy as np
from PIL import Image
from Xlib import X, display
from Xlib.protocol import event


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result


def receive(server, kind):
    def poll():
        server.flush()
        news = server.pending_events() and server.next_event()
        return news if news and news.type == kind else None

    return wait_for(poll, "an answer from the viewer")


class Viewer:
    def __init__(self, limn, process):
        self.limn, self.process = limn, process
        self.state = {}
        threading.Thread(target=self.listen, args=[process.stdout], daemon=True).start()
        process.stdout = None
        self.until(lambda: self.state.get("runs"), "the first fit")
        self.window = int(wait_for(lambda: self.xdotool("search", "--name", " - limn"), "a window"))
        self.xdotool("windowfocus", self.window)
        self.sync()

    def listen(self, lines):
        with lines:
            for line in lines:
                self.state = json.loads(line)

    def until(self, condition, what="the viewer"):
        def check():
            assert self.process.poll() is None, self.process.stderr.read()
            return condition()

        return wait_for(check, what)

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=self.limn.environment, capture_output=True, text=True
        ).stdout

    def sync(self):
        """Waits until frames have seen all input so far: a slow one would miss a quick click."""
        for _ in range(2):
            keys = self.state["keys"]
            self.xdotool("key", "F12")
            self.until(lambda keys=keys: self.state["keys"] > keys, "a frame")

    @property
    def runs(self):
        return self.state["runs"]

    @property
    def run(self):
        return self.runs[self.state["selected"]]

    def settle(self):
        self.sync()
        self.until(
            lambda: self.state["settled"] and not any(r["training"] for r in self.runs.values())
        )
        return self.run

    def box(self, label):
        return self.until(lambda: self.state["landmarks"].get(label), label)

    def point_at(self, label, along=0.5, down=0.5):
        left, top, right, bottom = self.box(label)
        point = [round(left + along * (right - left)), round(top + down * (bottom - top))]
        self.xdotool("mousemove", "--window", self.window, *point)
        self.until(lambda: self.state["mouse"] == point, "the mouse")
        self.sync()
        # A new window takes a frame to find its place.
        if self.state["landmarks"].get(label) not in (None, [left, top, right, bottom]):
            self.point_at(label, along, down)

    def button(self, is_down, number=1):
        self.xdotool("mousedown" if is_down else "mouseup", number)
        self.until(lambda: self.state["pressed"] == is_down, "the button")

    def click(self, *labels, **place):
        for label in labels:
            self.point_at(label, **place)
            self.button(True)
            self.button(False)
            self.sync()

    def drag(self, label, start, end, button=1):
        self.point_at(label, start)
        self.button(True, button)
        self.point_at(label, end)
        self.button(False, button)
        self.sync()

    def key(self, *keys):
        for key in keys:
            self.xdotool("key", key)
            self.sync()

    def enter(self, label, text):
        self.click(label)
        self.xdotool("type", "--", text)
        self.sync()
        self.hold("Return")

    def hold(self, key):
        """For a key that ImGui itself must see."""
        for change in ("keydown", "keyup"):
            self.xdotool(change, key)
            self.sync()

    def take(self, suffix):
        path = self.until(lambda: next(self.limn.folder.glob(f"*-{suffix}"), None), suffix)
        return path.rename(path.with_name(suffix))

    def save(self, key, suffix):
        self.xdotool("key", key)
        return self.take(suffix)

    def picture(self, key, suffix):
        self.settle()
        return np.asarray(Image.open(self.save(key, suffix)), int)

    def view(self):
        return self.picture("v", "view.png")

    def quit(self):
        self.xdotool("key", "ctrl+q")
        errors = self.process.communicate(timeout=60)[1]
        assert self.process.returncode == 0, errors
        return errors

    def connect(self):
        server = display.Display(self.limn.environment["DISPLAY"])
        return server, server.screen().root.create_window(0, 0, 1, 1, 0, X.CopyFromParent)

    def clipboard(self):
        server, own = self.connect()
        atom = server.intern_atom
        own.convert_selection(atom("CLIPBOARD"), atom("UTF8_STRING"), atom("TEXT"), X.CurrentTime)
        receive(server, X.SelectionNotify)
        text = own.get_full_property(atom("TEXT"), X.AnyPropertyType).value.decode()
        server.close()
        return text

    def drop(self, *paths):
        """Acts as a file manager does, by the XDND protocol."""
        server, source = self.connect()
        atom = server.intern_atom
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
        request = receive(server, X.SelectionRequest)
        addresses = "".join(f"{path.as_uri()}\r\n" for path in paths)
        target.change_property(request.property, request.target, 8, addresses.encode())
        fields = {
            name: getattr(request, name)
            for name in ("time", "requestor", "selection", "target", "property")
        }
        target.send_event(event.SelectionNotify(**fields))
        receive(server, X.ClientMessage)  # XdndFinished
        server.close()
        self.sync()
