// The methods of main.py's Plugin.

import { callable } from "@decky/api";

export type Cap = number | "auto" | "off";
export type Prefer = "latency" | "balanced" | "smooth";

export interface Game {
  session: string;
  name: string;
  cap: Cap;
  cap_from: "cap" | "background" | "battery";
  even_caps: number[];
  prefer: Prefer;
  summary: string | null;
  config_error: string | null;
}

export interface State {
  launch_option: string;
  game: Game | null;
}

export const getState = callable<[], State>("state");
export const setCap = callable<[session: string, cap: Cap], null>("set_cap");
export const setPrefer = callable<[session: string, prefer: Prefer], null>("set_prefer");
export const keep = callable<[session: string], string>("keep");

export function reason(failure: unknown): string {
  return failure instanceof Error ? failure.message : String(failure);
}
