import asyncio
import os
import sys

import pytest

from .conftest import TEXTS

mcp = pytest.importorskip("mcp")


async def walk(folder, publish):
    command = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "hacseg", "mcp", str(folder)], env=dict(os.environ)
    )
    async with mcp.Client(command) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        tools = (await client.list_tools()).tools
        assert len(tools) == 4 and all(tool.annotations.read_only_hint for tool in tools)
        assert (await call("list_documents", where=["year=2004"]))["rows"][0]["doc_id"] == "moon"
        [best, *_] = (await call("search", query="Why does Venice flood?"))["passages"]
        assert best["doc_id"] == "venice"

        text = ""
        for section in (await call("get_outline", doc_id="venice", max_level=1))["outline"]:
            assert section["children"] == []
            place, offset = {"doc_id": "venice", "section_id": section["section_id"]}, 0
            while offset is not None:
                part = await call("read_section", **place, max_chars=1000, offset=offset)
                text, offset = text + part["text"], part["next_offset"]
        assert text == TEXTS["venice"]

        assert "has no section" in await call("read_section", doc_id="moon", section_id="x")
        publish()
        assert "no document 'venice' in run 2" in await call("get_outline", doc_id="venice")
        assert await call("search", query="Venice") == {"passages": []}


def test_an_agent_searches_and_then_reads_by_the_outline(first_night):
    asyncio.run(walk(*first_night))
