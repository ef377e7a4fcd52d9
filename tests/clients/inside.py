"""Runs in a network namespace of its own: serves the scripted model on loopback, and runs one command beside it."""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 8765
_SET_FLAGS, _IS_UP = 0x8914, 1


def main(folder):
    job = json.loads((folder / "job.json").read_bytes())
    assert [name for _, name in socket.if_nameindex() if _is_usable(name)] in ([], ["lo"]), (
        "This namespace has a network"
    )
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _IS_UP))
    steps, requests = list(job["steps"]), []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            # A request without tools is an aside, such as for the session's title.
            is_step = bool(request.get("tools")) or job["counts_every_request"]
            if is_step:
                requests.append(request)
            body = (steps.pop(0) if is_step and steps else job["otherwise"]).encode()
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    threading.Thread(target=ThreadingHTTPServer(("127.0.0.1", PORT), Model).serve_forever, daemon=True).start()
    with (folder / "output").open("wb") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.STDOUT}
        done = subprocess.run(job["command"], cwd=job["cwd"], env=job["environ"], timeout=job["seconds"], **streams)
    (folder / "requests.json").write_text(json.dumps(requests), encoding="utf-8")
    return done.returncode


def _is_usable(interface):
    """Some kernels put idle tunnel devices into every namespace."""
    return not interface.startswith(("tunl", "sit", "gre", "erspan", "ip6", "ip_vti"))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
