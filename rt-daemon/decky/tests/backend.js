import assert from "node:assert/strict";
import * as fs from "node:fs";
import { test } from "node:test";
import { Deck, eventually } from "./deck.js";

test("the back end changes the game that it was asked to, in order, and refuses nonsense", async (t) => {
  const deck = await Deck.start(t);
  assert.equal((await deck.call("state")).game, null);
  const options = async (cap) => `${await deck.call("program")} run --cap ${cap} -- %command% --width 64 --height 64`;
  await deck.play("older", await options("refresh/2"));
  const { session } = await eventually(async () => {
    const { game } = await deck.call("state");
    assert.deepEqual([game.cap, game.cap_origin], ["refresh/2", "flag"]);
    return game;
  });
  assert.match(await deck.call("keep", session), /outrank a saved cap/);

  await deck.play("newer", await options(20));
  // The first of two calls is slow to start.
  const vpace = `${deck.plugin}/bin/vpace`;
  fs.renameSync(vpace, `${vpace}.real`);
  const slowFor50 = '#!/bin/sh\n[ "$4" != 50 ] || sleep 0.5\nexec "$0.real" "$@"\n';
  fs.writeFileSync(vpace, slowFor50, { mode: 0o755 });
  await Promise.all(["50", "24"].map((cap) => deck.call("set_cap", session, cap)));
  await assert.rejects(deck.call("set_cap", session, "--save"), /invalid value/);
  await assert.rejects(deck.call("set_prefer", session, "$(fast)"), /invalid value '\$\(fast\)'/);
  await assert.rejects(deck.call("set_cap", "gone", "30"), /session gone is not running/);
  assert.equal(deck.status("--session", session).cap, 24);
  assert.equal((await deck.call("state")).game.cap, "20");

  const broken = "# mine\ncap = fast\n";
  deck.writeConfig(broken);
  await assert.rejects(deck.call("keep", session), /nothing was changed.*line 2/);
  assert.equal(fs.readFileSync(deck.config, "utf8"), broken);
});
