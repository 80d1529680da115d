"""A web server on the loopback interface that also lists like S3, and misbehaves on request."""

import hashlib
import hmac
import os
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, quote_plus, unquote

BUCKET = "/bucket/"


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        path, _, query = self.path.partition("?")
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        seen = Seen(self, unquote(path), dict(parse_qsl(query)), wanted and range(int(wanted[1]), int(wanted[2]) + 1))
        seen.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(seen)
        if not self.server.intercept(seen):
            self.server.serve(seen)

    do_PUT = do_DELETE = do_GET


class Seen:
    """One request. The ways to answer it return True, which tells the server that an interceptor has done so."""

    def __init__(self, handler, path, query, wanted):
        self.handler, self.path, self.query, self.range = handler, path, query, wanted
        self.headers, self.connection = handler.headers, handler.client_address
        self.method, self.sent = handler.command, 0

    def signer(self, secrets):
        """The ID of the key that signed it, or None. The URL is put in canonical form anew, as a server does."""
        fields = re.findall(r"=([^,]+)", self.headers.get("Authorization", "=/,=host,=-"))
        (key_id, *scope), names = fields[0].split("/"), fields[1].split(";")
        needed = {"host", *(name.lower() for name in self.headers if name.lower().startswith("x-amz-"))}
        query = "&".join(f"{name}={quote(value, '')}" for name, value in sorted(self.query.items()))
        lines = [self.method, quote(self.path), query, *(f"{name}:{self.headers[name]}" for name in sorted(names)), ""]
        request = "\n".join([*lines, fields[1], hashlib.sha256(self.body).hexdigest()])
        text = ["AWS4-HMAC-SHA256", self.headers.get("x-amz-date", ""), "/".join(scope)]
        code = f"AWS4{secrets.get(key_id)}".encode()
        for step in [*scope, "\n".join([*text, hashlib.sha256(request.encode()).hexdigest()])]:
            code = hmac.digest(code, step.encode(), "sha256")
        return key_id if code.hex() == fields[2] and needed <= set(names) else None

    def answer(self, code, body=b"", headers=None, cut_at=None):
        self.handler.send_response(code)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if value is not None:
                self.handler.send_header(name, str(value))
        self.handler.end_headers()
        self.sent = len(body)
        self.handler.wfile.write(body[:cut_at])
        return cut_at is None or self.hang_up()

    def answer_range(self, content, headers=None, cut_at=None):
        part = content[self.range.start : self.range.stop]
        if not part:
            return self.answer(416, headers={"Content-Range": f"bytes */{len(content)}"})
        place = f"bytes {self.range.start}-{self.range.start + len(part) - 1}/{len(content)}"
        return self.answer(206, part, {"Content-Range": place, **(headers or {})}, cut_at)

    def hang_up(self):
        self.handler.close_connection = True
        return True


def isolate(environment, endpoint):
    """Makes the endpoint the only one, whatever the environment and the user's profiles held."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy") or name == "SSL_CERT_FILE":
            environment.delenv(name)
    environment.setenv("AWS_CONFIG_FILE", os.devnull)
    environment.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    environment.setenv("AWS_EC2_METADATA_DISABLED", "true")
    environment.setenv("AWS_ENDPOINT_URL", endpoint)


def etag(content):
    return f'"{zlib.crc32(content[:4096] + content[-4096:]):x}"'


class MockServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.intercept = lambda request: False
        self.page_size = 1000
        threading.Thread(target=self.serve_forever, args=(0.005,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """headcount hangs up on answers that it does not want."""

    def add(self, path, content):
        self.files[path] = content
        return self.url + path

    def add_folder(self, folder):
        for path in filter(Path.is_file, Path(folder).rglob("*")):
            self.add(BUCKET + str(path), path.read_bytes())

    def write(self, request, old):
        """Only ever on a condition, which must hold."""
        name, value = ("If-None-Match", "*") if old is None else ("If-Match", etag(old))
        if request.headers.get(name) != value:
            return request.answer(412, b"<Error><Code>PreconditionFailed</Code></Error>")
        if request.method == "DELETE":
            del self.files[request.path]
            return request.answer(204)
        self.files[request.path] = request.body
        return request.answer(200, headers={"ETag": etag(request.body)})

    def serve(self, request):
        content = self.files.get(request.path)
        if request.method != "GET":
            self.write(request, content)
        elif "list-type" in request.query:
            request.answer(200, self.listing(request.query))
        elif content is None:
            request.answer(404, b"<Error><Code>NoSuchKey</Code></Error>")
        elif request.range:
            request.answer_range(content, {"ETag": etag(content)})
        else:
            request.answer(200, content, {"ETag": etag(content)})

    def listing(self, query):
        after = query.get("continuation-token") or query.get("start-after", "")
        keys = sorted(path.removeprefix(BUCKET) for path in self.files)
        keys = [key for key in keys if key.startswith(query.get("prefix", "")) and key > after]
        page = keys[: self.page_size]
        entries = "".join(
            f"<Contents><Key>{quote_plus(key, '/')}</Key><ETag>{etag(self.files[BUCKET + key])}</ETag>"
            f"<Size>{len(self.files[BUCKET + key])}</Size></Contents>"
            for key in page
        )
        if keys != page:
            entries += f"<IsTruncated>true</IsTruncated><NextContinuationToken>{page[-1]}</NextContinuationToken>"
        return f"<ListBucketResult>{entries}<EncodingType>url</EncodingType></ListBucketResult>".encode()
