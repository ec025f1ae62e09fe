import { PanelSection } from "@decky/ui";
import { useState } from "react";
import { type Cap, type DefaultKey, type State, setDefault } from "./backend";
import { USUAL_CAPS, capLabel, capStops } from "./caps";
import { type Outcome, OutcomeRow, StopsRow, TextRow, failed } from "./rows";
import type { Polled } from "./usePolledState";

const SLIDERS: [DefaultKey, string, Cap[]][] = [
  ["cap", "Default cap", ["auto", "off"]],
  ["battery_cap", "Cap on battery", ["off"]],
];

export function DefaultsPanel({ state, change }: { state: State; change: Polled["change"] }) {
  const [outcome, setOutcome] = useState<Outcome | null>(null);
  return (
    <PanelSection title="Every game">
      {SLIDERS.map(([key, label, words]) => (
        <StopsRow
          key={key}
          label={label}
          {...capStops(state.defaults[key] ?? "off", USUAL_CAPS, words)}
          name={capLabel}
          onChange={(cap) => {
            const expected = { defaults: { ...state.defaults, [key]: cap } };
            void change(expected, () => setDefault(key, cap))
              .catch(failed)
              .then(setOutcome);
          }}
        />
      ))}
      <OutcomeRow outcome={outcome} />
      {state.config_error && <TextRow label="A mistake in the settings">{state.config_error}</TextRow>}
    </PanelSection>
  );
}
