"""A real sound server with no hardware: a speaker `spk`, and a microphone `mic` that hears the sink `feed`."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

RATE = 48_000


def wait_for(condition, timeout_s=30.0):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


class VirtualCard:
    """Programs reach it through the variables in `environment`."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="card"))  # Short, as a socket's path must be.
        self.environment = {
            "PULSE_SERVER": f"unix:{self.folder}/socket",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "JACK_NO_START_SERVER": "1",
        }
        home = str(self.folder)
        self._env = os.environ | self.environment | {"HOME": home, "XDG_RUNTIME_DIR": home, "XDG_CONFIG_HOME": home}
        self._server = None
        self._clients = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder)

    def start(self):
        script = self.folder / "default.pa"
        script.write_text(
            f"load-module module-null-sink sink_name=spk rate={RATE} format=float32le norewinds=1\n"
            f"load-module module-null-sink sink_name=feed rate={RATE} format=float32le norewinds=1\n"
            "load-module module-remap-source source_name=mic master=feed.monitor "
            "source_properties=device.description=Microphone\n"
            "set-default-sink spk\nset-default-source mic\n"
            f"load-module module-native-protocol-unix socket={self.folder}/socket auth-anonymous=1\n"
        )
        options = ["-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm", "-F", script]
        self._server = subprocess.Popen(["pulseaudio", *options], env=self._env, stderr=subprocess.DEVNULL)
        wait_for(lambda: self._succeeds("info"))

    def kill(self):
        for process in self._server, *self._clients:
            process.kill()
            process.wait()
        self._clients.clear()

    def freeze(self):
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def pactl(self, *arguments):
        return subprocess.run(["pactl", *arguments], env=self._env, capture_output=True, text=True, check=True).stdout

    def set_default(self, kind, name):
        """`kind` is `source` or `sink`. Returns once the server has made the change."""
        wait_for(lambda: self._succeeds(f"set-default-{kind}", name))
        wait_for(lambda: self.pactl(f"get-default-{kind}").strip() == name)

    def _succeeds(self, *arguments):
        return subprocess.run(["pactl", *arguments], env=self._env, capture_output=True).returncode == 0

    def plug_in(self, name, *, rate=RATE, channel_map="front-left,front-right"):
        """An input called `name` that hears the sink `{name}_feed`. Returns a function that unplugs it."""
        layout = f"channels={channel_map.count(',') + 1}", f"channel_map={channel_map}"
        sink = "module-null-sink", f"sink_name={name}_feed", f"rate={rate}", "format=float32le", "norewinds=1"
        source = "module-remap-source", f"source_name={name}", f"master={name}_feed.monitor"
        modules = [
            self.pactl("load-module", *sink, *layout),
            self.pactl("load-module", *source, *layout, f"source_properties=device.description={name}"),
        ]
        return lambda: [self.pactl("unload-module", module.strip()) for module in reversed(modules)]

    def play(self, samples, *, sink="feed", rate=RATE):
        """Starts playing samples (frames, channels), channel for channel. `feed` speaks into the microphone."""
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            file.write(np.asarray(samples, "<f4").tobytes())
        spec = "--format=float32le", f"--rate={rate}", f"--channels={samples.shape[1]}"
        command = ["paplay", "--raw", "--no-remap", "--latency-msec=400", *spec, "-d", sink, file.name]
        self._clients.append(subprocess.Popen(command, env=self._env, stderr=subprocess.DEVNULL))

    @contextmanager
    def hearing(self):
        """Gives a function that returns all that the speaker has played so far, (frames, 2) at RATE."""
        path = self.folder / "heard.raw"
        command = ["parec", "-d", "spk.monitor", "--format=float32le", f"--rate={RATE}", "--latency-msec=10"]
        with path.open("wb") as file, subprocess.Popen(command, env=self._env, stdout=file) as recorder:
            try:
                wait_for(lambda: path.stat().st_size)
                yield lambda: np.fromfile(path, "<f4", path.stat().st_size // 8 * 2).reshape(-1, 2)
            finally:
                recorder.kill()


class PipeWireCard(VirtualCard):
    """The same on PipeWire, with WirePlumber's own policy for moving streams and no look at any hardware."""

    PROGRAMS = "pipewire", "wireplumber", "pipewire-pulse"

    def start(self):
        self.environment["PULSE_SERVER"] = f"unix:{self.folder}/pulse/native"
        self._env |= self.environment | dict.fromkeys(["XDG_STATE_HOME", "PIPEWIRE_RUNTIME_DIR"], str(self.folder))
        self._server = self._spawn("pipewire")
        wait_for((self.folder / "pipewire-0").exists)
        settings = self.folder / "wireplumber"
        for part, script in ("main", 'load_module("metadata")\ndevice_defaults.enable()\n'), ("bluetooth", ""):
            (settings / f"{part}.lua.d").mkdir(parents=True, exist_ok=True)
            (settings / f"{part}.lua.d" / "90-enable-all.lua").write_text(script)
        self._clients += [self._spawn("wireplumber"), self._spawn("pipewire-pulse")]
        wait_for(lambda: self._succeeds("info"))
        for sink in "spk", "feed":
            self.pactl("load-module", "module-null-sink", f"sink_name={sink}", f"rate={RATE}")
        microphone = "source_name=mic", "master=feed.monitor", "source_properties=device.description=Microphone"
        self.pactl("load-module", "module-remap-source", *microphone)
        self.set_default("sink", "spk")
        self.set_default("source", "mic")

    def _spawn(self, program):
        return subprocess.Popen([program], env=self._env, stderr=subprocess.DEVNULL)
