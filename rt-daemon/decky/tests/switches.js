/* global client */

import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Deck, eventually } from "./deck.js";
import { Menu, SHORTCUT, TOOL } from "./menu.js";

const BEFORE = ["", " ", "A=1 ", `A="x y" B='$z "' `, "nice -n 1 ", "A=$(echo 'a b') ", "true; ", "true &&\t", `sh -c 'exec "$@"' -- `, "A=é\\ ü "];
const AFTER = ["", " ", " -a", ` -b "c d" 'e'`, " $HOME", "; true", " 2>&1", " # note", " 100%", " $& $1", "\t+ü  "];
const LEFT_ALONE = [
  "%command% ; %command%",
  `sh -c "%command% -a"`,
  `eval $(echo "%command%" | sed s/a/a/)`,
  "eval %command%",
  "true # %command%",
  "A=%command% true",
  "%COMMAND%",
  "~/bin/vpace run --cap 30 -- %command%",
];

/** Seeded, and with arguments alone in every fourth. */
function oddOptions(count) {
  let seed = 7;
  const any = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  const one = (_, at) => (at % 4 ? `${any(BEFORE)}%command%${any(AFTER)}` : any(AFTER).slice(at % 8 ? 0 : 1));
  return ["", "%command%", ...Array.from({ length: count }, one)];
}

test("the switch for all games keeps odd options working, with vpace and after it, and puts them back", async (t) => {
  const deck = await Deck.start(t);
  const menu = await Menu.start(t, deck);
  const odd = oddOptions(40);
  for (const [id, options] of [...odd, ...LEFT_ALONE].entries()) {
    await menu.install(id, `Game ${id}`, options, id % 3 ? {} : { app_type: SHORTCUT, installed: false });
  }
  await menu.install(900, "Proton", "", { app_type: TOOL });
  await menu.install(901, "Not installed", "", { installed: false });
  await menu.setSteam({ running: 1 });
  const before = await menu.options();
  await menu.open();

  await menu.flip("For this game");
  const once = (await menu.options())[1];
  await menu.flip("For all games");
  const on = await menu.options();
  assert.equal(on[1], once);
  assert.deepEqual(Object.keys(on).filter((id) => on[id] !== before[id]).map(Number), [...odd.keys()]);
  await menu.shows(new RegExp(`(Game \\d+ is left alone: [^\\n]*\\n?){${LEFT_ALONE.length}}`));
  await menu.screenshot("left-alone");

  const alone = odd.map((options) => deck.startPrinter(options));
  for (const id of odd.keys()) {
    assert.match(alone[id], /^VPACE= .*\[the game's own\]/);
    assert.equal(deck.startPrinter(on[id]), alone[id].replace("VPACE=", "VPACE=run"), on[id]);
  }
  fs.renameSync(`${deck.plugin}/bin`, `${deck.plugin}/gone`);
  for (const id of odd.keys()) assert.equal(deck.startPrinter(on[id]), alone[id], on[id]);
  fs.renameSync(`${deck.plugin}/gone`, `${deck.plugin}/bin`);

  await menu.flip("For this game");
  await menu.close();
  await menu.install(902, "New", "-new");
  await eventually(async () => assert.match((await menu.options())[902], /#vpace.* %command% -new$/));
  assert.equal((await menu.options())[1], before[1], "a game that was switched off came back on");
  await menu.open();
  await menu.flip("For all games");
  assert.deepEqual(await menu.options(), { ...before, 902: "-new" });
  assert.equal(await menu.page.evaluate(() => client.listeners), 0);
});

test("a call to Steam that fails or never answers changes nothing, and the panel says so", async (t) => {
  const deck = await Deck.start(t);
  const menu = await Menu.start(t, deck);
  for (const id of [1, 2, 3]) await menu.install(id, `Game ${id}`, `-${id}`);
  const before = await menu.options();
  await menu.open();
  for (const [fault, said] of [
    ["silent", /Steam does not answer, so nothing was changed/],
    ["ignores", /Steam does not take .* nothing was changed/],
    ["throws", /Unknown method, so nothing was changed/],
    ["slow", /Steam does not take .* nothing was changed/],
  ]) {
    await menu.setSteam({ faults: { 2: fault } });
    await menu.flip("For all games");
    await menu.shows(said);
    await sleep(fault === "slow" ? 5000 : 100);
    assert.deepEqual(await menu.options(), before, fault);
    assert.deepEqual([await menu.isOn("For all games"), (await deck.call("switches")).all], [false, false]);
  }
});
