import type { Cap } from "./backend";

/** Offered where vpace knows no refresh rate, and for every game. */
export const USUAL_CAPS = [30, 40, 45, 60];
/** As near as vpace asks a cap to be to an even one. A fitted rate also wanders a little. */
const SAME_WITHIN = 0.01;
const NAMES: Partial<Record<Cap, string>> = { auto: "Auto", off: "Off" };

function isSame(one: Cap, other: Cap): boolean {
  return one === other || Math.abs(Number(one) / Number(other) - 1) <= SAME_WITHIN;
}

/** A slider's stops, and the place of `cap` among them. It gets a stop of its own if it needs one. */
export function capStops(cap: Cap, rates: number[], words: Cap[]): { stops: Cap[]; index: number } {
  // To one decimal, so that what is kept reads 30 and not 29.98.
  const usual = rates.map((rate) => String(Number(rate.toFixed(1))));
  const own = [...usual, ...words].some((stop) => isSame(stop, cap)) ? [] : [cap];
  const stops = [...[...usual, ...own].sort((one, other) => Number(one) - Number(other) || 0), ...words];
  return { stops, index: stops.findIndex((stop) => isSame(stop, cap)) };
}

export function capLabel(cap: Cap): string {
  return NAMES[cap] ?? (Number(cap) ? String(Math.round(Number(cap))) : cap.replace("refresh", "Hz"));
}
