// What Steam's client and Decky give a plug-in's bundle: a page, React, Steam's widgets and the calls.

import { JSDOM } from "jsdom";
import { pathToFileURL } from "node:url";

const { window } = new JSDOM();
Object.assign(globalThis, { window, document: window.document });
Object.defineProperty(globalThis, "navigator", { value: window.navigator });

// These look for a page as they load.
const { default: React } = await import("react");
const { cleanup, fireEvent, render, screen } = await import("@testing-library/react");
const h = React.createElement;

Object.assign(globalThis, {
  SP_REACT: React,
  SP_JSX: await import("react/jsx-runtime"),
  // @decky/ui has no widgets of its own: it finds these in the running client.
  DFL: {
    PanelSection: ({ title, children }) => h("section", null, h("h2", null, title), children),
    PanelSectionRow: ({ children }) => h("div", null, children),
    Field: ({ label, description }) => h("p", null, h("b", null, label), description),
    ButtonItem: ({ onClick, children }) => h("button", { onClick }, children),
    SliderField: ({ label, description, value, min, max, step, notchLabels, onChange }) =>
      h(
        "div",
        null,
        h("input", {
          type: "range",
          ...{ value, min, max, step },
          "aria-label": label,
          "data-notches": notchLabels.map((notch) => notch.label).join(" "),
          onChange: (event) => onChange(Number(event.target.value)),
        }),
        description,
      ),
  },
});

export { cleanup as closePanel, screen };

/** Loads the installed bundle, and opens its panel. */
export async function openPanel(test, deck) {
  window.__DECKY_SECRET_INTERNALS_DO_NOT_USE_OR_YOU_WILL_BE_FIRED_deckyLoaderAPIInit = {
    connect: (_version) => ({
      _version,
      callable: (method) => deck.call.bind(deck, method),
    }),
  };
  const bundle = await import(pathToFileURL(`${deck.plugin}/dist/index.js`));
  render(bundle.default().content);
  // The panel changes as the back end answers, whenever that is.
  globalThis.IS_REACT_ACT_ENVIRONMENT = false;
  test.after(cleanup);
}

export function slider(label) {
  const input = screen.getByLabelText(label);
  const notches = input.dataset.notches.split(" ");
  const moveTo = (notch) => fireEvent.change(input, { target: { value: notches.indexOf(notch) } });
  return { notches, at: notches[input.value], moveTo };
}

export function press(label) {
  fireEvent.click(screen.getByText(label));
}
