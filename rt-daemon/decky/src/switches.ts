// The two switches. Each change is made whole or not at all, and one at a time.

import { type Stored, getProgram, getSwitches, reason, storeSwitches } from "./backend";
import { isOn, withVpace, without } from "./launchOptions";
import { type App, games, isInstalled, readOptions, sendOptions, thisGame, writeOptions } from "./steam";

const NEW_GAMES_EVERY_MS = 5000;

export interface Positions {
  all: boolean;
  game?: { app: App; isOn: boolean };
}

let queue: Promise<unknown> = Promise.resolve();

function inTurn<T>(job: () => Promise<T>): Promise<T> {
  const done = queue.then(job);
  queue = done.catch(() => undefined);
  return done;
}

/** Gives a line for each game that it left alone. */
async function change(apps: App[], on: boolean, stored: Stored): Promise<string[]> {
  const program = await getProgram();
  const [before, leftAlone] = [new Map<App, string>(), [] as string[]];
  try {
    for (const app of apps) {
      const options = await readOptions(app);
      let wanted = options;
      try {
        wanted = on ? withVpace(options, program) : without(options);
      } catch (why) {
        leftAlone.push(`${app.display_name} is left alone: ${reason(why)}.`);
      }
      if (wanted === options) continue;
      before.set(app, options);
      await writeOptions(app, wanted);
    }
    await storeSwitches(stored);
  } catch (failure) {
    // Also the one that failed, as its call may yet arrive.
    await Promise.allSettled([...before].map(([app, options]) => Promise.resolve().then(sendOptions.bind(null, app, options))));
    throw new Error(`${reason(failure)}, so nothing was changed.`);
  }
  return leftAlone;
}

const ids = (apps: App[]) => apps.map((app) => app.appid);

export function positions(): Promise<Positions> {
  return inTurn(async () => {
    const app = thisGame();
    return { all: (await getSwitches()).all, game: app && { app, isOn: isOn(await readOptions(app)) } };
  });
}

export function switchGame(app: App, on: boolean): Promise<string[]> {
  return inTurn(async () => {
    const { all, handled } = await getSwitches();
    return change([app], on, { all, handled: [...new Set([...handled, app.appid])] });
  });
}

export function switchAll(on: boolean): Promise<string[]> {
  return inTurn(async () => {
    const { handled } = await getSwitches();
    // Steam keeps the options of a game that is no longer installed.
    const apps = games().filter((app) => isInstalled(app) || handled.includes(app.appid));
    return change(apps, on, { all: on, handled: on ? ids(apps) : [] });
  });
}

/** Switches on the games that are installed later, until the function that it gives is called. */
export function watchForNewGames(): () => void {
  let [lookedAt, isLooking] = ["", false];
  const look = async () => {
    const installed = games().filter(isInstalled);
    if (ids(installed).join() === lookedAt) return;
    const { all, handled } = await getSwitches();
    const fresh = installed.filter((app) => !handled.includes(app.appid));
    if (all && fresh.length > 0) await change(fresh, true, { all, handled: [...handled, ...ids(fresh)] });
    lookedAt = ids(installed).join();
  };
  const timer = window.setInterval(() => {
    if (isLooking) return;
    isLooking = true;
    // A failure changes nothing, so the next look tries again.
    void Promise.allSettled([inTurn(look)]).then(() => (isLooking = false));
  }, NEW_GAMES_EVERY_MS);
  return () => {
    window.clearInterval(timer);
  };
}
