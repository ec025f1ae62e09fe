// The methods of main.py's Plugin.

import { callable } from "@decky/api";

/** A rate, "auto", "off" or such as "refresh/2". */
export type Cap = string;
export type DefaultKey = "cap" | "battery_cap";
export type Prefer = "latency" | "balanced" | "smooth";

export interface Game {
  session: string;
  name: string;
  cap: Cap;
  cap_origin: string | null;
  cap_from: "cap" | "background" | "battery";
  even_caps: number[];
  prefer: Prefer;
  summary: string | null;
  advice: string | null;
}

export interface State {
  game: Game | null;
  defaults: Partial<Record<DefaultKey, Cap>>;
  config_error: string | null;
  trial: { is_running: boolean; text: string } | null;
}

export interface Stored {
  all: boolean;
  handled: number[];
}

export const getProgram = callable<[], string>("program");
export const getSwitches = callable<[], Stored>("switches");
export const storeSwitches = callable<[stored: Stored], null>("store_switches");
export const getState = callable<[], State>("state");
export const setDefault = callable<[key: DefaultKey, cap: Cap], null>("set_default");
export const forget = callable<[session: string], null>("forget");
export const stopTrial = callable<[], null>("stop_trial");
export const startTrial = callable<[session: string], null>("start_trial");
export const setCap = callable<[session: string, cap: Cap], null>("set_cap");
export const setPrefer = callable<[session: string, prefer: Prefer], null>("set_prefer");
export const keep = callable<[session: string], string>("keep");

export function reason(failure: unknown): string {
  return failure instanceof Error ? failure.message : String(failure);
}
