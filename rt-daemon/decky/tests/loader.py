"""loader.py FOLDER: loads and calls a plug-in as Decky does, with a line of JSON for each call."""

import asyncio
import importlib.util
import json
import sys


async def answer(plugin, call):
    try:
        reply = {"result": await getattr(plugin, call["method"])(*call["args"])}
    except Exception as error:
        reply = {"error": str(error)}
    print(json.dumps({"id": call["id"], **reply}), flush=True)


async def serve(plugin):
    await plugin._main()
    calls = []
    while line := await asyncio.to_thread(sys.stdin.readline):
        calls.append(asyncio.create_task(answer(plugin, json.loads(line))))
    await asyncio.gather(*calls)


spec = importlib.util.spec_from_file_location("_", f"{sys.argv[1]}/main.py")
module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
asyncio.run(serve(module.Plugin()))
