"""Radio stations on loopback: Debian's Icecast, and a small server that misbehaves on request."""

import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlencode

from virtual_card import wait_for


class Server(ThreadingHTTPServer):
    """`routes` maps a path to bytes, or to a function of the handler. `requests` holds (time, path, headers)."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.routes, self.requests = {}, []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((time.monotonic(), self.path, self.headers))
        route = self.server.routes.get(self.path.partition("?")[0])
        with suppress(OSError):
            if callable(route):
                route(self)
            elif route is None:
                self.send_error(404)
            else:
                self.reply(route, {"Content-Length": len(route)})

    def reply(self, body, headers=None, status="HTTP/1.0 200 OK"):
        lines = [status, *(f"{name}: {value}" for name, value in (headers or {}).items()), "", ""]
        self.wfile.write("\r\n".join(lines).encode("latin-1") + body)

    def stall(self):
        """Until the listener hangs up."""
        self.rfile.read(1)

    def log_message(self, *_):
        pass


def redirect(location):
    return lambda request: request.reply(b"", {"Location": location}, "HTTP/1.0 302 Found")


def ranged(data):
    """A file on a server that understands Range."""

    def route(request):
        if "Range" not in request.headers:
            return request.reply(data, {"Content-Length": len(data)})
        first, _, last = request.headers["Range"].removeprefix("bytes=").partition("-")
        part = data[int(first) : int(last or len(data)) + 1]
        return request.reply(part, {"Content-Length": len(part)}, "HTTP/1.0 206 Partial Content")

    return route


def live(body, headers=None, status="HTTP/1.0 200 OK"):
    """A station that sends `body` at once and then stalls."""
    return lambda request: (request.reply(body, headers, status), request.stall())


def with_metadata(audio, interval, metadata):
    """Interleaves as Shoutcast does. Once `metadata` has run out, the blocks are empty."""
    metadata, stream = iter(metadata), b""
    for at in range(0, len(audio), interval):
        stream += audio[at : at + interval]
        if at + interval <= len(audio):
            text = next(metadata, b"")
            units = -(-len(text) // 16)
            stream += bytes([units]) + text.ljust(16 * units, b"\0")
    return stream


def self_signed(path, *, address="127.0.0.1"):
    """A key and certificate in one file."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    command = [*request.split(), "-addext", f"subjectAltName=IP:{address}", "-keyout", "-"]
    path.write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    return path


class Icecast:
    """With no directory listings. `broadcast` puts a file on the air."""

    def __init__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="icecast"))
        self._folder.chmod(0o755)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        owner = "<changeowner><user>nobody</user><group>nogroup</group></changeowner>" * (os.geteuid() == 0)
        (self._folder / "icecast.xml").write_text(
            f"""<icecast><hostname>127.0.0.1</hostname><limits><sources>8</sources></limits>
            <authentication><source-password>test</source-password></authentication>
            <listen-socket><port>{self._port}</port><bind-address>127.0.0.1</bind-address></listen-socket>
            <paths><logdir>{self._folder}</logdir><webroot>/usr/share/icecast2/web</webroot>
            <adminroot>/usr/share/icecast2/admin</adminroot></paths>
            <logging><accesslog>-</accesslog><errorlog>-</errorlog></logging><security>{owner}</security></icecast>"""
        )
        self._processes = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._folder)

    def start(self):
        def answers():
            if not self._processes or self._processes[0].poll() is not None:  # Too early a request crashes it.
                self.kill()
                self._spawn("icecast2", "-c", self._folder / "icecast.xml")
                time.sleep(0.2)
            return self._get("/status-json.xsl")

        wait_for(answers)

    def kill(self):
        while self._processes:
            process = self._processes.pop(0)
            process.kill()
            process.wait()

    def freeze(self):
        self._processes[0].send_signal(signal.SIGSTOP)

    def broadcast(self, path, mount, content_type, *options):
        source = "-re", "-stream_loop", "-1", "-i", path, *options, "-content_type", content_type
        target = f"icecast://source:test@127.0.0.1:{self._port}{mount}"
        self._spawn("ffmpeg", "-nostdin", *source, "-ice_name", "Test FM", "-ice_public", "0", target)
        wait_for(lambda: mount.encode() in self._get("/status-json.xsl"))
        return self.url + mount

    def announce(self, mount, title):
        query = urlencode({"mount": mount, "mode": "updinfo", "song": title, "charset": "UTF-8"})
        assert self._get(f"/admin/metadata?{query}")

    def _spawn(self, *command):
        self._processes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    def _get(self, path):
        request = urllib.request.Request(self.url + path, headers={"Authorization": "Basic c291cmNlOnRlc3Q="})
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), opener.open(request, timeout=10) as response:
            return response.read()
        return b""
