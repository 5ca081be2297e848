"""A dashboard with sign-in, its provider and, if asked for, the nginx set-up of the docs. All listen on loopback."""

import base64
import hashlib
import json
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace

import driver
from mock_provider import providing

PEOPLE = {
    "lead": {"email": "Lead@example.org", "email_verified": True},
    "deputy": {"email": "deputy@example.org", "email_verified": True},
    "stranger": {"email": "stranger@example.org", "email_verified": True},
    "unverified": {"email": "lead@example.org", "email_verified": False},
}
# Streamlit looks up the machine's external address when it meets a foreign Origin.
COMMAND = """import sys
from streamlit import net_util
from dashboard.commands.main import main
from dashboard.runtime import signin
net_util.get_external_ip = net_util.get_internal_ip = lambda: None
signin.PROVIDER_SECONDS = 2
sys.exit(main())"""


@contextmanager
def shared_server(browser, folder, *arguments, nginx=None):
    """Yields the server: its `url`, its `provider`, `allow`, `restart`, `offline` and `arrive`."""
    port, public = driver.free_port(), driver.free_port()
    url = f"https://127.0.0.1:{public}" if nginx else f"http://127.0.0.1:{port}"
    env = {"RATERSCOPE_PROJECTS": str(folder / "projects"), "PYTHONPATH": str(driver.ROOT)}

    def allow(*people):
        settings = {
            "url": url,
            "allowed": [f"{name}@example.org" for name in people],
            "server_metadata_url": f"{provider.url}/.well-known/openid-configuration",
            "client_id": "raterscope",
            "client_secret": "mock",
            "cookie_secret": "mock" * 8,
            "prompt": "",
        }
        (folder / "new.toml").write_text("".join(f"{key} = {json.dumps(one)}\n" for key, one in settings.items()))
        (folder / "new.toml").replace(folder / "sign-in.toml")

    def restart():
        running.close()
        options = {"folder": folder, "port": port, "env": env, "command": [sys.executable, "-c", COMMAND]}
        running.enter_context(driver.serving(*arguments, "--sign-in", folder / "sign-in.toml", **options))

    @contextmanager
    def offline():
        proxy.close()
        yield
        proxy.enter_context(_proxy(nginx, folder, public, port))

    def arrive(name=None, address="", **options):
        visitor = driver.Visitor(browser, url, **options)
        stack.callback(visitor.context.close)
        return sign_in(visitor.visit(address), name) if name else visitor

    with ExitStack() as stack:
        provider, running = stack.enter_context(providing(PEOPLE)), stack.enter_context(ExitStack())
        allow("lead", "deputy")
        restart()
        proxy = stack.enter_context(ExitStack())
        if nginx:
            browser = _trusting(browser, folder, stack)
            proxy.enter_context(_proxy(nginx, folder, public, port))
        yield SimpleNamespace(url=url, provider=provider, allow=allow, restart=restart, offline=offline, arrive=arrive)


def sign_in(visitor, answer):
    """From the sign-in screen, by the provider's link called `answer`, and back."""
    visitor.main.get_by_role("button", name="Sign in").click()
    visitor.page.get_by_role("link", name=answer, exact=True).click()
    visitor.page.wait_for_url(lambda url: url.startswith(visitor.url))
    return visitor.settle()


def _trusting(browser, folder, stack):
    """Make a certificate, and a browser that trusts its key. One that merely ignored the error would cache nothing."""
    openssl = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem"]
    openssl(["openssl", "req", "-x509", *key, "-subj", "/CN=127.0.0.1", "-out", "fullchain.pem"])
    public = openssl(["openssl", "pkey", "-in", "key.pem", "-pubout", "-outform", "der"]).stdout
    trust = f"--ignore-certificate-errors-spki-list={base64.b64encode(hashlib.sha256(public).digest()).decode()}"
    own = browser.browser_type.launch(executable_path=driver.CHROMIUM, args=["--disable-background-networking", trust])
    stack.callback(own.close)
    return own


@contextmanager
def _proxy(nginx, folder, public, port):
    site = re.search(r"```nginx\n(.*?)```", (driver.ROOT / "docs/serving.md").read_text(), re.DOTALL)[1]
    local = {"listen 443": f"listen 127.0.0.1:{public}", "/etc/ssl/scoring": str(folder), ":8501": f":{port}"}
    for documented, here in local.items():
        assert documented in site
        site = site.replace(documented, here)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}} "
        f"http {{ access_log off; {temporary}\n{site} }}"
    )
    with subprocess.Popen([nginx, "-c", folder / "nginx.conf", "-e", folder / "nginx.log"]) as process:
        try:
            while not driver._listening(public):
                assert process.poll() is None, (folder / "nginx.log").read_text()
                time.sleep(0.05)
            yield
        finally:
            process.kill()
