// The words and controls around the live picture.

import { placeOnStick } from "./steering.js";
import { downloadLink, element, make, percent, showFaults, showTracker, write } from "./words.js";

const STATES = {
  searching: ["Searching", "Click somebody, press their number, or follow them with the camera."],
  tracking: ["Tracking", "Locked on. Click somebody else, or drag a new box."],
  lost: ["Lost", "Looking for the target. Click or follow somebody to take them."],
  down: ["No picture", "Nothing is being tracked."],
};
let listed = false; // whether the first list of recordings has come

export function showState(shot, status) {
  const state = !shot || !status || status.fault ? "down" : shot.targets[0].state;
  const chances = state === "searching" ? shot.candidates.map((one) => one.probability) : [];
  const confidence = state === "down" ? 0 : Math.max(shot.targets[0].confidence, ...chances);
  document.body.dataset.state = state;
  write("state", STATES[state][0]);
  write("advice", STATES[state][1]);
  write("confidence", state === "down" ? "" : percent(confidence));
  element("meter").value = confidence;
  element("release").disabled = !shot || shot.targets[0].state === "searching";
  element("lesson").hidden = !(status?.demo && state === "searching");
  if (!shot) return;
  write("clock", `${shot.time.toFixed(1)} s · frame ${shot.frame}`);
  element("stage").style.setProperty("--aspect", shot.aspect);
}

export function showStatus(status, previous) {
  const { name, camera, recording } = status;
  write("source", name);
  showFaults([status.fault, camera?.fault, ...status.troubles]);
  showTracker(status, previous);
  write("record", recording ? "Stop recording" : "Record");
  element("record").classList.toggle("recording", recording);
  for (const part of document.querySelectorAll(".with-camera")) part.hidden = !camera;
  if (camera) {
    write("driver", camera.manual ? "You steer" : camera.going_home ? "Going home" : camera.applied.some(Boolean) ? "lockon steers" : "Still");
    element("follow").ariaPressed = camera.following;
    placeOnStick(element("applied"), camera.applied);
  }
}

export function showRecordings(recordings) {
  const grown = listed && recordings.length > element("recordings").children.length;
  element("recordings").replaceChildren(...recordings.map(recordingItem).reverse());
  element("downloads").hidden = !recordings.length;
  if (grown) element("recordings").firstChild.scrollIntoView({ block: "nearest" });
  listed = true;
}

function recordingItem({ began, files }) {
  const item = make("li");
  item.append(make("span", { textContent: began }), ...files.map((name) => downloadLink(name.endsWith(".csv") ? "Rows" : "Video", name)));
  return item;
}
