"""Usage: mcp_client.py SEAMWIRE MODE SCENARIO ARGUMENT…"""

import asyncio
import base64
import contextlib
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters

seamwire, mode, scenario, *arguments = sys.argv[1:]


def connect(*flags, **options):
    """As a client would that was given what `init` prints."""
    printed = subprocess.check_output([seamwire, "mcp", "init", *flags])
    (entry,) = json.loads(printed)["mcpServers"].values()
    return Client(StdioServerParameters(**entry), mode=mode, **options)


async def tools(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


def text(result, is_error=False):
    said = "\n".join(part.text for part in result.content if part.type == "text")
    assert result.is_error == is_error, said
    return said


async def resource(client, name):
    (listed,) = (each for each in (await client.list_resources()).resources if each.name == name)
    return json.loads((await client.read_resource(listed.uri)).contents[0].text)


async def gui(socket):
    async with connect("--socket", socket) as client:
        offered = await tools(client)
        assert " ".join(offered) == "outline screenshot click hover fill press scroll drag wait state"
        assert sum(len(tool.model_dump_json(exclude_none=True)) for tool in offered.values()) < 8000
        assert "A selector is" in client.instructions
        assert "testid=draft" in text(await client.call_tool("outline"))

        text(await client.call_tool("fill", {"target": "draft", "text": "Water the plants"}))
        assert 'checkbox "Water the plants"' in text(await client.call_tool("click", {"target": 'button "Add"'}))
        assert "tasks: " in text(await client.call_tool("state"))
        (task,) = json.loads(text(await client.call_tool("state", {"name": "tasks"})))
        assert task["title"] == "Water the plants"
        assert await resource(client, "tasks") == [task]

        image = (await client.call_tool("screenshot")).content[0]
        assert image.mime_type == "image/png" and base64.b64decode(image.data).startswith(b"\x89PNG")

        for tool, given in [
            ("fill", {"target": "draft", "text": "Sweep"}),
            ("press", {"chords": ["enter"]}),
            ("wait", {"target": "summary", "name": "2 of 2 left"}),
            ("hover", {"target": "add"}),
            ("scroll", {"target": '"Sweep"'}),
            ("scroll", {"target": '"Sweep"', "delta_y": 10}),
            ("drag", {"target": "summary", "to": "draft"}),
        ]:
            assert text(await client.call_tool(tool, given)).startswith("Done. In view now")
        for tool, given, saying in [
            ("click", {"target": "nothing", "timeout_ms": 0}, "wait.timeout"),
            ("click", {"target": "colour=red"}, "`target`: "),
            ("click", {"traget": "add"}, "did you mean `target`?"),
            ("run_command", {}, "its grant was not given"),
        ]:
            assert saying in text(await client.call_tool(tool, given), is_error=True)

    async with connect("--socket", socket, "--all") as client:
        assert {"tree_dump", "ui_click"} < set(await tools(client))
        assert (await client.call_tool("tree_dump")).structured_content["nodes"]


async def restarts(counter):
    @contextlib.contextmanager
    def running(grants, stop):
        env = os.environ | {"COUNTER_CONTROL": f"on:{grants}"}
        with subprocess.Popen([counter], env=env, stderr=subprocess.PIPE) as server:
            server.stderr.readline()
            try:
                yield
            finally:
                stop(server)

    changed = asyncio.Event()

    async def hear(message):
        if getattr(message, "method", "") == "notifications/tools/list_changed":
            changed.set()

    async with connect("--protocol", "counter", message_handler=hear) as client, contextlib.AsyncExitStack() as stack:
        assert await tools(client) == {}
        if mode != "legacy":
            await stack.enter_async_context(client.listen(tools_list_changed=True))
        with running("read,write", subprocess.Popen.terminate):
            await changed.wait()
            offered = await tools(client)
            assert list(offered) == ["counter_add", "counter_climb"]
            add = offered["counter_add"]
            assert add.description.startswith("Adds to the counter") and add.output_schema["required"] == ["value"]
            assert add.input_schema["properties"]["by"]["description"] == "How much to add."
            assert text(await client.call_tool("counter_add", {"by": 5})) == '{"value":"5"}'
            assert (await client.call_tool("counter_climb", {"steps": 2})).structured_content == {"value": "7"}
            assert await resource(client, "counter.value") == "7"
            assert "`by`: must be from 1 to 1000" in text(await client.call_tool("counter_add", {"by": 0}), True)
            assert "there is no tool" in text(await client.call_tool("session.close"), True)
            with pytest.raises(MCPError, match="no such export"):
                await client.read_resource("seamwire://export/nothing")
        assert "cannot be reached" in text(await client.call_tool("counter_add"), True)
        for _ in range(2):
            with running("read,write", subprocess.Popen.kill):
                said = text(await client.call_tool("counter_add"))
                assert said.startswith("Note: the app has restarted") and said.endswith('{"value":"1"}'), said
                assert text(await client.call_tool("counter_add")) == '{"value":"2"}'
        with running("read", subprocess.Popen.terminate):
            assert "there is no tool" in text(await client.call_tool("counter_add"), True)
            assert await tools(client) == {}


async def operations(socket):
    async with connect("--socket", socket) as client:

        async def call(name, **given):
            return (await client.call_tool(name, given)).structured_content

        assert "rig_forbidden" not in await tools(client)
        running = asyncio.create_task(call("rig_forever"))
        while await call("rig_runs") != {"result": 1}:
            pass
        running.cancel()
        assert await call("rig_await_cancel") == {}

        assert await call("rig_count", to=3) == {"items": [0, 1, 2], "result": {"sent": 3}}
        assert await call("rig_count", to=100_000) == {"items": list(range(1000)), "truncated": True}
        assert text(await client.call_tool("rig_refuse"), True).startswith("rig.refused")
        # The SDK holds each result against the tool's output schema.
        for seed in range(10):
            assert await call("rig_compare", seed=seed, value=await call("rig_random", seed=seed)) == {"result": None}


async def other_wires(calc, talk, talk_schema):
    async with connect("--socket", calc) as client:
        result = await client.call_tool("subtract", {"minuend": 5, "subtrahend": 3})
        assert result.structured_content == {"result": 2}
        assert "`minuend`: is missing" in text(await client.call_tool("subtract", {}), True)
        assert (await client.list_resources()).resources == []
    async with connect("--socket", talk, "--schema", talk_schema) as client:
        assert list(await tools(client)) == ["count", "random", "compare"]
        replies = (await client.call_tool("count", {"value": 2})).structured_content["items"]
        assert len(replies) == 3 and replies[-1] == "Done"


asyncio.run(asyncio.wait_for(globals()[scenario](*arguments), 120))
print("agreed")
