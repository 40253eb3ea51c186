import { element } from "./dom.js";

const SHOWN_MS = 2000;

/** Give a `.snippet` a button that copies it. Where a page may not copy, it selects the text. */
export function addCopyButton(snippet) {
  const code = snippet.querySelector("code");
  const button = element("button", { type: "button", class: "small", "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), SHOWN_MS);
  });
  snippet.append(button);
  return snippet;
}
