import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Deck, eventually } from "./deck.js";
import { closePanel, openPanel, press, screen, slider } from "./steam.js";

const NAME = `<i>A "b" $(c) é`;

const shows = (text) => eventually(() => screen.getByText(text));

test("a player caps a game from the panel, keeps the cap, and has it the next time", async (t) => {
  const deck = await Deck.start(t);
  deck.writeConfig("# mine\ncap = 45\n");
  await openPanel(t, deck);
  await shows(/plugins\/vpace\/bin\/vpace' run -- %command%$/);

  const game = await deck.play(NAME);
  assert.equal((await shows(NAME)).tagName, "H2");
  await eventually(() => assert.deepEqual(slider("Cap").notches, ["20", "30", "45", "60", "Auto", "Off"]));
  assert.equal(slider("Cap").at, "45");
  assert.equal(slider("Prefer").at, "Balanced");

  const deliverOldState = await deck.holdNextAnswer();
  slider("Cap").moveTo("Auto");
  await eventually(() => assert.equal(deck.status().auto_cap, true));
  deliverOldState();
  await sleep(100);
  assert.equal(slider("Cap").at, "Auto");
  slider("Cap").moveTo("Off");
  await eventually(() => assert.equal(deck.status().cap_setting, "off"));
  slider("Cap").moveTo("20");
  slider("Prefer").moveTo("Smooth");
  await shows(/ (19\.\d|20|20\.\d) fps.*vpace/);
  await eventually(() => assert.equal(Math.round(deck.status().clients[0].fps), 20));
  assert.equal(deck.status().prefer, "smooth");
  assert.equal(slider("Cap").at, "20");

  press("Keep for this game");
  await shows(`Kept for ${NAME}`);
  assert.match(fs.readFileSync(deck.config, "utf8"), /^# mine\ncap = 45\n/);
  game.kill();
  await shows("No game is running on vpace");
  await deck.play(NAME);
  await eventually(() => assert.deepEqual([slider("Cap").at, slider("Prefer").at], ["20", "Smooth"]));

  deck.unplug();
  deck.writeConfig("cap = 60\nbattery_cap = 30\n");
  await shows(/^battery_cap is lower/);
  assert.equal(slider("Cap").at, "60");

  deck.writeConfig("cap = fast\n");
  await shows("A mistake in the settings");
  press("Keep for this game");
  await shows(/^nothing was changed/);

  fs.rmSync(`${deck.plugin}/bin/vpace`);
  await shows(/^cannot run .*No such file/);

  closePanel();
  const calls = deck.calls;
  await sleep(1200);
  assert.equal(deck.calls, calls, "a closed panel still polls");
});
