"""An OpenID Connect provider on loopback, whose sign-in page is a link for each person, and one to refuse."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


@contextmanager
def providing(people):
    """`people` gives each person's claims by their id. Yields the provider, with its `url`.

    Its `fault` may be set to "hangs" or "expired". Like several real ones, it rejects any `prompt`.
    """
    key, codes, stopping = RSAKey.generate_key(2048, {"kid": "mock"}), {}, threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            if address.path == "/authorize":
                self.reply(links(dict(parse_qsl(address.query, keep_blank_values=True))), "text/html")
            elif address.path == "/keys":
                self.reply(json.dumps({"keys": [key.as_dict(private=False)]}))
            else:
                routes = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
                self.reply(json.dumps({"issuer": url} | {name: f"{url}/{route}" for name, route in routes.items()}))

        def do_POST(self):
            form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
            now = int(time.time()) - 7200 * (provider.fault == "expired")
            claims = codes.pop(form["code"]) | {"iat": now, "exp": now + 3600}
            token = jwt.encode({"alg": "RS256", "kid": "mock"}, claims, key)
            self.reply(json.dumps({"access_token": "mock", "token_type": "Bearer", "id_token": token}))

        def reply(self, text, kind="application/json"):
            if provider.fault == "hangs":
                stopping.wait(60)
            with suppress(ConnectionError):
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.end_headers()
                self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    def links(request):
        answers = {"refuse": {"error": "access_denied"}, "reject": {"error": "invalid_request"}}
        for name, claims in ({} if "prompt" in request else people).items():
            answers[name] = {"code": name + request["state"]}
            about = {"sub": name, "iss": url, "aud": request["client_id"], "nonce": request["nonce"]}
            codes[name + request["state"]] = claims | about
        back = f"{request['redirect_uri']}?state={request['state']}"
        return "".join(f'<p><a href="{back}&{urlencode(answer)}">{name}</a>' for name, answer in answers.items())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        provider = SimpleNamespace(url=url, fault=None)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield provider
        stopping.set()
        server.shutdown()
