"""What reaches a collector, read with OpenTelemetry's own definition of the request."""

import base64
import json

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from specs import MAKER_CHECKER, SIGNED_OFF, contract, loop, says

from ziac_runtime import decisions


def spans(request):
    """Parsing fails on any unknown field. OTLP spells ids in hex, and plain protobuf in base64."""

    def respell(fields):
        for name in fields.keys() & {"traceId", "spanId", "parentSpanId"}:
            fields[name] = base64.b64encode(bytes.fromhex(fields[name])).decode()
        return fields

    path, headers, body = request
    assert (path, headers["Content-Type"]) == ("/v1/traces", "application/json")
    document = json.loads(json.dumps(body), object_hook=respell)
    parsed = json_format.ParseDict(document, ExportTraceServiceRequest())
    found = [s for each in parsed.resource_spans for scope in each.scope_spans for s in scope.spans]
    for span in found:
        assert (len(span.trace_id), len(span.span_id)) == (16, 8)
        assert 0 < span.start_time_unix_nano <= span.end_time_unix_nano
    return found


def reporting(build, receiver, fields):
    document = contract(SIGNED_OFF)
    document["build"]["telemetry"] = {"endpoint": f"{receiver.url}/v1/traces", "fields": fields}
    built = build(SIGNED_OFF)
    built.deploy(document)
    return built


def test_a_trace_exports_without_its_contents(build, receiver):
    built = build(MAKER_CHECKER, loop=loop())
    run_id = built.run("private", {"draft": says("bad private", "private")})["run_id"]
    assert receiver.requests == [], "nothing leaves by default"
    assert built.command("trace", run_id, "--otlp", f"{receiver.url}/v1/traces").returncode == 0
    (request,) = receiver.requests
    root, *nodes = spans(request)
    assert [span.name for span in nodes] == ["draft", "verify", "draft", "verify", "sign_off"]
    assert {span.parent_span_id for span in nodes} == {root.span_id}
    assert len({span.span_id for span in nodes}) == 5
    assert "private" not in json.dumps(request[2])


def test_telemetry_has_only_the_approved_fields_of_ended_runs(build, receiver):
    built = reporting(build, receiver, ["status", "tool_calls"])
    waiting = built.run()
    assert receiver.requests == []
    run_id = built.approve(waiting)["run_id"]
    built.driver().drive_due()
    _, report = receiver.requests
    (span,) = spans(report)
    told = {each.key: each.value.string_value or each.value.int_value for each in span.attributes}
    assert told == {"ziac.run_id": run_id, "ziac.status": "completed", "ziac.tool_calls": 1}
    assert not span.events


def test_telemetry_waits_for_a_collector_that_is_down(build, receiver, clock):
    built = reporting(build, receiver, [])
    receiver.statuses = [503]
    for _ in range(2):
        decisions.cancel(built.worker, built.start())
        built.driver().drive_due()
    assert len(receiver.requests) == 1
    clock(1)
    built.driver().drive_due()
    assert len(spans(receiver.requests[1])) == 2
