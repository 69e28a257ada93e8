// The page has two homes: the book, and a frame in a notebook's output.

const root = document.documentElement;
const isInNotebook = location.protocol === "about:";

/** Take on the theme of the book or of JupyterLab, and make a notebook's frame as tall as the page. */
export function fitIn() {
  const frame = /** @type {HTMLElement | null} */ (window.frameElement);
  if (frame) {
    new ResizeObserver(() => (frame.style.height = `${root.offsetHeight}px`)).observe(root);
    const isLight = frame.ownerDocument.body.dataset.jpThemeLight;
    if (isLight) root.style.colorScheme = isLight === "true" ? "light" : "dark";
  } else if (!isInNotebook) {
    const chosenInTheBook = localStorage.getItem("theme") ?? "auto";
    if (chosenInTheBook !== "auto") root.style.colorScheme = chosenInTheBook;
  }
}

/** A notebook's frame has no address of its own. @param {string} fragment */
export function showInAddress(fragment) {
  if (!isInNotebook) history.replaceState(null, "", fragment);
}
