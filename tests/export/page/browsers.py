"""Chromium and Firefox, headless and off the network, behind the same few WebDriver commands.

Each is started once in a directory of its own, which then tells later processes how to reach it.
Chromium has the light colour scheme, and Firefox the dark one.
"""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time

PATIENCE = 300  # seconds; only a failing test waits that long


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.02)
    return result


def launch(home, command, announcement):
    """Starts a group of processes, and notes the port that they say they listen on."""
    home.mkdir()
    with open(home / "log", "w") as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True,
            env={"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"})
    (home / "pid").write_text(str(process.pid))

    def find_port():
        said = (home / "log").read_text()
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} ended: {said}")
        return re.search(announcement, said)

    (home / "port").write_text(wait_for(find_port, command[0])[1])


def stop(home):
    if (home / "pid").exists():
        os.killpg(int((home / "pid").read_text()), signal.SIGKILL)


class Chromium:
    PATHS = {"Navigate": "url", "Back": "back", "ExecuteAsyncScript": "execute/async",
             "PerformActions": "actions", "SetWindowRect": "window/rect"}
    FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update",
             "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND"]

    @classmethod
    def start(cls, home):
        launch(home, ["chromedriver", "--port=0"], r"successfully on port (\d+)")
        flags = cls.FLAGS + [f"--user-data-dir={home / 'profile'}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        options = {"goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                   "timeouts": {"script": PATIENCE * 1000}}
        session = cls(home).post("/session", {"capabilities": {"alwaysMatch": options}})
        (home / "session").write_text(session["sessionId"])

    def __init__(self, home):
        self.home = home

    def post(self, path, parameters):
        port = int((self.home / "port").read_text())
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        connection.request("POST", path, json.dumps(parameters))
        response = connection.getresponse()
        value = json.load(response)["value"]
        if response.status != 200:
            raise RuntimeError(value["message"])
        return value

    def command(self, name, **parameters):
        session = (self.home / "session").read_text()
        return self.post(f"/session/{session}/{self.PATHS[name]}", parameters)


class Firefox:
    """Its own protocol, Marionette, carries WebDriver's commands as LENGTH:JSON."""

    PREFERENCES = {
        "marionette.port": 0,
        "layout.css.prefers-color-scheme.content-override": 0,
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "app.normandy.enabled": False,
        "app.update.disabledForTesting": True,
        "browser.newtabpage.enabled": False,
        "browser.region.network.url": "",
        "browser.safebrowsing.malware.enabled": False,
        "browser.safebrowsing.phishing.enabled": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "dom.push.connection.enabled": False,
        "extensions.update.enabled": False,
        "media.gmp-manager.updateEnabled": False,
        "toolkit.telemetry.server": "",
    }

    @classmethod
    def start(cls, home):
        profile = home.with_suffix(".profile")
        profile.mkdir()
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in cls.PREFERENCES.items()))
        launch(home, ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile],
               r"Listening on port (\d+)")

    def __init__(self, home):
        address = ("127.0.0.1", int((home / "port").read_text()))
        # It hangs up for as long as it has not noticed that its previous client is gone.
        wait_for(lambda: self.connect(address), "Marionette's greeting")
        self.command("NewSession", timeouts={"script": PATIENCE * 1000})

    def connect(self, address):
        self.stream = socket.create_connection(address, PATIENCE).makefile("rwb")
        return self.receive()

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return length and json.loads(self.stream.read(int(length)))

    def command(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(error["message"])
        return result.get("value") if isinstance(result, dict) else result


BROWSERS = {"chromium": Chromium, "firefox": Firefox}
