"""A company's sign-in provider, on loopback.

with Provider() as provider:
    client = serve(**provider.variables(MCP_OAUTH_NAMESPACES="developers=shop,readers=shop"))
    client.get("/api/stats", headers=bearer(provider.token(sub="ana", groups=["developers"])))
"""

import base64
import functools
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

RESOURCE = "http://localhost/mcp"


@functools.cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048)


class Provider(ThreadingHTTPServer):
    """Whoever comes to `/authorize` is signed in at once, with the claims in `person`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}/company"
        self.person = {"sub": "ana", "groups": ["developers"]}
        self.published = ["first"]
        self.is_down = False
        self.answering = threading.Event()
        self.answering.set()
        self.asked = []
        self.codes = {}
        self.discovery = {
            "issuer": self.issuer,
            "jwks_uri": f"{self.issuer}/keys",
            "authorization_endpoint": f"{self.issuer}/authorize",
            "token_endpoint": f"{self.issuer}/token",
            "registration_endpoint": f"{self.issuer}/register",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def variables(self, **changes):
        """Settings under which the group `developers` reads and writes the namespace `shop`."""
        return {
            "MCP_OAUTH_ISSUER": self.issuer,
            "MCP_OAUTH_RESOURCE": RESOURCE,
            "MCP_OAUTH_NAMESPACES": "developers=shop",
            "MCP_OAUTH_LEVELS": "*=internal",
            "MCP_OAUTH_WRITERS": "developers",
        } | changes

    def claims(self, **changes):
        """A claim that is given as None is left out."""
        claims = {"iss": self.issuer, "aud": RESOURCE, "exp": int(time.time()) + 3600} | self.person | changes
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, key="first", **changes):
        return jwt.encode(self.claims(**changes), private_key(key), "RS256", {"kid": key})

    def keys(self):
        to_jwk = jwt.algorithms.RSAAlgorithm.to_jwk
        return [to_jwk(private_key(name).public_key(), as_dict=True) | {"kid": name} for name in self.published]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, url = self.server, urlsplit(self.path)
        page = url.path.removeprefix("/company")
        provider.asked.append(page)
        provider.answering.wait()
        if provider.is_down:
            self._send(503, {})
        elif page == "/.well-known/openid-configuration":
            self._send(200, provider.discovery)
        elif page == "/keys":
            self._send(200, {"keys": provider.keys()})
        elif page == "/authorize":
            asked, code = dict(parse_qsl(url.query)), secrets.token_hex()
            provider.codes[code] = asked
            self._send(
                302, {}, Location=f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            )
        else:
            self._send(404, {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        if self.path.endswith("/register"):
            self._send(201, json.loads(body) | {"client_id": "client"})
            return
        form = dict(parse_qsl(body))
        asked = self.server.codes.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        if asked.get("code_challenge") != proof.decode():
            self._send(400, {"error": "invalid_grant"})
            return
        token = self.server.token(aud=form["resource"], scope=asked.get("scope"))
        self._send(200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600})

    def _send(self, status, document, **headers):
        body = json.dumps(document).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
