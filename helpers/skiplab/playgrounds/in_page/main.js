// Joining the page's buttons and its address to the trainer.

import { showBlocks, showSettings, whenSettingChanges } from "controls";
import { showJourney, showMeasurements } from "display";
import { find, say } from "elements";
import { DEFAULTS, fragmentOf, settingsIn } from "settings";
import { fitIn, showInAddress } from "surroundings";
import { Trainer } from "trainer";

/** @import { Settings } from "settings" */

const JOURNEY_MILLISECONDS = 6000;

const place = find("#place", HTMLInputElement);
const presets = [...document.querySelectorAll("button")].filter((button) => button.value);
let trainer = new Trainer(DEFAULTS, show);
let journeyFrame = 0;

/** @param {Settings} settings */
function begin(settings, isTraining = true) {
  trainer.stop();
  cancelAnimationFrame(journeyFrame);
  trainer = new Trainer(settings, show);
  showSettings(settings);
  showBlocks(settings.depth, toggleBlock);
  markPreset(settings);
  say("#notice", "");
  place.max = String(settings.depth);
  place.value = place.max;
  showInAddress(fragmentOf(settings));
  proceed(isTraining);
}

function beginFromAddress() {
  const { settings, ignored } = settingsIn(location.hash);
  begin(settings);
  showStory();
  if (ignored.length) {
    const names = ignored.join(", ").slice(0, 80);
    say("#notice", `These parts of the address made no sense, so the defaults apply: ${names}`);
  }
}

/** @param {Settings} settings */
function markPreset(settings) {
  const address = fragmentOf({ ...settings, seed: DEFAULTS.seed });
  for (const button of presets) {
    button.ariaPressed = String(fragmentOf(settingsIn(button.value).settings) === address);
  }
}

/** Show the marked preset's story. It stays while the reader follows it and changes the settings. */
function showStory() {
  for (const button of presets) {
    find(`#${button.id}-story`, HTMLElement).hidden = button.ariaPressed !== "true";
  }
}

/** @param {boolean} isTraining */
function proceed(isTraining) {
  trainer.proceed(isTraining);
  say("#train", trainer.isTraining ? "Pause" : "Train");
}

/** Training stops, or it would repair the damage before the reader has seen it. @param {number} block */
function toggleBlock(block) {
  trainer.experiment.toggle(block);
  proceed(false);
  return trainer.experiment.deleted.has(block);
}

function show() {
  say("#train", trainer.isTraining ? "Pause" : "Train");
  showMeasurements(trainer.experiment, trainer.measured, trainer.lastStep);
  showPlace();
}

function showPlace(blocksPassed = place.valueAsNumber) {
  showJourney(trainer.experiment, trainer.measured, blocksPassed);
}

function playJourney() {
  const start = performance.now();
  const advance = () => {
    const share = Math.min((performance.now() - start) / JOURNEY_MILLISECONDS, 1);
    const blocksPassed = share * trainer.experiment.settings.depth;
    place.value = String(blocksPassed);
    showPlace(blocksPassed);
    if (share < 1) journeyFrame = requestAnimationFrame(advance);
  };
  cancelAnimationFrame(journeyFrame);
  advance();
}

/** @param {string} selector @param {() => void} action */
function whenClicked(selector, action) {
  find(selector, HTMLButtonElement).addEventListener("click", action);
}

whenClicked("#train", () => proceed(!trainer.isTraining));
whenClicked("#reset", () => begin(trainer.experiment.settings, false));
whenClicked("#reseed", () => {
  const { settings } = trainer.experiment;
  begin({ ...settings, seed: (settings.seed % 1_000_000) + 1 });
});
whenClicked("#play", playJourney);
for (const button of presets) {
  button.addEventListener("click", () => {
    begin(settingsIn(button.value).settings);
    showStory();
  });
}
whenSettingChanges((change) => begin({ ...trainer.experiment.settings, ...change }));
place.addEventListener("input", () => {
  cancelAnimationFrame(journeyFrame);
  showPlace();
});
addEventListener("hashchange", beginFromAddress);
addEventListener("resize", show);
beginFromAddress();
fitIn(); // Last, since a browser that forbids storage ends the script here.
