// Keys for working through a queue. Each only presses or focuses what the page has, so it works without them too.

const rows = [...document.querySelectorAll("tr[data-row]")].filter((row) => row instanceof HTMLElement);

/**
 * The row that the keys act on: the one that has the focus.
 * @returns {HTMLElement | undefined}
 */
function currentRow() {
  return rows.find((row) => row.contains(document.activeElement));
}

/**
 * Moves the focus by one row, or to the next page from the last.
 * @param {number} step
 * @returns {void}
 */
function move(step) {
  const current = currentRow();
  const row = rows[current ? rows.indexOf(current) + step : 0];
  const next = document.querySelector("a[rel=next]");
  if (row) {
    row.focus();
  } else if (step > 0 && next instanceof HTMLElement) {
    next.click();
  }
}

/**
 * Finds the control that has a key. In a list it is never one of another row.
 * @param {string} key
 * @returns {Element | undefined}
 */
function controlOf(key) {
  return [...document.querySelectorAll(`[data-key="${key}"]`)].find((control) => (control.closest("tr[data-row]") ?? currentRow()) === currentRow());
}

/**
 * Acts on a key, unless the reader is typing. A field only gets the focus, so closing an issue also takes Enter.
 * @param {KeyboardEvent} event
 * @returns {void}
 */
function onKey(event) {
  const field = event.target instanceof Element && event.target.closest("input, select, textarea");
  if (field instanceof HTMLElement && event.key === "Escape" && field.dataset.key) {
    const row = currentRow();
    field.blur();
    row?.focus();
  }
  if (field || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey || !/^[a-z]$/.test(event.key)) {
    return;
  }
  if (event.key === "j" || event.key === "k") {
    move(event.key === "j" ? 1 : -1);
    return;
  }
  // A key that is held down must not work through the queue.
  const control = event.repeat ? undefined : controlOf(event.key);
  if (control instanceof HTMLInputElement) {
    event.preventDefault();
    control.closest("details")?.setAttribute("open", "");
    control.focus();
    control.select();
  } else if (control instanceof HTMLElement) {
    control.click();
  }
}

const legend = document.querySelector(".keys");
if (legend instanceof HTMLElement) {
  for (const hint of legend.querySelectorAll("span")) {
    hint.hidden = hint.dataset.for !== undefined && !document.querySelector(`[data-key="${hint.dataset.for}"]`);
  }
  legend.hidden = !legend.querySelector("span:not([hidden])");
  document.addEventListener("keydown", onKey);
  rows.find((row) => `#${row.id}` === location.hash)?.focus();
}
