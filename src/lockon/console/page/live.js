// The page for a live source: watch, steer, choose a target and record.

import { watchChoices } from "./choosing.js";
import { connect } from "./link.js";
import { showRecordings, showState, showStatus } from "./panel.js";
import { showSettings, watchSettings } from "./settings.js";
import { watchSteering } from "./steering.js";
import { View } from "./view.js";
import { element, isTyping, showFaults, showNotice, watchControl } from "./words.js";

const DOUBLE_CLICK_MS = 300; // a click waits so long, and loses nothing by it, since it names its frame
const DIGITS = [..."123456789"];

const view = new View(element("picture"));
let status = null;
let digits = new Map(); // each candidate keeps its key while it is in view
let drawingZone = false;
let click;

const send = connect({
  onStatus(report) {
    if (report.recordings) return showRecordings(report.recordings);
    if (report.settings) {
      view.zones = report.settings.unattended.zones;
      view.draw();
      return showSettings(report);
    }
    showStatus(report, status);
    status = report;
    showState(view.shot, status);
  },
  onShot(shot) {
    giveDigits(shot.candidates);
    view.show(shot);
    showState(shot, status);
  },
  onNotice: showNotice,
  onDown(words) {
    status = null;
    showFaults([words]);
    showState(view.shot, status);
  },
});

function giveDigits(candidates) {
  const free = DIGITS.filter((digit) => !candidates.some(({ id }) => digits.get(id) === digit));
  for (const candidate of candidates) candidate.key = digits.get(candidate.id) ?? free.shift();
  digits = new Map(candidates.map(({ id, key }) => [id, key]));
}

// The smallest, so that one inside another can be chosen.
function candidateAt({ candidates }, [px, py]) {
  const area = ({ box }) => box[2] * box[3];
  return candidates
    .filter(({ box: [x, y, w, h] }) => px >= x && px <= x + w && py >= y && py <= y + h)
    .sort((a, b) => area(a) - area(b))[0];
}

const setZones = (zones) => send({ do: "configure", section: "unattended", values: { zones } });

function drawZone(on) {
  drawingZone = element("add-zone").ariaPressed = on;
  if (!on) return;
  if (status?.camera) send({ do: "home" });
  view.canvas.scrollIntoView({ block: "nearest" });
  showNotice("Drag a box over the place where the middle of a speaker may be.");
}

function addZone([x, y, w, h], { home: [left, top, width, height] }) {
  const share = (value) => Math.round(Math.max(0, Math.min(value, 1)) * 1000) / 1000;
  const corner = [share((x - left) / width), share((y - top) / height)];
  setZones([...view.zones, [...corner, share(share((x + w - left) / width) - corner[0]), share(share((y + h - top) / height) - corner[1])]]);
  drawZone(false);
}

watchChoices(view, {
  onPress: () => clearTimeout(click),
  onBox: (choice, shot) => (drawingZone ? addZone(choice, shot) : send({ do: "select", choice, frame: shot.frame })),
  onClick(point, shot) {
    const command = { do: "click", point, frame: shot.frame, otherwise: candidateAt(shot, point)?.box };
    if (!drawingZone) click = setTimeout(send, DOUBLE_CLICK_MS, command);
  },
});
view.canvas.ondblclick = (event) => {
  clearTimeout(click);
  if (view.shot) send({ do: "centre", point: view.locate(event) });
};
watchSteering(
  { stick: element("stick"), knob: element("knob"), zoomIn: element("zoom-in"), zoomOut: element("zoom-out") },
  send,
  () => status?.camera,
);
watchSettings(send);
watchControl(element("tracker"), (name) => send({ do: "tracker", name }));
watchControl(element("heat"), () => {
  view.showHeat = element("heat").checked;
  view.draw();
});

const actions = {
  release: () => (drawingZone ? drawZone(false) : send({ do: "release" })),
  another: () => send({ do: "another" }),
  "go-home": () => send({ do: "home" }),
  follow: () => send({ do: "follow", on: !status?.camera?.following }),
  record: () => send({ do: "record", on: !status?.recording }),
  "add-zone": () => drawZone(!drawingZone),
  "clear-zones": () => setZones([]),
};
for (const [id, action] of Object.entries(actions)) element(id).onclick = action;

const KEYS = { escape: actions.release, n: actions.another, h: actions["go-home"], f: actions.follow };
addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping(event)) return event.key === "Escape" && event.target.blur();
  const candidate = view.shot?.candidates.find(({ key }) => key === event.key);
  if (candidate) send({ do: "select", choice: candidate.id });
  else KEYS[event.key.toLowerCase()]?.();
});
