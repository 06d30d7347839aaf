// Conveniences only: every page works without this file.

import "./keys.js";

/**
 * Puts a button after a block that copies its text.
 * @param {HTMLElement} block
 * @returns {void}
 */
function offerCopy(block) {
  const button = document.createElement("button");
  button.type = "button";
  button.className = "copy";
  button.textContent = "Copy";
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(block.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      // A page that is not served over HTTPS or from this machine has no clipboard.
      getSelection()?.selectAllChildren(block);
      button.textContent = "Selected";
    }
  });
  block.after(button);
}

/**
 * Leads to the search box on "/", unless the reader is typing.
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function focusSearch(event) {
  const box = document.querySelector("[role=search] input");
  const typing = event.target instanceof Element && event.target.closest("input, select, textarea");
  if (event.key === "/" && !typing && !event.ctrlKey && !event.metaKey && box instanceof HTMLInputElement) {
    event.preventDefault();
    box.select();
  }
}

/**
 * Searches for a long paste at once. A one-line box would lose its line ends, and in some browsers its end.
 * @param {ClipboardEvent} event
 * @returns {void}
 */
function searchLongPaste(event) {
  const longestTyped = 2000;
  const text = event.clipboardData?.getData("text") ?? "";
  const form = event.target instanceof Element && event.target.closest("form[role=search]")?.cloneNode(true);
  const field = form instanceof HTMLFormElement && form.querySelector("input");
  if (text.length > longestTyped && form instanceof HTMLFormElement && field) {
    event.preventDefault();
    field.type = "hidden";
    field.value = text;
    form.hidden = true;
    document.body.append(form);
    form.submit();
  }
}

for (const block of document.querySelectorAll("[data-copy]")) {
  if (block instanceof HTMLElement) {
    offerCopy(block);
  }
}
document.addEventListener("keydown", focusSearch);
document.addEventListener("paste", searchLongPaste);
