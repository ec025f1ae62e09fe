"""The plug-in's back end: each of the panel's calls runs the `vpace` that lies beside it."""

import asyncio
import contextlib
import json
import os
import shlex
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

PROGRAMS = Path(__file__).resolve().parent / "bin"
VPACE = PROGRAMS / "vpace"
TIMEOUT_S = 10
TRIAL_TIMEOUT_S = 180


class VpaceError(Exception):
    """Decky hands its text to the panel."""


class Output(NamedTuple):
    text: str
    remarks: str


class Game(TypedDict):
    session: str
    name: str
    cap: str
    """As it was given: a rate, "auto", "off" or such as "refresh/2"."""
    cap_origin: str | None
    cap_from: str
    even_caps: list[float]
    prefer: str
    summary: str | None
    advice: str | None


class Trial(TypedDict):
    is_running: bool
    text: str


class State(TypedDict):
    game: Game | None
    defaults: dict[str, str]
    config_error: str | None
    trial: Trial | None


class Switches(TypedDict):
    all: bool
    handled: list[int]
    """The games that the switch for all has met, and so leaves alone from then on."""


def switches_file() -> Path:
    return Path(os.environ["DECKY_PLUGIN_SETTINGS_DIR"]) / "switches.json"


async def vpace(*arguments: str, timeout_s: float = TIMEOUT_S) -> Output:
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
        out, err = await asyncio.wait_for(process.communicate(), timeout_s)
    except asyncio.TimeoutError as error:
        raise VpaceError("vpace does not answer") from error
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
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
        "cap": status["settings"].get("cap", "off"),
        "cap_origin": status["settings_from"].get("cap"),
        "cap_from": status["cap_from"] or "cap",
        "even_caps": status["even_caps"],
        "prefer": status["prefer"] or "balanced",
        "summary": status["summary"],
        "advice": status["advice"],
    }


async def play_trial(session: str) -> str:
    try:
        output = await vpace("trial", "--json", f"--session={session}", timeout_s=TRIAL_TIMEOUT_S)
    except VpaceError as error:
        return str(error).splitlines()[-1]
    return str(json.loads(output.text)["sentence"])


class Plugin:
    def __init__(self) -> None:
        # Decky runs calls side by side, and a slider's last position must be the last one set.
        self._in_order = asyncio.Lock()
        # The menu is closed while a trial is played, so its answer waits here.
        self._trial: asyncio.Task[str] | None = None

    async def _main(self) -> None:
        # Unzipping drops the execute bits, and Decky restores them only when it runs as root.
        for program in PROGRAMS.iterdir():
            with contextlib.suppress(OSError):
                program.chmod(0o755)

    async def _unload(self) -> None:
        await self.stop_trial()

    async def program(self) -> str:
        """As a word for the shell."""
        return shlex.quote(str(VPACE))

    async def switches(self) -> Switches:
        if not switches_file().exists():
            return {"all": False, "handled": []}
        stored: Switches = json.loads(switches_file().read_text())
        return stored

    async def store_switches(self, switches: Switches) -> None:
        new = switches_file().with_suffix(".new")
        new.write_text(json.dumps(switches))
        new.replace(switches_file())

    async def state(self) -> State:
        try:
            game = game_of(json.loads((await vpace("status", "--json")).text))
        except VpaceError as error:
            if not str(error).startswith(("no session is running", "several sessions")):
                raise
            game = None
        state: State = {"game": game, "defaults": {}, "config_error": None, "trial": None}
        try:
            state["defaults"] = json.loads((await vpace("default", "--json")).text)
        except VpaceError as error:
            state["config_error"] = str(error)
        if self._trial is not None and game and self._trial.get_name() == game["session"]:
            is_over = self._trial.done()
            text = self._trial.result() if is_over else "Close this menu, and play for a minute."
            state["trial"] = {"is_running": not is_over, "text": text}
        return state

    async def set_default(self, key: str, cap: str) -> None:
        async with self._in_order:
            await vpace("default", "--", key, cap)

    async def set_cap(self, session: str, cap: str) -> None:
        async with self._in_order:
            await vpace("cap", f"--session={session}", "--", cap)

    async def set_prefer(self, session: str, prefer: str) -> None:
        async with self._in_order:
            await vpace("prefer", f"--session={session}", "--", prefer)

    async def keep(self, session: str) -> str:
        """Saves the cap and the preference, and returns any warning."""
        async with self._in_order:
            cap = await vpace("cap", f"--session={session}", "--save")
            prefer = await vpace("prefer", f"--session={session}", "--save")
        return f"{cap.remarks}\n{prefer.remarks}".strip()

    async def forget(self, session: str) -> None:
        async with self._in_order:
            await vpace("forget", f"--session={session}")

    async def start_trial(self, session: str) -> None:
        await self.stop_trial()
        self._trial = asyncio.create_task(play_trial(session), name=session)

    async def stop_trial(self) -> None:
        if self._trial is not None:
            self._trial.cancel()
        self._trial = None
