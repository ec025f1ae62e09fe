import { definePlugin } from "@decky/api";
import { PanelSection } from "@decky/ui";
import { GamePanel } from "./GamePanel";
import { TextRow } from "./rows";
import { usePolledState } from "./usePolledState";

function Panel() {
  const { state, failure, change } = usePolledState();
  if (state?.game) return <GamePanel key={state.game.session} game={state.game} change={change} />;
  return (
    <PanelSection>
      {failure && <TextRow label="That did not work">{failure}</TextRow>}
      {state && (
        <>
          <TextRow label="No game is running on vpace">
            Put this in a game's Properties, under Launch Options, and start it:
          </TextRow>
          <TextRow>
            <code>{state.launch_option}</code>
          </TextRow>
        </>
      )}
    </PanelSection>
  );
}

const evenBars = (
  <svg viewBox="0 0 16 16" width="1em" height="1em" fill="currentColor">
    <path d="M1 3h2v10H1zM5 3h2v10H5zM9 3h2v10H9zM13 3h2v10h-2z" />
  </svg>
);

export default definePlugin(() => ({ name: "vpace", content: <Panel />, icon: evenBars }));
