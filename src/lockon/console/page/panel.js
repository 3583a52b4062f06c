// The words and controls around the picture. Everything from the server is set as text, never as markup.

import { placeOnStick } from "./steering.js";

const NOTICE_MS = 5000;
const STATES = {
  searching: ["Searching", "Follow someone with the camera, click a candidate or drag a box."],
  tracking: ["Tracking", "Locked on. Drag a new box to correct it."],
  lost: ["Lost", "Looking for the target. Drag a box to point it out."],
  down: ["No picture", "Nothing is being tracked."],
};
let noticeTimer;

export const element = (id) => document.getElementById(id);

// Untouched when unchanged, so that a screen reader does not repeat it.
function write(id, text) {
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

export function showState(shot, down) {
  const state = down || !shot ? "down" : shot.state;
  const confidence = state === "down" ? 0 : Math.max(shot.confidence, ...shot.candidates.map((one) => one.probability));
  document.body.dataset.state = state;
  write("state", STATES[state][0]);
  write("advice", STATES[state][1]);
  write("confidence", state === "down" ? "" : `${Math.round(confidence * 100)}%`);
  element("meter").value = confidence;
  element("release").disabled = !shot || shot.state === "searching";
  if (!shot) return;
  write("clock", `${shot.time.toFixed(1)} s · frame ${shot.frame}`);
  element("stage").style.setProperty("--aspect", shot.aspect);
}

export function showFaults(faults) {
  showMessage("faults", faults.filter(Boolean).join("\n"));
}

export function showStatus(status, previous) {
  const { name, camera, playback, tracker, trackers, recording, recordings } = status;
  write("source", name);
  showFaults([status.fault, camera?.fault]);
  if (!previous) element("tracker").replaceChildren(...trackers.map((one) => new Option(one)));
  if (tracker !== previous?.tracker) element("tracker").value = tracker;
  write("record", recording ? "Stop recording" : "Record");
  element("record").classList.toggle("recording", recording);
  if (recordings.length !== previous?.recordings.length) {
    element("recordings").replaceChildren(...recordings.map(recordingItem).reverse());
    element("downloads").hidden = !recordings.length;
    if (previous) element("downloads").scrollIntoView({ block: "nearest" });
  }
  element("camera").hidden = !camera;
  if (camera) {
    write("driver", camera.manual ? "You steer" : camera.applied.some(Boolean) ? "lockon steers" : "Still");
    placeOnStick(element("applied"), camera.applied);
  }
  element("transport").hidden = !playback;
  if (playback) {
    write("play", playback.playing ? "Pause" : playback.ended ? "Replay" : "Play");
    element("seek").max = playback.frames - 1;
  }
}

function recordingItem({ video, rows, seconds }, index) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const link = (textContent, name) => make("a", { textContent, href: `recordings/${name}`, download: name });
  const item = make("li");
  item.append(make("span", { textContent: `#${index + 1} · ${seconds.toFixed(1)} s` }), link("Video", video), link("Rows", rows));
  return item;
}
