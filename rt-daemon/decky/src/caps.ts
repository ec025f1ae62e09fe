import type { Cap, Game } from "./backend";

/** Offered where vpace knows no refresh rate. */
const USUAL_CAPS = [30, 40, 60];
/** As near as vpace asks a cap to be to an even one. A fitted rate also wanders a little. */
const SAME_WITHIN = 0.01;

function isSame(one: Cap, other: Cap): boolean {
  return typeof one === "number" && typeof other === "number"
    ? Math.abs(one / other - 1) <= SAME_WITHIN
    : one === other;
}

/** The slider's stops, and the game's place among them. A cap that is not even gets a stop too. */
export function capStops({ cap, even_caps }: Game): { stops: Cap[]; index: number } {
  // To one decimal, so that what is kept reads 30 and not 29.98.
  const rates = (even_caps.length > 0 ? even_caps : USUAL_CAPS).map((rate) => Number(rate.toFixed(1)));
  if (typeof cap === "number" && !rates.some((rate) => isSame(rate, cap))) {
    rates.push(cap);
  }
  const stops: Cap[] = [...rates.sort((one, other) => one - other), "auto", "off"];
  return { stops, index: stops.findIndex((stop) => isSame(stop, cap)) };
}

export function capLabel(cap: Cap): string {
  return typeof cap === "number" ? String(Math.round(cap)) : { auto: "Auto", off: "Off" }[cap];
}
