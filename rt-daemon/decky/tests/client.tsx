// What Steam's client gives a plug-in's bundle: React, its widgets, its library and its calls.
// `@decky/ui` has no widgets of its own, and finds these in the running client.

import type * as Ui from "@decky/ui";
import type { AppDetails } from "@decky/ui/dist/globals/steam-client/App";
import React, { type ReactNode } from "react";
import { createRoot } from "react-dom/client";
import * as jsx from "react/jsx-runtime";
import type { App } from "../src/steam";

const SHORTCUT = 1 << 30;

const client = {
  apps: [] as App[],
  options: {} as Record<number, string>,
  running: undefined as number | undefined,
  /** How the calls for a game go wrong. */
  faults: {} as Partial<Record<number, "silent" | "throws" | "ignores" | "slow">>,
  listeners: 0,
  root: createRoot(document.body.appendChild(document.createElement("main"))),
};

const isShortcut = (id: number) => client.apps.some((app) => app.appid === id && app.app_type & SHORTCUT);

function setter(forShortcuts: boolean) {
  return (id: number, options: string) => {
    const fault = client.faults[id];
    if (fault === "throws") throw new Error("Unknown method");
    if (fault === "ignores" || isShortcut(id) !== forShortcuts) return;
    setTimeout(() => (client.options[id] = options), fault === "slow" ? 4000 : 5);
  };
}

const Apps: Pick<typeof SteamClient.Apps, "RegisterForAppDetails" | "SetAppLaunchOptions" | "SetShortcutLaunchOptions"> = {
  RegisterForAppDetails(id, callback) {
    const details: Partial<AppDetails> = { strLaunchOptions: "", strShortcutLaunchOptions: "" };
    details[isShortcut(id) ? "strShortcutLaunchOptions" : "strLaunchOptions"] = client.options[id];
    if (client.faults[id] !== "silent") setTimeout(callback, 1, details);
    client.listeners += 1;
    return { unregister: () => (client.listeners -= 1) };
  },
  SetAppLaunchOptions: setter(false),
  SetShortcutLaunchOptions: setter(true),
};

const Described = ({ label, description, children }: { label?: ReactNode; description?: ReactNode; children?: ReactNode }) => (
  <label>
    <b>{label}</b>
    {children}
    <small>{description}</small>
  </label>
);

const DFL: Partial<Omit<typeof Ui, "Router">> & { Router: Pick<Ui.Router, "MainRunningApp"> } = {
  Router: {
    get MainRunningApp() {
      return client.running === undefined ? undefined : ({ appid: String(client.running) } as Ui.AppOverview);
    },
  },
  PanelSection: ({ title, children }) => (
    <section>
      <h2>{title}</h2>
      {children}
    </section>
  ),
  PanelSectionRow: ({ children }) => <div>{children}</div>,
  Field: ({ label, description }) => <Described {...{ label, description }} />,
  ButtonItem: ({ onClick, disabled, children }) => (
    <button disabled={disabled} onClick={(event) => onClick?.(event.nativeEvent)}>
      {children}
    </button>
  ),
  ToggleField: ({ label, description, checked, disabled, onChange }) => (
    <Described {...{ label, description }}>
      <input type="checkbox" name={label as string} {...{ checked, disabled }} onChange={() => onChange?.(!checked)} />
    </Described>
  ),
  SliderField: ({ label, description, value, min, max, step, notchLabels, onChange }) => (
    <Described {...{ label, description }}>
      <input
        type="range"
        name={label as string}
        {...{ value, min, max, step }}
        onChange={(event) => onChange?.(Number(event.target.value))}
      />
      <nav>{notchLabels?.map((notch) => <i key={notch.notchIndex}>{notch.label}</i>)}</nav>
    </Described>
  ),
};

const appStore = {
  get allApps() {
    return client.apps;
  },
};
Object.assign(window, { client, appStore, DFL, SteamClient: { Apps }, SP_REACT: React, SP_JSX: jsx });
