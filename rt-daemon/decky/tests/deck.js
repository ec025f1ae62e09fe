// A home with the zip installed, its back end running, and a display for real games.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const ZIP = process.argv[2];
const PATIENCE_MS = 30_000;

/** Retries until `check` stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > deadline) throw failure;
    }
  }
}

export class Deck {
  home = fs.mkdtempSync("/tmp/a deck's home-");
  plugin = join(this.home, "homebrew/plugins/vpace");
  config = join(this.home, ".config/vpace/config.toml");
  calls = 0;
  #environment = { HOME: this.home, PATH: process.env.PATH, VPACE_POWER_SUPPLY: join(this.home, "power") };
  #children = [];
  #waiting = new Map();
  #backend;
  #hold;

  static async start(test) {
    const deck = new Deck();
    test.after(() => deck.#stop());
    // As Decky unpacks it, which loses the execute bits.
    execFileSync("python3", ["-m", "zipfile", "--extract", ZIP, dirname(deck.plugin)]);
    fs.mkdirSync(deck.#environment.VPACE_POWER_SUPPLY);
    deck.#startBackend();
    const display = deck.#spawn("Xvfb", ["-displayfd", "1", "-noreset", "-fakescreenfps", "60"]);
    deck.#environment.DISPLAY = `:${await once(createInterface(display.stdout), "line")}`;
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
    this.#backend = this.#spawn("/usr/bin/python3", [loader, this.plugin], { LD_LIBRARY_PATH: bundled });
    createInterface(this.#backend.stdout).on("line", (line) => {
      const { id, result, error } = JSON.parse(line);
      const { resolve, reject } = this.#waiting.get(id);
      return error === undefined ? resolve(result) : reject(new Error(error));
    });
  }

  async #stop() {
    const running = this.#children.filter((child) => child.exitCode === null && !child.signalCode);
    await Promise.all(running.map((child) => child.kill("SIGKILL") && once(child, "exit")));
    // A daemon outlives its game for a moment, and the next test would find it.
    await eventually(() => assert.doesNotMatch(fs.readFileSync("/proc/net/unix", "utf8"), /@vpace/));
  }

  call(method, ...args) {
    const id = this.calls++;
    this.#backend.stdin.write(`${JSON.stringify({ id, method, args })}\n`);
    const answer = new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
    const hold = this.#hold;
    this.#hold = undefined;
    return hold ? answer.then((result) => new Promise((resolve) => hold(() => resolve(result)))) : answer;
  }

  /** Keeps back the next call's answer, and gives a function that delivers it. */
  holdNextAnswer() {
    return new Promise((resolve) => (this.#hold = resolve));
  }

  unplug() {
    const battery = join(this.#environment.VPACE_POWER_SUPPLY, "BAT1");
    fs.mkdirSync(battery);
    fs.writeFileSync(join(battery, "type"), "Battery");
    fs.writeFileSync(join(battery, "status"), "Discharging");
  }

  /** Starts vkcube under this name, by the plug-in's launch option, as Steam would. */
  async play(name, flags = "") {
    const game = join(this.home, name);
    fs.copyFileSync("/usr/bin/vkcube", game);
    const { launch_option } = await this.call("state");
    const command = launch_option.replace(" -- %command%", ` ${flags} -- "$0" --width 64 --height 64`);
    const child = this.#spawn("sh", ["-c", `exec ${command}`, game]);
    await eventually(async () => assert.equal((await this.call("state")).game?.name, name));
    return child;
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
