"""A stand-in for Ollama's `POST /api/embed` on the loopback address. Each model has a vector space of its own."""

import json
import re
import threading
import uuid
import zlib
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


@cache
def _word_vector(seed, word, dimensions):
    return np.random.default_rng(zlib.crc32(f"{seed} {word}".encode())).normal(size=dimensions)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, answer = self.server.answer(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Ollama(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        # A process keeps a loaded model by its address, and a later test may get the same port.
        self._prefix = f"/{uuid.uuid4().hex}"
        self.url = f"http://127.0.0.1:{self.server_port}{self._prefix}"
        self.dimensions = {"small": 96, "twin": 96, "wide": 384, "odd": 100, "nomic-embed-text:v1.5": 96}
        # Changing it replaces every model under its name.
        self.release = 1
        self.texts = []
        # Called with each request. It may wait, or return a status and body in place of the usual ones.
        self.intercept = lambda request: None

    def answer(self, path, request):
        if path != f"{self._prefix}/api/embed":
            return 404, b"404 page not found"
        if answer := self.intercept(request):
            return answer
        model, texts = request["model"], request["input"]
        if model not in self.dimensions:
            return 404, {"error": f"model '{model}' not found"}
        self.texts += texts
        return 200, {"model": model, "embeddings": [self._embed(model, text) for text in texts]}

    def _embed(self, model, text):
        words = re.findall(r"\w+", text.lower()) or [""]
        total = sum(_word_vector((model, self.release), word, self.dimensions[model]) for word in words)
        return (total / np.linalg.norm(total)).round(4).tolist()

    def handle_error(self, *_):
        """Clients that were killed are expected."""


@contextmanager
def serving(monkeypatch):
    with Ollama() as ollama:
        monkeypatch.setenv("OLLAMA_HOST", ollama.url)
        threading.Thread(target=ollama.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield ollama
        finally:
            ollama.shutdown()
