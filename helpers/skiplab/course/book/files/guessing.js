// In the student's book, a guess opens the results that wait for it.

/** The numbers of the predictions that the reader has answered or skipped. @type {Set<string>} */
const guessed = new Set();

/** @param {Element} prediction @param {HTMLButtonElement} picked */
function takeGuess(prediction, picked) {
  const number = prediction.getAttribute("data-number") ?? "";
  if (guessed.has(number)) return;
  guessed.add(number);
  for (const button of prediction.querySelectorAll("button")) {
    button.ariaPressed = String(button === picked);
    button.ariaDisabled = "true"; // A button that is truly disabled would lose the keyboard.
  }
  const isSkipped = picked.value === "skip";
  const guess = isSkipped ? "You made no guess." : `Your guess is ${picked.value}.`;
  prediction.querySelector("[role=status]")?.append(`${guess} Read on, to see what happens.`);
  prediction.querySelector("a[hidden]")?.removeAttribute("hidden");

  const outcome = document.getElementById(`outcome-${number}`);
  const isRight = outcome?.dataset.letter === picked.value;
  const verdict = isRight ? "✔ You were right." : "✘ That was not right.";
  outcome?.querySelector(".verdict")?.append(isSkipped ? guess : `${guess} ${verdict}`);

  for (const fold of document.querySelectorAll("details[data-waits-for]")) {
    const waitsFor = fold.getAttribute("data-waits-for")?.split(" ") ?? [];
    if (waitsFor.includes(number) && waitsFor.every((each) => guessed.has(each))) {
      fold.setAttribute("open", "");
    }
  }
}

addEventListener("click", ({ target }) => {
  const picked = target instanceof Element ? target.closest("button") : null;
  const prediction = picked?.closest(".prediction");
  if (picked && prediction) takeGuess(prediction, picked);
});
