"""A tool handler on Python's standard library alone. It needs OUTBOUND_SECRET, the same as toolhook's."""

import base64
import hmac
import json
import os
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = base64.urlsafe_b64decode(os.environ["OUTBOUND_SECRET"].strip().removeprefix("whsec_") + "==")
PORT = int(os.environ.get("HANDLER_PORT", 3000))
MAX_BODY_BYTES = 16 * 2**20
TOLERANCE_SECONDS = 300


class ToolError(Exception):
    """A failure that the model should read."""


def lookup_order(arguments):
    if arguments.get("order") != "A-17":
        raise ToolError("There is no such order")
    return {"order": "A-17", "item": "Kettle"}


TOOLS = {"lookup_order": lookup_order}


def is_signed(headers, body):
    timestamp = headers.get("webhook-timestamp", "")
    if not timestamp.isdecimal() or abs(float(timestamp) - time.time()) > TOLERANCE_SECONDS:
        return False
    signed = f"{headers.get('webhook-id')}.{timestamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(KEY, signed, "sha256"))
    return any(hmac.compare_digest(each, expected) for each in headers.get("webhook-signature", "").encode().split())


class Handler(BaseHTTPRequestHandler):
    timeout = 30

    def do_POST(self):
        length = self.headers.get("content-length", "")
        if not length.isdecimal() or float(length) > MAX_BODY_BYTES:
            return self.answer(413, {"error": f"The request needs a Content-Length of at most {MAX_BODY_BYTES}"})
        body = self.rfile.read(int(length))
        if not is_signed(self.headers, body):
            return self.answer(401, {"error": "The request is not signed with OUTBOUND_SECRET, or is too old"})
        request = json.loads(body)
        if "callback" not in request:
            return self.answer(400, {"error": "This is a notification, not a tool call"})
        call = request["call"]
        if call["toolName"] not in TOOLS:
            return self.answer(404, {"error": "The handler has no such tool"})
        try:
            self.answer(200, TOOLS[call["toolName"]](call["argumentsJson"]))
        except ToolError as error:
            self.answer(200, {"error": str(error)}, failed=True)
        except Exception:
            traceback.print_exc()
            self.answer(500, {"error": "The tool raised an error, which is in the handler's log"})

    def answer(self, status, value, failed=False):
        body = json.dumps(value, allow_nan=False).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if failed:
            self.send_header("Toolhook-Outcome", "failed")
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # The default, 5, is less than toolhook sends at once.


if not KEY:
    raise SystemExit("OUTBOUND_SECRET is empty")
with Server(("127.0.0.1", PORT), Handler) as server:
    print(f"Handling tools at http://127.0.0.1:{PORT}", flush=True)
    server.serve_forever()
