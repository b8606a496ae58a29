"""The model providers' wire formats, and the requests that each of them refuses."""

import json
from base64 import b64encode, urlsafe_b64decode

MODELS = {
    "openai": "gpt-5.6",  # Behind a proxy, which speaks Chat Completions.
    "openai-responses": "gpt-5.6",
    "anthropic": "claude-sonnet-5-5",
    "google": "gemini-3.5-flash",
    "deepseek": "deepseek-v4-pro",
    "azure": "my-deployment",  # Of one of OpenAI's newest models.
    "openrouter": "google/gemini-3.5-flash",
    "ollama": "qwen3",
}
KEY_HEADERS = {"anthropic": "x-api-key", "google": "x-goog-api-key", "azure": "api-key"}
OTHER_MODELS_CALL = b"skip_thought_signature_validator"


class Refused(Exception):
    def __init__(self, message, status=400, **more):
        self.message, self.status = message, status
        self.body = {"type": "error", "error": {"message": message, "code": status, **more}}


def require(condition, message):
    if not condition:
        raise Refused(message)


def check_key(server, request):
    header = KEY_HEADERS.get(server.vendor)
    bearer = "" if server.vendor == "google" else request.headers.get("authorization", "")
    given = request.headers.get(header) or bearer.removeprefix("Bearer ")
    if server.vendor in (None, "ollama") or given == server.key:
        return
    if server.vendor == "google":
        details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]
        raise Refused("API key not valid. Please pass a valid API key.", status=400, details=details)
    raise Refused(f"Incorrect API key provided: {given[:6]}*****{given[-4:]}.", 401)


def listing(server, request):
    name, path = MODELS.get(server.vendor, "scripted"), request.path.partition("?")[0]
    if (server.vendor, path) == ("ollama", "/api/ps"):
        loaded = {"name": f"{name}:latest", "context_length": server.context}
        return {"models": [loaded] if server.requests else []}
    if path != {"google": "/v1beta/models", "azure": "/openai/deployments"}.get(server.vendor, "/v1/models"):
        raise Refused("Not found", 404)
    if server.vendor == "google":
        methods = {name: "generateContent", "aqa": "generateAnswer"}
        return {
            "models": [{"name": f"models/{n}", "supportedGenerationMethods": [m]} for n, m in methods.items()]
        }
    return {"data": [{"id": name, "created": 2}, {"id": "text-embedding-3-small", "created": 1}]}


def format_at(path):
    path = path.partition("?")[0].removeprefix("/openai")
    if path.startswith("/v1beta/models/") and path.endswith(":generateContent"):
        return _check_gemini, _write_gemini
    formats = {
        "/v1/chat/completions": (_check_chat, _write_chat),
        "/v1/responses": (_check_responses, _write_responses),
        "/v1/messages": (_check_claude, _write_claude),
    }
    if path not in formats:
        raise Refused("Not found", 404)
    return formats[path]


def _check_pairs(asked, answered):
    require(len(set(asked)) == len(asked) and all(asked), "call ids must be unique")
    require(asked == answered, "every call needs its result")


def _check_schemas(schemas, most=128):
    require(len(schemas) <= most, f"Invalid 'tools': expected an array with maximum length {most}")
    for schema in schemas:
        require(not schema.keys() & {"anyOf", "oneOf", "allOf"}, "no anyOf, oneOf or allOf at the top level")


def _this_turn(items, is_users):
    return items[max(number for number, item in enumerate(items) if is_users(item)) :]


def _text_of(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


# Chat Completions


def _check_chat(server, request):
    body, vendor = request.body, server.vendor
    messages, tools = body["messages"], body.get("tools", [])
    calls = [each for message in messages for each in message.get("tool_calls", [])]
    require(all(isinstance(json.loads(c["function"]["arguments"]), dict) for c in calls), "not an object")
    _check_pairs([c["id"] for c in calls], [m["tool_call_id"] for m in messages if m["role"] == "tool"])
    _check_schemas([tool["function"]["parameters"] for tool in tools])
    require(tools or "tool_choice" not in body, "'tool_choice' is only allowed when 'tools' are specified")
    if vendor != "openrouter":
        require(all(m["role"] != "system" for m in messages[1:]), "System message must be at the beginning")
    if vendor in ("openai", "azure"):
        require("max_tokens" not in body, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
    if vendor in ("azure", "openai-responses"):
        require(not tools, "Function tools are not supported in /v1/chat/completions. Use /v1/responses.")
    if vendor == "deepseek":
        require(
            body.get("tool_choice", "auto") in ("auto", "none"), "Thinking does not support this tool_choice"
        )
    for message in _this_turn(messages, lambda message: message["role"] == "user"):
        thought = server.thoughts.get(message["tool_calls"][0]["id"], "") if "tool_calls" in message else None
        if vendor == "deepseek" and thought is not None:
            require(message.get("reasoning_content") == thought, "reasoning_content must be passed back")
        if vendor == "openrouter" and thought:
            details = message.get("reasoning_details", [])
            require([each.get("data") for each in details] == [thought], "missing a thought_signature")


def _write_chat(server, request, say):
    ids = server.call_ids(say)
    calls = [
        {"id": call_id, "type": "function", "function": {"name": name, "arguments": _text_of(given)}}
        for call_id, (name, given) in zip(ids, say.calls, strict=True)
    ]
    message = {"role": "assistant", "content": say.text or None, "tool_calls": calls or None}
    if say.refused:
        message |= {"content": None, "refusal": say.text}
    if calls and (thought := server.think(ids[0])):
        message |= {
            "deepseek": {"reasoning_content": thought},
            "ollama": {"reasoning": thought},
            "openrouter": {
                "reasoning_details": [
                    {"type": "reasoning.encrypted", "data": thought, "format": "google-gemini-v1"}
                ]
            },
        }.get(server.vendor, {})
    reason = (
        "content_filter" if say.filtered else "length" if say.cut_off else "tool_calls" if calls else "stop"
    )
    counted = min(len(request.text) // 4, server.context) if server.vendor == "ollama" else 100
    usage = {"prompt_tokens": counted, "completion_tokens": 7, "total_tokens": counted + 7}
    routed = (
        {"provider": "Google", "usage": usage | {"cost": 0.0042}} if server.vendor == "openrouter" else {}
    )
    if not server.vendor:
        del usage["total_tokens"]
        return {"choices": [{"message": message, "finish_reason": reason}], "usage": usage}
    return {
        "id": f"chat_{len(server.requests)}",
        "object": "chat.completion",
        "created": 1,
        "model": request.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": usage,
        **routed,
    }


# Responses


def _check_responses(server, request):
    body, items = request.body, request.body["input"]
    ids = [item["id"] for item in items if item.get("id")]
    require(len(set(ids)) == len(ids), "Duplicate item found")
    _check_pairs(
        *(
            [i["call_id"] for i in items if i.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
    )
    _check_schemas([tool["parameters"] for tool in body.get("tools", [])])
    sent = [item.get("encrypted_content") for item in items if item.get("type") == "reasoning"]
    require(
        all(each in server.thoughts.values() for each in sent), "The encrypted content could not be verified"
    )
    for item in _this_turn(items, lambda item: item.get("role") == "user"):
        if thought := server.thoughts.get(item.get("call_id")):
            require(thought in sent, "A function_call was provided without its required 'reasoning' item")


def _write_responses(server, request, say):
    ids, number, output = server.call_ids(say), len(server.requests), []
    if ids:
        thought, is_asked_for = (
            server.think(ids[0]),
            "reasoning.encrypted_content" in request.body.get("include", ()),
        )
        sealed = {"encrypted_content": thought} if is_asked_for else {}
        output.append({"type": "reasoning", "id": f"rs_{number}", "summary": [], **sealed})
    if say.text:
        part = {"type": "output_text", "text": say.text, "annotations": []}
        part = {"type": "refusal", "refusal": say.text} if say.refused else part
        output.append(
            {
                "type": "message",
                "id": f"msg_{number}",
                "role": "assistant",
                "status": "completed",
                "content": [part],
            }
        )
    output += [
        {
            "type": "function_call",
            "id": f"fc_{call_id}",
            "call_id": call_id,
            "name": name,
            "arguments": _text_of(given),
        }
        for call_id, (name, given) in zip(ids, say.calls, strict=True)
    ]
    why = "content_filter" if say.filtered else "max_output_tokens" if say.cut_off else None
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": "gpt-5.6",
        "status": "incomplete" if why else "completed",
        "incomplete_details": why and {"reason": why},
        "error": None,
        "output": output,
        "usage": {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107},
    }


# Claude


def _check_claude(server, request):
    body, messages = request.body, request.body["messages"]
    roles = [message["role"] for message in messages]
    require(roles == ["user", "assistant"] * (len(messages) // 2) + ["user"], "roles must alternate")
    blocks = [block for message in messages for block in message["content"]]
    require(
        all(block["text"].strip() for block in blocks if block["type"] == "text"), "text must not be empty"
    )
    asked = [block["id"] for block in blocks if block["type"] == "tool_use"]
    _check_pairs(asked, [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"])
    _check_schemas([tool["input_schema"] for tool in body.get("tools", [])], most=1000)
    require(request.text.count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control")
    if not server.vendor:
        return
    require(body.get("tool_choice", {}).get("type") not in ("tool", "any"), "tool_choice is not supported")
    if "block_binding" in body.get("thinking", {}):
        require("thinking-binding-controls" in request.headers.get("anthropic-beta", ""), "Extra inputs")
    for block in (block for block in blocks if block["type"] == "thinking"):
        require(block["thinking"] in server.thoughts.values(), "Invalid `signature` in `thinking` block")
        require(
            block["signature"] == f"signed {block['thinking']}", "Invalid `signature` in `thinking` block"
        )
    for message in _this_turn(messages, lambda m: m["role"] == "user" and m["content"][0]["type"] == "text"):
        for thought in filter(None, (server.thoughts.get(block.get("id")) for block in message["content"])):
            require(
                message["content"][0].get("thinking") == thought, "Expected `thinking`, but found `tool_use`"
            )


def _write_claude(server, request, say):
    ids, blocks = server.call_ids(say), []
    if ids and (thought := server.think(ids[0])):
        blocks.append({"type": "thinking", "thinking": thought, "signature": f"signed {thought}"})
    blocks += [{"type": "text", "text": say.text}] * bool(say.text)
    blocks += [
        {"type": "tool_use", "id": call_id, "name": name, "input": given}
        for call_id, (name, given) in zip(ids, say.calls, strict=True)
    ]
    reason = "max_tokens" if say.cut_off else "tool_use" if say.calls else "end_turn"
    return {
        **({"id": f"msg_{len(server.requests)}", "model": request.body["model"]} if server.vendor else {}),
        "type": "message",
        "role": "assistant",
        "content": blocks,
        "stop_reason": "refusal" if say.filtered or say.refused else reason,
        "usage": {"input_tokens": 100, "output_tokens": 7},
    }


# Gemini


def _check_gemini(server, request):
    contents = request.body["contents"]
    parts = [part for content in contents for part in content["parts"]]
    _check_pairs(
        *(
            [part[kind]["id"] for part in parts if kind in part]
            for kind in ("functionCall", "functionResponse")
        )
    )
    for content in _this_turn(
        contents, lambda content: content["role"] == "user" and "text" in content["parts"][0]
    ):
        if first := next((part for part in content["parts"] if "functionCall" in part), None):
            thought = server.thoughts.get(first["functionCall"]["id"], "").encode() or OTHER_MODELS_CALL
            sent = urlsafe_b64decode(first.get("thoughtSignature", ""))
            require(sent == thought, "Function call is missing a thought_signature in functionCall parts")


def _write_gemini(server, request, say):
    ids = server.call_ids(say)
    calls = [
        {"functionCall": {"id": call_id, "name": name, "args": given}}
        for call_id, (name, given) in zip(ids, say.calls, strict=True)
    ]
    if calls:
        calls[0]["thoughtSignature"] = b64encode(server.think(ids[0]).encode()).decode()
    parts = [{"text": say.text}] * bool(say.text) + calls
    reason = "SAFETY" if say.filtered else "MAX_TOKENS" if say.cut_off else "STOP"
    outcome = {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}]}
    return {
        **({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}} if say.refused else outcome),
        "modelVersion": MODELS["google"],
        "responseId": f"r{len(server.requests)}",
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 7, "totalTokenCount": 107},
    }
