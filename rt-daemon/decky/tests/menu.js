// The installed bundle in Chromium, in a page as wide as the Deck's menu.

/* global client, document, window */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import puppeteer from "puppeteer-core";
import { eventually } from "./deck.js";

const SCREENSHOTS = process.argv[4];
const WIDTH = 300;
const STYLE = `
  body { margin: 0 16px 16px; background: #0e141b; color: #dcdedf; font: 14px sans-serif }
  h2 { font-size: 13px; text-transform: uppercase; color: #8b929a; margin: 14px 0 0 }
  label, small, button, [type=range] { display: block; width: 100%; margin: 0 }
  label { padding: 6px 0 } small { color: #8b929a } button { margin: 6px 0; padding: 8px }
  [type=checkbox] { float: right } nav { display: flex; justify-content: space-between; font-size: 11px }`;

export const GAME = 1;
export const TOOL = 4;
export const SHORTCUT = 1 << 30;

export class Menu {
  static async start(test, deck) {
    const browser = await puppeteer.launch({
      executablePath: process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
      pipe: true,
      args: ["--disable-gpu", "--disable-component-update", ...(process.getuid() === 0 ? ["--no-sandbox"] : [])],
    });
    test.after(() => browser.close());
    const menu = Object.assign(new Menu(), { page: await browser.newPage() });
    const { page } = menu;
    page.on("pageerror", (error) => assert.ifError(error));
    await page.setViewport({ width: WIDTH, height: 800 });
    await page.addStyleTag({ content: STYLE });
    const entryPoints = [fileURLToPath(new URL("client.tsx", import.meta.url))];
    await page.addScriptTag({ content: buildSync({ entryPoints, bundle: true, write: false }).outputFiles[0].text });
    await page.exposeFunction("backend", (method, args) => deck.call(method, ...args));
    await page.evaluate(
      async (bundle) => {
        const callable = (method) => (...args) => window.backend(method, args);
        window.__DECKY_SECRET_INTERNALS_DO_NOT_USE_OR_YOU_WILL_BE_FIRED_deckyLoaderAPIInit = {
          connect: (_version) => ({ _version, callable }),
        };
        window.plugin = (await import(`data:text/javascript,${encodeURIComponent(bundle)}`)).default();
      },
      fs.readFileSync(`${deck.plugin}/dist/index.js`, "utf8"),
    );
    return menu;
  }

  /** Adds to Steam's library. A higher id was played later. */
  install(appid, display_name, options, { app_type = GAME, installed = true } = {}) {
    const app = { appid, display_name, app_type, rt_last_time_played: appid, local_per_client_data: { installed } };
    return this.page.evaluate((app, options) => client.apps.push(app) && (client.options[app.appid] = options), app, options);
  }

  options = () => this.page.evaluate(() => client.options);
  setSteam = (fields) => this.page.evaluate((fields) => void Object.assign(client, fields), fields);
  open = () => this.page.evaluate(() => client.root.render(window.plugin.content));
  close = () => this.page.evaluate(() => client.root.render(null));
  press = (label) => this.page.locator(`button::-p-text(${JSON.stringify(label)})`).click();
  isOn = (name) => this.page.$eval(`[name="${name}"]`, (input) => input.checked);

  shows(pattern, patienceMs) {
    return eventually(async () => assert.match(await this.page.$eval("main", (it) => it.textContent), pattern), patienceMs);
  }

  /** Waits until the switch can be used again. */
  async flip(name) {
    await this.page.locator(`[name="${name}"]:enabled`).click();
    await this.page.waitForSelector(`[name="${name}"]:enabled`);
  }

  slider(name) {
    return this.page.$eval(`[name="${name}"]`, (input) => {
      const notches = [...input.nextSibling.children].map((notch) => notch.textContent);
      return { notches, at: notches[input.value] };
    });
  }

  /** With the arrow keys, as the Deck's pad does. */
  async slide(name, to) {
    await this.page.locator(`[name="${name}"]`).wait();
    await this.page.focus(`[name="${name}"]`);
    await eventually(async () => {
      const { notches, at } = await this.slider(name);
      if (at !== to) await this.page.keyboard.press(notches.indexOf(at) < notches.indexOf(to) ? "ArrowRight" : "ArrowLeft");
      assert.equal(at, to);
    });
  }

  async screenshot(name) {
    assert.ok((await this.page.evaluate(() => document.documentElement.scrollWidth)) <= WIDTH, "it is wider than the menu");
    fs.mkdirSync(SCREENSHOTS, { recursive: true });
    await this.page.screenshot({ path: join(SCREENSHOTS, `deck-${name}.png`), fullPage: true });
  }
}
