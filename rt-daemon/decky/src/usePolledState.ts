import { useEffect, useRef, useState } from "react";
import { type State, getState, reason } from "./backend";

const POLL_MS = 1000;

export interface Polled {
  state?: State;
  /** Why the last poll failed. */
  failure?: string;
  /** Shows `expected` at once, while `call` makes it so. */
  change: <T>(expected: Partial<State>, call: () => Promise<T>) => Promise<T>;
}

/** The back end's state. Decky unmounts the panel when the menu closes, which ends the polling. */
export function usePolledState(): Polled {
  const [polled, setPolled] = useState<Omit<Polled, "change">>({});
  const changes = useRef({ begun: 0, ended: 0 });

  useEffect(() => {
    let mounted = true;
    let timer: number | undefined;
    const poll = async () => {
      const endedBefore = changes.current.ended;
      const answer = await getState().then(
        (state) => ({ state }),
        (failure: unknown) => ({ failure: reason(failure) }),
      );
      if (!mounted) return;
      // An answer that overlapped a change may be from before it, and would pull the slider back.
      if (changes.current.begun === endedBefore) setPolled(answer);
      timer = window.setTimeout(() => void poll(), POLL_MS);
    };
    void poll();
    return () => {
      mounted = false;
      window.clearTimeout(timer);
    };
  }, []);

  const change: Polled["change"] = (expected, call) => {
    changes.current.begun += 1;
    setPolled(({ state }) => ({ state: state && { ...state, ...expected } }));
    return call().finally(() => (changes.current.ended += 1));
  };
  return { ...polled, change };
}
