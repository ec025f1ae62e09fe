// A home with the zip installed, its back end running, and a display for real games.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const [ZIP, PANEL] = process.argv.slice(2);

/** Retries until `check` stops throwing. */
export async function eventually(check, patienceMs = 30_000) {
  for (const deadline = Date.now() + patienceMs; ; await sleep(50)) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > deadline) throw failure;
    }
  }
}

function asSteamDoes(options, game) {
  return options.includes("%command%") ? options.split("%command%").join(game) : `${game} ${options}`;
}

export class Deck {
  home = fs.mkdtempSync("/tmp/a deck's home-");
  plugin = join(this.home, "homebrew/plugins/vpace");
  config = join(this.home, ".config/vpace/config.toml");
  /** How often each method was called. */
  calls = {};
  #lastId = 0;
  #environment = { HOME: this.home, PATH: process.env.PATH, VPACE_POWER_SUPPLY: join(this.home, "power") };
  #children = [];
  #games = [];
  #waiting = new Map();
  #backend;
  #holds = new Map();

  static async start(test) {
    const deck = new Deck();
    test.after(() => deck.#stop());
    // As Decky unpacks it, which loses the execute bits.
    execFileSync("python3", ["-m", "zipfile", "--extract", ZIP, dirname(deck.plugin)]);
    fs.mkdirSync(deck.#environment.VPACE_POWER_SUPPLY);
    deck.#startBackend();
    const display = deck.#spawn(PANEL, ["--log", join(deck.home, "shown.csv")]);
    const [line] = await once(createInterface(display.stdout), "line");
    deck.#environment.WAYLAND_DISPLAY = line.replace("WAYLAND_DISPLAY=", "");
    return deck;
  }

  #spawn(program, args, variables = {}) {
    const env = { ...this.#environment, ...variables };
    const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
    this.#children.push(child);
    return child;
  }

  #startBackend() {
    // Decky's bundled libraries are not the system's. This one would stop any vpace that met it.
    const bundled = join(this.home, "bundled");
    fs.mkdirSync(bundled);
    fs.writeFileSync(join(bundled, "libgcc_s.so.1"), "");
    const loader = fileURLToPath(new URL("loader.py", import.meta.url));
    const variables = { LD_LIBRARY_PATH: bundled, DECKY_PLUGIN_SETTINGS_DIR: this.home };
    this.#backend = this.#spawn("/usr/bin/python3", [loader, this.plugin], variables);
    createInterface(this.#backend.stdout).on("line", (line) => {
      const { id, result, error } = JSON.parse(line);
      const { resolve, reject } = this.#waiting.get(id);
      return error === undefined ? resolve(result) : reject(new Error(error));
    });
  }

  async #stop() {
    await Promise.all(this.#games.map((pid) => this.end(pid)));
    const running = this.#children.filter((child) => child.exitCode === null && !child.signalCode);
    await Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    // A daemon outlives its game for a moment, and the next test would find it.
    await eventually(() => assert.doesNotMatch(fs.readFileSync("/proc/net/unix", "utf8"), /@vpace/));
  }

  call(method, ...args) {
    const id = this.#lastId++;
    this.calls[method] = (this.calls[method] ?? 0) + 1;
    this.#backend.stdin.write(`${JSON.stringify({ id, method, args })}\n`);
    const answer = new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
    const hold = this.#holds.get(method);
    this.#holds.delete(method);
    return hold ? answer.then((result) => new Promise((resolve) => hold(() => resolve(result)))) : answer;
  }

  /** Keeps back the next answer of this method, and gives a function that delivers it. */
  holdNextAnswer(method) {
    return new Promise((resolve) => this.#holds.set(method, resolve));
  }

  unplug() {
    const battery = join(this.#environment.VPACE_POWER_SUPPLY, "BAT1");
    fs.mkdirSync(battery);
    fs.writeFileSync(join(battery, "type"), "Battery");
    fs.writeFileSync(join(battery, "status"), "Discharging");
  }

  /** Starts vkcube under this name, with these launch options. */
  async play(name, options, variables = {}) {
    const game = join(this.home, name);
    fs.copyFileSync("/usr/bin/vkcube-wayland", game);
    this.#spawn("sh", ["-c", asSteamDoes(options, '"$0"'), game], variables);
    await eventually(async () => assert.equal((await this.call("state")).game?.name, name));
    this.#games.push(this.status().game);
    return this.#games.at(-1);
  }

  async end(pid) {
    this.#games = this.#games.filter((it) => it !== pid);
    process.kill(pid);
    await eventually(() => assert.throws(() => process.kill(pid, 0)));
  }

  /** What a game prints of its variables and its arguments, when it is started with these options. */
  startPrinter(options) {
    const printer = `sh -c 'printf "VPACE=%s A=%s B=%s " "$VPACE" "$A" "$B"; printf "[%s]" "$@"; echo' game "the game's own"`;
    return execFileSync("sh", ["-c", asSteamDoes(options, printer)], { env: this.#environment, stdio: "pipe" }).toString().split("\n")[0];
  }

  /** By the display's own record of its last 20 frames. */
  shownFps() {
    const rows = fs.readFileSync(join(this.home, "shown.csv"), "utf8").split("\n").slice(1, -1);
    const times = rows.map((row) => Number(row.split(",")[4])).filter(Boolean).slice(-21);
    return Math.round(20_000 / (times[20] - times[0]));
  }

  writeConfig(text) {
    fs.mkdirSync(dirname(this.config), { recursive: true });
    fs.writeFileSync(this.config, text);
  }

  /** vpace's own account, past the plug-in. */
  status(...flags) {
    const options = { env: this.#environment };
    return JSON.parse(execFileSync(join(this.plugin, "bin/vpace"), ["status", "--json", ...flags], options));
  }
}
