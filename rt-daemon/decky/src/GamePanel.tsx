import { PanelSection } from "@decky/ui";
import { useState } from "react";
import { type Game, type Prefer, type State, forget, keep, setCap, setPrefer, startTrial, stopTrial } from "./backend";
import { USUAL_CAPS, capLabel, capStops } from "./caps";
import { ButtonRow, type Outcome, OutcomeRow, StopsRow, TextRow, failed } from "./rows";
import type { Polled } from "./usePolledState";

const PREFERENCES: Prefer[] = ["latency", "balanced", "smooth"];
const PREFER_LABELS = { latency: "Latency", balanced: "Balanced", smooth: "Smooth" };
const OUTRANKED = {
  cap: "",
  background: " The cap for the background is lower, and holds for now.",
  battery: " The cap on battery is lower, and holds for now.",
};
const KEPT = "Kept for this game.";
const UNTIL_IT_ENDS = "Set until the game ends.";
const ORIGINS: Partial<Record<string, string>> = {
  key: UNTIL_IT_ENDS,
  command: UNTIL_IT_ENDS,
  saved: KEPT,
  game: KEPT,
  steam: KEPT,
  defaults: "From the default cap.",
};

function origin({ cap_origin }: Game): string {
  return cap_origin ? (ORIGINS[cap_origin] ?? "From its launch options.") : "Nothing sets a cap.";
}

export function GamePanel({ game, trial, change }: { game: Game; trial: State["trial"]; change: Polled["change"] }) {
  const [outcome, setOutcome] = useState<Outcome | null>(null);

  const act = (expected: Partial<Game>, call: () => Promise<Outcome | null>) => {
    void change({ game: { ...game, ...expected } }, call)
      .catch(failed)
      .then(setOutcome);
  };

  return (
    <PanelSection title={game.name}>
      {game.summary && <TextRow>{game.summary}</TextRow>}
      {game.advice && <TextRow label="This cap is not smooth">{game.advice}</TextRow>}
      <StopsRow
        label="Cap"
        description={origin(game) + OUTRANKED[game.cap_from]}
        {...capStops(game.cap, game.even_caps.length > 0 ? game.even_caps : USUAL_CAPS, ["auto", "off"])}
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
      <ButtonRow
        onClick={() => {
          act({}, async () => ({ label: `Kept for ${game.name}`, text: await keep(game.session) }));
        }}
      >
        Keep for this game
      </ButtonRow>
      <ButtonRow
        onClick={() => {
          act({}, () => forget(game.session).then(() => ({ text: "What was kept is forgotten." })));
        }}
      >
        Forget what is kept
      </ButtonRow>
      <OutcomeRow outcome={outcome} />
      <ButtonRow
        onClick={() => {
          act({}, () => (trial?.is_running ? stopTrial() : startTrial(game.session)));
        }}
      >
        {trial?.is_running ? "Stop the trial" : "Does vpace help?"}
      </ButtonRow>
      {trial && <TextRow label={trial.is_running ? "A trial is running" : "The last trial"}>{trial.text}</TextRow>}
    </PanelSection>
  );
}
