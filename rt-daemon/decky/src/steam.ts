// All that the plug-in asks of Steam's client.

import { Router } from "@decky/ui";
import type { AppDetails, SteamAppOverview } from "@decky/ui/dist/globals/steam-client/App";

export type App = Pick<SteamAppOverview, "appid" | "display_name" | "app_type" | "rt_last_time_played"> & {
  local_per_client_data?: Pick<SteamAppOverview["local_per_client_data"], "installed">;
};

const PATIENCE_MS = 3000;
const REREAD_MS = 50;
/** Of `EAppType`, which has no values at run time. */
const SHORTCUT = 1 << 30;
const GAME_OR_DEMO = 1 | 8;

const isShortcut = (app: App) => (app.app_type & SHORTCUT) !== 0;

/** Games and shortcuts, installed or not. */
export function games(): App[] {
  // Steam's store has this list, though `@decky/ui` does not declare it.
  const { allApps } = window.appStore as unknown as { allApps: App[] };
  return allApps.filter((app) => app.app_type & (SHORTCUT | GAME_OR_DEMO));
}

export function isInstalled(app: App): boolean {
  return isShortcut(app) || app.local_per_client_data?.installed === true;
}

/** The one that runs, else the one that was played last. */
export function thisGame(): App | undefined {
  const installed = games().filter(isInstalled);
  const running = installed.find((app) => app.appid === Number(Router.MainRunningApp?.appid));
  return running ?? installed.sort((one, other) => other.rt_last_time_played - one.rt_last_time_played)[0];
}

export async function readOptions(app: App): Promise<string> {
  let timer: number | undefined;
  let stop: (() => void) | undefined;
  const details = await new Promise<AppDetails>((resolve, reject) => {
    timer = window.setTimeout(() => {
      reject(new Error("Steam does not answer"));
    }, PATIENCE_MS);
    const registration = SteamClient.Apps.RegisterForAppDetails(app.appid, resolve);
    stop = () => {
      registration.unregister();
    };
  }).finally(() => {
    window.clearTimeout(timer);
    stop?.();
  });
  const options: unknown = isShortcut(app) ? details.strShortcutLaunchOptions : details.strLaunchOptions;
  // To take a missing answer for none would write over the user's options.
  if (typeof options !== "string") throw new Error("Steam does not tell its launch options");
  return options;
}

export function sendOptions(app: App, options: string): void {
  if (isShortcut(app)) SteamClient.Apps.SetShortcutLaunchOptions(app.appid, options);
  else SteamClient.Apps.SetAppLaunchOptions(app.appid, options);
}

/** Steam's call gives no answer, so this reads the options back. */
export async function writeOptions(app: App, options: string): Promise<void> {
  sendOptions(app, options);
  const deadline = Date.now() + PATIENCE_MS;
  while ((await readOptions(app)) !== options) {
    if (Date.now() > deadline) throw new Error("Steam does not take its launch options");
    await new Promise((resolve) => window.setTimeout(resolve, REREAD_MS));
  }
}
