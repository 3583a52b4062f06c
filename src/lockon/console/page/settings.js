// The settings of the framing and of unattended running. The server checks and keeps them.

import { element, percent, watchControl, write } from "./words.js";

const fields = [...document.querySelectorAll("[data-section]")];

// A slider with words for `data-unset` takes its setting out at its far left.
const isUnset = (field) => field.dataset.unset && field.value === field.min;

function valueOf(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "text") return field.value.trim() || null;
  return isUnset(field) ? null : field.valueAsNumber;
}

function label(field, value) {
  const { unset, unit } = field.dataset;
  if (field.type === "range") write(`${field.id}-shown`, value === null ? unset : unit ? `${value} ${unit}` : percent(value));
}

export function watchSettings(send) {
  for (const field of fields) {
    field.oninput = () => label(field, valueOf(field));
    watchControl(field, () => send({ do: "configure", section: field.dataset.section, values: { [field.id]: valueOf(field) } }));
  }
}

export function showSettings({ settings, kept_in }) {
  for (const field of fields) {
    const value = settings[field.dataset.section][field.id];
    if (field.type === "checkbox") field.checked = value;
    else if (field !== document.activeElement) field.value = value ?? field.min;
    label(field, value);
  }
  element("clear-zones").disabled = !settings.unattended.zones.length;
  write("kept", kept_in ? `Changes are saved in ${kept_in}.` : "Changes last until lockon ends. Start it with --config to keep them.");
}
