"""Object stores on loopback: moto for s3://, and a stand-in for gs://."""

import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

KEY, SECRET = "made-up-key-id", "made-up-secret"


class StandIn(BaseHTTPRequestHandler):
    """As much of Google's JSON API as reading needs. It refuses everything else."""

    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        url = urlsplit(self.path)
        query, objects = parse_qs(url.query), self.server.objects
        _, is_ours, name = unquote(url.path).partition("/b/shop/o")
        name, prefix = name.lstrip("/"), query.get("prefix", [""])[0]
        if not is_ours:
            return self.reply(403, f"Refused {KEY} {SECRET}".encode())
        if name and name not in objects:
            return self.reply(404, b"{}")
        if query.get("alt") == ["media"]:
            return self.reply(200, objects[name])
        items = [
            {"kind": "storage#object", "bucket": "shop", "name": key, "size": str(len(content))}
            for key, content in objects.items()
            if key.startswith(name or prefix)
        ]
        body = items[0] if name else {"kind": "storage#objects", "items": items}
        return self.reply(200, json.dumps(body).encode())

    do_HEAD = do_PUT = do_GET

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in(monkeypatch, tmp_path):
    """Every endpoint and metadata address is this server, and no other host can be reached."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    server.requests, server.objects = [], {}
    host, elsewhere = f"127.0.0.1:{server.server_port}", []
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "GOOGLE_", "GCSFS_", "TWYMAN_MACHINE")):
            monkeypatch.delenv(name)
    settings = {
        **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], f"{tmp_path}/none"),
        **dict.fromkeys(["BOTO_CONFIG", "CLOUDSDK_CONFIG"], f"{tmp_path}/none"),
        **dict.fromkeys(["AWS_ENDPOINT_URL", "STORAGE_EMULATOR_HOST"], f"http://{host}"),
        **dict.fromkeys(["GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"], host),
        **dict.fromkeys(["NO_PROXY", "no_proxy"], "*"),
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"http://{host}",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"http://{host}/role",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "GCSFS_NO_TELEMETRY": "",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)

    def only_loopback(call, host_of):
        def guarded(*arguments, **options):
            if host_of(arguments) != "127.0.0.1":
                elsewhere.append(host_of(arguments))
                raise OSError("only loopback may be reached")
            return call(*arguments, **options)

        return guarded

    connect = only_loopback(socket.socket.connect, lambda arguments: arguments[1][0])
    monkeypatch.setattr(socket.socket, "connect", connect)
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback(socket.getaddrinfo, lambda a: a[0]))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
    assert elsewhere == []


@pytest.fixture
def s3(stand_in, monkeypatch):
    pytest.importorskip("s3fs")
    moto = pytest.importorskip("moto.server")
    import boto3

    server = moto.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    bucket = boto3.Session(KEY, SECRET).resource("s3", endpoint_url=endpoint).Bucket("shop")
    bucket.create()
    yield bucket
    bucket.objects.delete()
    server.stop()
