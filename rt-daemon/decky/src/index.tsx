import { definePlugin } from "@decky/api";
import { PanelSection } from "@decky/ui";
import { DefaultsPanel } from "./DefaultsPanel";
import { GamePanel } from "./GamePanel";
import { SwitchPanel } from "./SwitchPanel";
import { TextRow } from "./rows";
import { watchForNewGames } from "./switches";
import { usePolledState } from "./usePolledState";

function Panel() {
  const { state, failure, change } = usePolledState();
  return (
    <>
      <SwitchPanel />
      {state?.game ? (
        <GamePanel key={state.game.session} game={state.game} trial={state.trial} change={change} />
      ) : (
        <PanelSection>
          {failure && <TextRow label="That did not work">{failure}</TextRow>}
          {state && <TextRow>No game is running on vpace.</TextRow>}
        </PanelSection>
      )}
      {state && <DefaultsPanel state={state} change={change} />}
    </>
  );
}

const evenBars = (
  <svg viewBox="0 0 16 16" width="1em" height="1em" fill="currentColor">
    <path d="M1 3h2v10H1zM5 3h2v10H5zM9 3h2v10H9zM13 3h2v10h-2z" />
  </svg>
);

export default definePlugin(() => ({
  name: "vpace",
  content: <Panel />,
  icon: evenBars,
  onDismount: watchForNewGames(),
}));
