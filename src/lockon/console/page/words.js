// Text on either page. Everything from the server is set as text, never as markup.

const NOTICE_MS = 5000;
let noticeTimer;

export const element = (id) => document.getElementById(id);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const downloadLink = (textContent, name) =>
  make("a", { textContent, href: `recordings/${encodeURIComponent(name)}`, download: name });

// Untouched when unchanged, so that a screen reader does not repeat it.
export function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

function showMessage(id, text) {
  write(id, text);
  element(id).hidden = !text;
}

export function showNotice(text) {
  showMessage("notice", text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(showMessage, NOTICE_MS, "notice", "");
}

export function showFaults(faults) {
  showMessage("faults", faults.filter(Boolean).join("\n"));
}

export function showTracker({ tracker, trackers }, previous) {
  if (!previous) element("tracker").replaceChildren(...trackers.map((one) => new Option(one)));
  if (tracker !== previous?.tracker) element("tracker").value = tracker;
}

export const isTyping = ({ target }) => target.matches("input:not([type=checkbox]), select, textarea");

// A control that was used with a pointer gives the keys back to the picture. One reached by keyboard keeps them.
export function watchControl(control, onChange) {
  control.onpointerdown = () => (control.dataset.pointed = "yes");
  control.onblur = () => delete control.dataset.pointed;
  control.onchange = () => (onChange(control.value), control.dataset.pointed && control.blur());
}

// A button that keeps the focus after a click would be pressed again by Space.
addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
