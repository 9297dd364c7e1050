import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from subprocess import CompletedProcess

import httpx
import pytest

from gateway.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs `lineage-gateway` in `tmp_path`, and in this process: starting another costs half a second."""

    def run(*arguments, stdin="", **environment):
        (tmp_path / "stdin").write_text(stdin, encoding="utf-8")
        capsys.readouterr()
        with monkeypatch.context() as patch, open(tmp_path / "stdin") as file:
            patch.chdir(tmp_path)
            patch.setattr(sys, "argv", ["lineage-gateway", *map(str, arguments)])
            patch.setattr(sys, "stdin", file)
            patch.setattr(sys, "excepthook", sys.excepthook)
            for name, value in environment.items():
                patch.setenv(name, value)
            with pytest.raises(SystemExit) as ending:
                main()
        status, (out, err) = ending.value.code, capsys.readouterr()
        if isinstance(status, str):
            status, err = 1, f"{err}{status}\n"
        return CompletedProcess(arguments, status, out, err)

    return run


@pytest.fixture
def serve():
    """Serves a function from `httpx.Request` to `httpx.Response` on loopback, and returns its address."""

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = self.headers.items()
                response = answer(httpx.Request(self.command, url + self.path, headers=headers, content=body))
                self.send_response_only(response.status_code)
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(response.content)

            do_POST = do_GET

        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        return url

    with ExitStack() as stack:
        yield start
