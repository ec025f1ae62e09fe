"""The plug-in's back end: each of the panel's calls runs the `vpace` that lies beside it."""

import asyncio
import contextlib
import json
import shlex
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

PROGRAMS = Path(__file__).resolve().parent / "bin"
VPACE = PROGRAMS / "vpace"
TIMEOUT_S = 10


class VpaceError(Exception):
    """Decky hands its text to the panel."""


class Output(NamedTuple):
    text: str
    remarks: str


class Game(TypedDict):
    session: str
    name: str
    cap: float | str
    """A rate, "auto" or "off"."""
    cap_from: str
    even_caps: list[float]
    prefer: str
    summary: str | None
    config_error: str | None


class State(TypedDict):
    launch_option: str
    game: Game | None


async def vpace(*arguments: str) -> Output:
    try:
        # Decky's own LD_LIBRARY_PATH leads to the libraries that it has bundled.
        process = await asyncio.create_subprocess_exec(
            VPACE,
            *arguments,
            env={"HOME": str(Path.home())},
            stdin=DEVNULL,
            stdout=PIPE,
            stderr=PIPE,
        )
    except OSError as error:
        raise VpaceError(f"cannot run {VPACE}: {error.strerror}") from error
    try:
        out, err = await asyncio.wait_for(process.communicate(), TIMEOUT_S)
    except asyncio.TimeoutError as error:
        process.kill()
        await process.wait()
        raise VpaceError("vpace does not answer") from error
    lines = err.decode(errors="replace").splitlines()
    remarks = "\n".join(line.removeprefix("vpace: ") for line in lines)
    if process.returncode != 0:
        raise VpaceError(remarks or f"vpace ended with status {process.returncode}")
    return Output(out.decode(errors="replace").strip(), remarks)


def game_of(status: dict[str, Any]) -> Game | None:
    # The one that vpace's commands mean.
    game = next((it for it in status["games"] if it["pid"] == status["game"]), None)
    if game is None:
        return None
    return {
        "session": status["daemon"]["address"].rpartition("/")[2],
        "name": game["name"],
        "cap": "auto" if status["auto_cap"] else status["cap"] or "off",
        "cap_from": status["cap_from"] or "cap",
        "even_caps": status["even_caps"],
        "prefer": status["prefer"] or "balanced",
        "summary": status["summary"],
        "config_error": status["config_error"],
    }


class Plugin:
    def __init__(self) -> None:
        # Decky runs calls side by side, and a slider's last position must be the last one set.
        self._in_order = asyncio.Lock()

    async def _main(self) -> None:
        # Unzipping drops the execute bits, and Decky restores them only when it runs as root.
        for program in PROGRAMS.iterdir():
            with contextlib.suppress(OSError):
                program.chmod(0o755)

    async def state(self) -> State:
        try:
            game = game_of(json.loads((await vpace("status", "--json")).text))
        except VpaceError as error:
            if not str(error).startswith("no session is running"):
                raise
            game = None
        return {"launch_option": f"{shlex.quote(str(VPACE))} run -- %command%", "game": game}

    async def set_cap(self, session: str, cap: float | str) -> None:
        async with self._in_order:
            await vpace("cap", f"--session={session}", "--", str(cap))

    async def set_prefer(self, session: str, prefer: str) -> None:
        async with self._in_order:
            await vpace("prefer", f"--session={session}", "--", prefer)

    async def keep(self, session: str) -> str:
        """Saves the cap and the preference, and returns any warning."""
        async with self._in_order:
            cap = await vpace("cap", f"--session={session}", "--save")
            prefer = await vpace("prefer", f"--session={session}", "--save")
        return f"{cap.remarks}\n{prefer.remarks}".strip()
