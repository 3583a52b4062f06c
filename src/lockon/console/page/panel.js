// The words and controls around the live picture.

import { placeOnStick } from "./steering.js";
import { downloadLink, element, make, percent, showFaults, showTracker, write } from "./words.js";

const STATES = {
  searching: ["Searching", "Follow someone with the camera, click a candidate or drag a box."],
  tracking: ["Tracking", "Locked on. Drag a new box to correct it."],
  lost: ["Lost", "Looking for the target. Drag a box to point it out."],
  down: ["No picture", "Nothing is being tracked."],
};

export function showState(shot, down) {
  const state = down || !shot ? "down" : shot.targets[0].state;
  const confidence = state === "down" ? 0 : Math.max(shot.targets[0].confidence, ...shot.candidates.map((one) => one.probability));
  document.body.dataset.state = state;
  write("state", STATES[state][0]);
  write("advice", STATES[state][1]);
  write("confidence", state === "down" ? "" : percent(confidence));
  element("meter").value = confidence;
  element("release").disabled = !shot || shot.targets[0].state === "searching";
  if (!shot) return;
  write("clock", `${shot.time.toFixed(1)} s · frame ${shot.frame}`);
  element("stage").style.setProperty("--aspect", shot.aspect);
}

export function showStatus(status, previous) {
  const { name, camera, recording, recordings } = status;
  write("source", name);
  showFaults([status.fault, camera?.fault]);
  showTracker(status, previous);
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
}

function recordingItem({ video, rows, seconds }, index) {
  const item = make("li");
  item.append(make("span", { textContent: `#${index + 1} · ${seconds.toFixed(1)} s` }), downloadLink("Video", video), downloadLink("Rows", rows));
  return item;
}
