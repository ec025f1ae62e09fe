import { ButtonItem, PanelSection, PanelSectionRow } from "@decky/ui";
import { useState } from "react";
import { type Game, type Prefer, keep, reason, setCap, setPrefer } from "./backend";
import { capLabel, capStops } from "./caps";
import { StopsRow, TextRow } from "./rows";
import type { Polled } from "./usePolledState";

const PREFERENCES: Prefer[] = ["latency", "balanced", "smooth"];
const PREFER_LABELS = { latency: "Latency", balanced: "Balanced", smooth: "Smooth" };
const OUTRANKED = {
  cap: undefined,
  background: "background_cap is lower, and holds for now.",
  battery: "battery_cap is lower, and holds for now.",
};

export function GamePanel({ game, change }: { game: Game; change: Polled["change"] }) {
  const [outcome, setOutcome] = useState<{ label: string; text: string } | null>(null);

  const act = (expected: Partial<Game>, call: () => Promise<typeof outcome>) => {
    change(expected, call).then(setOutcome, (failure: unknown) => {
      setOutcome({ label: "That did not work", text: reason(failure) });
    });
  };

  return (
    <PanelSection title={game.name}>
      {game.summary && <TextRow>{game.summary}</TextRow>}
      <StopsRow
        label="Cap"
        description={OUTRANKED[game.cap_from]}
        {...capStops(game)}
        name={capLabel}
        onChange={(cap) => {
          act({ cap }, () => setCap(game.session, cap));
        }}
      />
      <StopsRow
        label="Prefer"
        stops={PREFERENCES}
        index={PREFERENCES.indexOf(game.prefer)}
        name={(prefer) => PREFER_LABELS[prefer]}
        onChange={(prefer) => {
          act({ prefer }, () => setPrefer(game.session, prefer));
        }}
      />
      <PanelSectionRow>
        <ButtonItem
          layout="below"
          onClick={() => {
            act({}, async () => ({ label: `Kept for ${game.name}`, text: await keep(game.session) }));
          }}
        >
          Keep for this game
        </ButtonItem>
      </PanelSectionRow>
      {outcome && <TextRow label={outcome.label}>{outcome.text}</TextRow>}
      {game.config_error && <TextRow label="A mistake in the settings">{game.config_error}</TextRow>}
    </PanelSection>
  );
}
