import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Deck, eventually } from "./deck.js";
import { Menu } from "./menu.js";

const NAME = `<i>A "b" $(c) é`;
const OPTIONS = `DXVK_HUD='fps, frametimes'  nice %command% --width 64 --height 64`;

test("a player switches vpace on, caps a game, runs a trial, and switches it off", async (t) => {
  const deck = await Deck.start(t);
  const menu = await Menu.start(t, deck);
  const runsAt = (fps) => eventually(() => assert.equal(deck.shownFps(), fps));
  const slidersAre = (...wanted) =>
    eventually(async () => assert.deepEqual([(await menu.slider("Cap")).at, (await menu.slider("Prefer")).at], wanted));
  deck.writeConfig("# mine\ncap = 45\n");
  await menu.install(620, "A game", OPTIONS);
  await menu.open();
  await menu.shows(/No game is running on vpace/);
  await menu.flip("For this game");
  await menu.shows(/next start/);
  await menu.screenshot("switched-on");

  const play = async () => deck.play(NAME, (await menu.options())[620], { SteamAppId: "620" });
  let game = await play();
  await menu.shows(/<i>A "b" \$\(c\) é.*From the default cap/);
  await eventually(async () => assert.deepEqual((await menu.slider("Cap")).notches, ["20", "30", "45", "60", "Auto", "Off"]));
  await slidersAre("45", "Balanced");
  await menu.shows(/This cap is not smooth.*nearest even caps are 30/);

  const deliverOldState = await deck.holdNextAnswer("state");
  await menu.slide("Cap", "Auto");
  await eventually(() => assert.equal(deck.status().auto_cap, true));
  deliverOldState();
  await sleep(100);
  assert.equal((await menu.slider("Cap")).at, "Auto");
  await menu.slide("Cap", "Off");
  await runsAt(60);
  await menu.press("Does vpace help?");
  await menu.shows(/The last trial.*it has no cap/);
  await menu.slide("Cap", "20");
  await menu.slide("Prefer", "Smooth");
  await runsAt(20);
  await menu.shows(/held there by vpace.*Set until the game ends/);

  await menu.press("Does vpace help?");
  await menu.press("Stop the trial");
  await menu.press("Does vpace help?");
  await menu.shows(/A trial is running/);
  await menu.close();
  await sleep(1200);
  const calls = deck.calls.state;
  await sleep(1200);
  assert.equal(deck.calls.state, calls, "a closed panel still polls");
  await menu.open();
  await menu.shows(/The last trial(Beside a plain limiter|This trial found)/, 120_000);

  await menu.press("Keep for this game");
  await menu.shows(/Kept for <i>/);
  await menu.screenshot("playing");
  assert.match(fs.readFileSync(deck.config, "utf8"), /^# mine\ncap = 45\n/);
  await deck.end(game);
  await menu.shows(/No game is running on vpace/);
  game = await play();
  await slidersAre("20", "Smooth");
  await menu.shows(/Kept for this game\..*Does vpace help\?Every game/);
  await menu.press("Forget what is kept");
  await slidersAre("45", "Balanced");

  await menu.slide("Default cap", "60");
  await runsAt(60);
  deck.unplug();
  await menu.slide("Cap on battery", "30");
  await runsAt(30);
  await menu.shows(/The cap on battery is lower/);

  await menu.flip("For this game");
  assert.equal((await menu.options())[620], OPTIONS);

  deck.writeConfig("cap = fast\n");
  await menu.shows(/A mistake in the settings/);
  await menu.press("Keep for this game");
  await menu.shows(/nothing was changed/);
  await menu.screenshot("mistake");
  await deck.end(game);
  fs.rmSync(`${deck.plugin}/bin/vpace`);
  await menu.shows(/cannot run .*No such file/);
});
