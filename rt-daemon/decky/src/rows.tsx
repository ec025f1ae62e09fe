import { ButtonItem, Field, PanelSectionRow, SliderField } from "@decky/ui";
import type { ReactNode } from "react";
import { reason } from "./backend";

export function TextRow({ label, children }: { label?: string; children: ReactNode }) {
  const text = <span style={{ whiteSpace: "pre-line", overflowWrap: "anywhere" }}>{children}</span>;
  return (
    <PanelSectionRow>
      <Field focusable label={label} description={text} />
    </PanelSectionRow>
  );
}

/** What the last action came to. */
export interface Outcome {
  label?: string;
  text: string;
}

export function failed(failure: unknown): Outcome {
  return { label: "That did not work", text: reason(failure) };
}

export function OutcomeRow({ outcome }: { outcome: Outcome | null }) {
  return outcome && <TextRow label={outcome.label}>{outcome.text}</TextRow>;
}

export function ButtonRow(props: { onClick: () => void; children: string }) {
  return (
    <PanelSectionRow>
      <ButtonItem layout="below" {...props} />
    </PanelSectionRow>
  );
}

interface StopsProps<T> {
  label: string;
  description?: string;
  stops: T[];
  index: number;
  name: (stop: T) => string;
  onChange: (stop: T) => void;
}

/** A slider with one named notch for each stop. */
export function StopsRow<T>({ label, description, stops, index, name, onChange }: StopsProps<T>) {
  return (
    <PanelSectionRow>
      <SliderField
        label={label}
        description={description}
        value={index}
        min={0}
        max={stops.length - 1}
        step={1}
        notchCount={stops.length}
        notchLabels={stops.map((stop, notchIndex) => ({ notchIndex, label: name(stop) }))}
        notchTicksVisible
        onChange={(moved) => {
          const stop = stops[moved];
          if (stop !== undefined && moved !== index) onChange(stop);
        }}
      />
    </PanelSectionRow>
  );
}
