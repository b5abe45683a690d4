"""Real nginx."""

import contextlib
import shutil

from support import tools
from support.processes import free_port, listening, running, wait_for


def installed():
    """Debian's, for its JavaScript module."""
    return tools.debian("nginx", "libnginx-mod-http-js")


@contextlib.contextmanager
def run(folder, config, port, program=None):
    """Runs `config`, which listens on `port`. All that nginx writes goes into `folder`, and its log is nginx.log."""
    scratch = "".join(f"{name}_temp_path {folder};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(config.replace("http {", f"http {{ access_log off; {scratch}"))
    command = [program or installed() / "usr/sbin/nginx", "-e", "stderr", "-c", folder / "nginx.conf"]
    # With no workers, `user` changes nothing. But conda-forge's build looks up a group that Debian lacks.
    settings = f"daemon off; master_process off; user root; pid {folder}/pid;"
    with running([*command, "-g", settings], folder / "nginx.log"):
        wait_for(lambda: listening(port), what="nginx")
        yield


@contextlib.contextmanager
def serve(folder, backend_url):
    """examples/gateway/nginx.conf. Gives the port. `folder` holds server.crt and server.key, and gains `keys`."""
    port = free_port()
    shutil.copy(tools.ROOT / "examples/gateway/verify.js", folder)
    (folder / "keys").mkdir()
    config = (tools.ROOT / "examples/gateway/nginx.conf").read_text()
    for old, new in {
        "/usr/lib": f"{installed()}/usr/lib",
        "/etc/nginx/lineage": str(folder),
        "listen 8443": f"listen 127.0.0.1:{port}",
        "http://127.0.0.1:5000": backend_url,
    }.items():
        config = config.replace(old, new)
    with run(folder, config, port):
        yield port
