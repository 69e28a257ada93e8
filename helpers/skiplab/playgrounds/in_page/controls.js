// The form with the settings, and the row of blocks.

import { find, say } from "elements";

/** @import { Settings } from "settings" */

/** The rate's slider moves through these, though an address may give any rate between them. */
const RATES = [0.00001, 0.00003, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1];
const SLIDERS = /** @type {const} */ (["depth", "width", "shortcut", "scale"]);

const form = find("#settings", HTMLFormElement);
const blocks = find("#blocks", HTMLElement);

/** @param {Settings} settings */
export function showSettings(settings) {
  for (const name of SLIDERS) {
    find(`#${name}`, HTMLInputElement).value = String(settings[name]);
    showValue(name, settings[name]);
  }
  find("#rate", HTMLInputElement).value = String(RATES.findIndex((rate) => rate >= settings.rate));
  showValue("rate", settings.rate);
  find("#zero", HTMLInputElement).checked = settings.zero;
  find("#norm", HTMLSelectElement).value = settings.norm;
  find("#data", HTMLSelectElement).value = settings.data;
}

/** @param {string} name @param {unknown} value */
function showValue(name, value) {
  say(`#${name}-value`, String(value));
  find(`#${name}`, HTMLInputElement).ariaValueText = String(value);
}

/** @param {HTMLInputElement} control */
function valueOf(control) {
  if (control.id === "rate") return RATES[control.valueAsNumber];
  if (control.type === "checkbox") return control.checked;
  return control.type === "range" ? control.valueAsNumber : control.value;
}

/** @param {(change: Partial<Settings>) => void} listener */
export function whenSettingChanges(listener) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    const control = /** @type {HTMLInputElement} */ (event.target);
    if (control.type === "range") showValue(control.id, valueOf(control));
  });
  form.addEventListener("change", (event) => {
    const control = /** @type {HTMLInputElement} */ (event.target);
    listener({ [control.id]: valueOf(control) });
  });
}

/**
 * Make a button for each block. Together they are one stop for the Tab key, and the arrow keys move
 * between them. `toggle` returns whether the block is now deleted.
 * @param {number} depth @param {(block: number) => boolean} toggle
 */
export function showBlocks(depth, toggle) {
  const buttons = Array.from({ length: depth }, () => document.createElement("button"));
  buttons.forEach((button, block) => {
    button.textContent = String(block + 1);
    button.ariaLabel = `Delete block ${block + 1}`;
    button.ariaPressed = "false";
    button.tabIndex = block ? -1 : 0;
    button.addEventListener("click", () => (button.ariaPressed = String(toggle(block))));
    button.addEventListener("focus", () => {
      for (const other of buttons) other.tabIndex = other === button ? 0 : -1;
    });
    button.addEventListener("keydown", (event) => {
      const next = { ArrowLeft: block - 1, ArrowRight: block + 1, Home: 0, End: depth - 1 }[
        event.key
      ];
      if (next === undefined) return;
      event.preventDefault();
      buttons[next]?.focus();
    });
  });
  blocks.replaceChildren(...buttons);
}
