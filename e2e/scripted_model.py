"""A loopback model that makes the tool calls it is given, and keeps what the harness sends back."""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def text_of(value):
    """Every string in a piece of JSON, a line each."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(map(text_of, value))
    return value if isinstance(value, str) else ""


def content_text(content):
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


@dataclass
class Call:
    tool: str
    input: object
    id: str = field(default_factory=lambda: new_id("call"))


@dataclass
class Turn:
    """One prompt: the calls to make in order, and what the model received meanwhile."""

    prompt: str
    calls: tuple
    requests: list = field(default_factory=list)
    received: dict = field(default_factory=dict)

    @property
    def opening(self):
        """What the model was shown before it made any call."""
        return text_of(self.requests[0])

    @property
    def results(self):
        return [self.received[call.id] for call in self.calls]

    def next_call(self, request, conversation, results):
        # Requests for a title or a summary share the route, and get a plain reply.
        if self.prompt not in text_of(conversation):
            return None
        self.requests.append(request)
        self.received |= results
        return next((call for call in self.calls if call.id not in results), None)


def messages_events(turn, request):
    """Anthropic's Messages API."""
    messages = request["messages"]
    blocks = [block for message in messages if isinstance(message["content"], list) for block in message["content"]]
    results = {each["tool_use_id"]: content_text(each["content"]) for each in blocks if each["type"] == "tool_result"}
    if call := turn.next_call(request, messages, results):
        block = {"type": "tool_use", "id": call.id, "name": call.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.input)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": request["model"], "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_events(turn, request):
    """OpenAI's Responses API."""
    items = request["input"]
    outputs = [item for item in items if item.get("type") == "custom_tool_call_output"]
    results = {each["call_id"]: content_text(each["output"]) for each in outputs}
    if call := turn.next_call(request, items, results):
        item = {"type": "custom_tool_call", "call_id": call.id, "name": call.tool, "input": call.input}
    else:
        content = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "id": new_id("msg"), "role": "assistant", "content": content}
    response = {"id": new_id("resp")}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]


def chat_events(turn, request):
    """OpenAI's Chat Completions API."""
    messages = request["messages"]
    results = {each["tool_call_id"]: content_text(each["content"]) for each in messages if each["role"] == "tool"}
    if call := turn.next_call(request, messages, results):
        function = {"name": call.tool, "arguments": json.dumps(call.input)}
        delta = {"tool_calls": [{"index": 0, "id": call.id, "type": "function", "function": function}]}
    else:
        delta = {"content": "Done."}
    choice = {"index": 0, "delta": {"role": "assistant"} | delta, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    chunk = {"id": new_id("chat"), "object": "chat.completion.chunk", "model": request["model"]}
    return [chunk | {"choices": [choice], "usage": usage}]


def gemini_events(turn, request):
    """Google's Gemini API. It makes no calls."""
    turn.next_call(request, request["contents"], {})
    return [{"candidates": [{"content": {"role": "model", "parts": [{"text": "Done."}]}, "finishReason": "STOP"}]}]


def server_sent(event):
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


GEMINI_MODEL = "gemini-2.5-pro"
ROUTES = {
    "/v1/messages": messages_events,
    "/v1/responses": responses_events,
    "/v1/chat/completions": chat_events,
    f"/v1beta/models/{GEMINI_MODEL}:streamGenerateContent": gemini_events,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        route = ROUTES.get(self.path.partition("?")[0])
        if route is None:
            self.send_error(404)
            return
        events = route(self.server.turn, json.loads(body))
        stream = "".join(map(server_sent, events)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(stream)))
        self.end_headers()
        self.wfile.write(stream)


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.turn = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def expect(self, prompt, calls):
        self.turn = Turn(prompt, calls)
        return self.turn
