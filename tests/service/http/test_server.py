"""The process, its metrics and its spans."""

import contextlib
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.resources import files

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cli import COMMAND, crossjudge
from tests.support.models import Answer
from tests.support.reviews import reviewer
from tests.support.service import Service, signed_in


@contextlib.contextmanager
def collector():
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}", bodies
        http.shutdown()


def test_metrics_and_spans_tell_each_call_and_hold_no_content(site, monkeypatch):
    site.pair(
        reviewer(r1=Answer({"findings": []}, usage=(900, 7))), reviewer(r1=Answer(status=401))
    )
    url, bodies = site.enter_context(collector())
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
    with site.serving() as server:
        run = server.start("review", diff=site.diff)
        server.finished(run)
        steps = server.get(f"/api/runs/{run}/state")["steps"]
        families = text_string_to_metric_families(server.client.get("/metrics").text)
    samples = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert samples["crossjudge_runs", "incomplete", "review"] == 1
    assert samples["crossjudge_model_calls_total", "alpha", "ok"] == 1
    assert samples["crossjudge_model_calls_total", "beta", "auth"] == 1
    assert samples["crossjudge_model_tokens_total", "input", "alpha"] == 900

    exports = [ExportTraceServiceRequest.FromString(body) for body in bodies]
    scopes = [scope for each in exports for r in each.resource_spans for scope in r.scope_spans]
    spans = {span.span_id: span for scope in scopes for span in scope.spans}
    assert len({span.trace_id for span in spans.values()}) == 1
    assert sum(span.name.startswith("node ") for span in spans.values()) == len(steps)
    calls = {span.name: span for span in spans.values() if span.name.startswith("chat ")}
    failed = {name: bool(span.status.code) for name, span in calls.items()}
    assert failed == {"chat openai/gpt-4o": False, "chat anthropic/claude-opus-4-5": True}
    for call in calls.values():
        node = spans[call.parent_span_id]
        assert spans[node.parent_span_id].name == "run"
        assert node.start_time_unix_nano <= call.start_time_unix_nano < call.end_time_unix_nano
    assert b"prices" not in b"".join(bodies)


def test_serve_needs_no_set_up_holds_its_port_and_stops_cleanly(tmp_path):
    demo = files("crossjudge.nodes.review") / "demo"
    command = [*COMMAND, "serve", "--port", "0", "--config", demo / "seats.toml"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            server = signed_in(process.stderr.readline() + process.stderr.readline())
            for stranger in (Service(server.url), Service(server.url, "cj_guess")):
                refused = stranger.client.get("/api/runs")
                assert (refused.status_code, "--no-token" in refused.text) == (401, True)
            run = server.start("review", diff=(demo / "refunds.diff").read_text())
            assert server.finished(run)["outcome"] == "blocked"
            taken = crossjudge("serve", "--port", server.url.rpartition(":")[2])
            assert (taken.code, "Cannot listen" in taken.err) == (2, True)
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.stderr.read(), process.wait()) == (f"Run {run}: blocked\n", 0)
    assert crossjudge("verify", run, cwd=tmp_path).code == 0
    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert server.token.encode() not in kept


@pytest.mark.slow
def test_the_variable_lets_in_anyone_on_loopback(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSJUDGE_NO_TOKEN", "true")
    command = [*COMMAND, "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("Serving on "))
            assert Service(line.split()[-1]).get("/api/session")["tokens"] is False
        finally:
            process.send_signal(signal.SIGTERM)
        assert "token" not in process.stderr.read()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.delitem(sys.modules, "crossjudge.service.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    ran = crossjudge("serve")
    assert (ran.code, "`service` extra" in ran.err) == (2, True)
