import { PanelSection, PanelSectionRow, ToggleField } from "@decky/ui";
import { useEffect, useState } from "react";
import { reason } from "./backend";
import { type Outcome, OutcomeRow, failed } from "./rows";
import { type Positions, positions, switchAll, switchGame } from "./switches";

export function SwitchPanel() {
  const [shown, setShown] = useState<Positions | null>(null);
  const [isBusy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<Outcome | null>(null);

  useEffect(() => {
    positions().then(setShown, (failure: unknown) => {
      setOutcome({ label: "The switches cannot be read", text: reason(failure) });
    });
  }, []);

  const flip = async (change: Promise<string[]>) => {
    setBusy(true);
    try {
      const leftAlone = await change;
      setOutcome({ text: leftAlone.join("\n") || "That counts from a game's next start." });
      setShown(await positions());
    } catch (failure) {
      setOutcome(failed(failure));
    }
    setBusy(false);
  };

  const game = shown?.game;
  return (
    <PanelSection title="Use vpace">
      {game && (
        <PanelSectionRow>
          <ToggleField
            label="For this game"
            description={game.app.display_name}
            checked={game.isOn}
            disabled={isBusy}
            onChange={(on) => void flip(switchGame(game.app, on))}
          />
        </PanelSectionRow>
      )}
      {shown && (
        <PanelSectionRow>
          <ToggleField
            label="For all games"
            description="Also for those that you install later"
            checked={shown.all}
            disabled={isBusy}
            onChange={(on) => void flip(switchAll(on))}
          />
        </PanelSectionRow>
      )}
      <OutcomeRow outcome={outcome} />
    </PanelSection>
  );
}
