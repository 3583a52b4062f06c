// The page for a live source: watch, steer, choose a target and record.

import { watchChoices } from "./choosing.js";
import { connect } from "./link.js";
import { showState, showStatus } from "./panel.js";
import { watchSteering } from "./steering.js";
import { View } from "./view.js";
import { SERVER_DOWN, element, showFaults, showNotice } from "./words.js";

const view = new View(element("picture"));
let status = null;

const send = connect({
  onStatus(latest) {
    showStatus(latest, status);
    status = latest;
    showState(view.shot, status.fault);
  },
  onShot(shot) {
    view.show(shot);
    showState(shot, !status || status.fault);
  },
  onNotice: showNotice,
  onDown() {
    status = null;
    showFaults([SERVER_DOWN]);
    showState(view.shot, true);
  },
});

const release = () => send({ do: "release" });

// The smallest, so that one inside another can be chosen.
function candidateAt({ candidates }, [px, py]) {
  const area = ({ box }) => box[2] * box[3];
  return candidates
    .filter(({ box: [x, y, w, h] }) => px >= x && px <= x + w && py >= y && py <= y + h)
    .sort((a, b) => area(a) - area(b))[0];
}

watchChoices(view, {
  onBox: (choice) => send({ do: "select", choice }),
  onClick(point, shot) {
    const candidate = candidateAt(shot, point);
    if (candidate) send({ do: "select", choice: candidate.id });
  },
});
view.canvas.ondblclick = (event) => view.shot && send({ do: "centre", point: view.locate(event) });
watchSteering(
  { stick: element("stick"), knob: element("knob"), zoomIn: element("zoom-in"), zoomOut: element("zoom-out") },
  send,
  () => status?.camera,
);

element("release").onclick = release;
element("record").onclick = () => send({ do: "record", on: !status?.recording });
element("tracker").onchange = ({ target }) => {
  send({ do: "tracker", name: target.value });
  target.blur(); // gives the arrow keys back to the camera
};
element("heat").onchange = ({ target }) => {
  view.showHeat = target.checked;
  view.draw();
};
addEventListener("keydown", ({ key, repeat }) => key === "Escape" && !repeat && release());
