// Wires the parts of the page together.

import { watchChoices } from "./choosing.js";
import { connect } from "./link.js";
import { element, showFaults, showNotice, showState, showStatus } from "./panel.js";
import { watchSteering } from "./steering.js";
import { View } from "./view.js";

const view = new View(element("picture"));
let status = null;
let scrubbing = false;
let resumeAfterDrag = false;

history.replaceState(null, "", location.pathname); // the token is in a cookie now

const send = connect({
  onStatus(latest) {
    showStatus(latest, status);
    status = latest;
    showState(view.shot, status.fault);
  },
  onShot(shot) {
    view.show(shot);
    showState(shot, !status || status.fault);
    if (!scrubbing) element("seek").value = shot.frame;
  },
  onNotice: showNotice,
  onDown() {
    status = null;
    showFaults(["The server is not answering. Trying again…"]);
    showState(view.shot, true);
  },
});

const play = (on) => send({ do: "play", on });
const togglePlay = () => status?.playback && play(!status.playback.playing);
const release = () => send({ do: "release" });

watchChoices(view, {
  send,
  onDragStart() {
    resumeAfterDrag = status?.playback?.playing;
    if (resumeAfterDrag) play(false);
  },
  onDragEnd: () => resumeAfterDrag && play(true),
});
watchSteering(
  { stick: element("stick"), knob: element("knob"), zoomIn: element("zoom-in"), zoomOut: element("zoom-out") },
  send,
  () => status?.camera,
);

element("release").onclick = release;
element("play").onclick = togglePlay;
element("record").onclick = () => send({ do: "record", on: !status?.recording });
element("tracker").onchange = ({ target }) => {
  send({ do: "tracker", name: target.value });
  target.blur(); // gives the arrow keys back to the camera
};
element("heat").onchange = ({ target }) => {
  view.showHeat = target.checked;
  view.draw();
};
element("seek").oninput = () => (scrubbing = true);
element("seek").onblur = () => (scrubbing = false);
element("seek").onchange = ({ target }) => {
  scrubbing = false;
  send({ do: "seek", frame: target.valueAsNumber });
};
addEventListener("keydown", (event) => {
  if (event.key === "Escape") release();
  if (event.key === " " && !event.target.matches("button, select, [type=checkbox]")) {
    event.preventDefault();
    togglePlay();
  }
});
