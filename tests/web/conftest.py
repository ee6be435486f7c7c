"""Headless Chromium, and a server on this machine for the test's own folder."""

import functools
import http.server
import shutil
import threading

import pytest


def open_chromium(*flags):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("there is no chromedriver")
    options = webdriver.ChromeOptions()
    # The sandbox does not start as root. WebGL runs in software, and no host name resolves.
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        "--force-color-profile=srgb",
        "--window-size=900,700",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        *flags,
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(options=options, service=webdriver.chrome.service.Service(driver))
    browser.set_script_timeout(120)
    return browser


@pytest.fixture(scope="session")
def chromium():
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def chromium_without_webgl():
    with open_chromium("--disable-3d-apis", "--force-device-scale-factor=2") as browser:
        yield browser


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        super().do_GET()

    def end_headers(self):
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *arguments):
        pass


class Site:
    def __init__(self, browser, folder, server):
        self.browser, self.folder, self.server = browser, folder, server

    def open(self, body=""):
        head = '<!doctype html><link rel="icon" href="data:,"><body style="margin: 0">'
        script = '<script type="module" src="limn-image.js"></script>'
        (self.folder / "index.html").write_text(head + script + body)
        self.browser.get_log("browser")
        self.browser.get(f"http://127.0.0.1:{self.server.server_port}/index.html")

    def run(self, code, *values):
        """Runs the body of an async function, which sees the module as `limn` and the `values`."""
        wrapper = f"""
            const values = [...arguments], done = values.pop();
            const bytesOf = async (name) => (await fetch(name)).arrayBuffer();
            const next = (target) => new Promise((resolve) => {{
                for (const type of ["load", "error"]) target.addEventListener(type, resolve);
            }});
            import("./limn-image.js").then(async (limn) => {{ {code} }})
                .then((value) => done({{value}}), (failure) => done({{failure: failure.stack}}));"""
        result = self.browser.execute_async_script(wrapper, *values)
        assert "failure" not in result, result["failure"]
        return result.get("value")

    def complaints(self):
        """The console's messages from the module, such as that WebGL has failed."""
        return [m["message"] for m in self.browser.get_log("browser") if m["source"] != "rendering"]


@pytest.fixture
def site(limn, chromium):
    limn.run("decoder", "-o", "limn-image.js")
    handler = functools.partial(Handler, directory=limn.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.requested = []
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        site = Site(chromium, limn.folder, server)
        site.open()
        yield site
        server.shutdown()
