// The page for a file: look through it, mark and correct the targets, and download the results.

import { watchChoices } from "./choosing.js";
import { showJobs } from "./jobs.js";
import { connect } from "./link.js";
import { Timeline } from "./timeline.js";
import { View } from "./view.js";
import { element, isTyping, percent, showFaults, showNotice, showTracker, watchControl, write } from "./words.js";

const view = new View(element("picture"));
const timeline = new Timeline(element("timeline"), { onSeek: seek, onChoose: choose });
const awaited = []; // the titles of downloads that this page asked for
let status = null;
let chosen = 1;
let sought = null; // the frame that was asked for, until it comes

const send = connect({
  onStatus(report) {
    if (report.lanes) {
      if (!timeline.lanes.length && report.lanes.length) chosen = report.lanes[0].id;
      timeline.lanes = report.lanes;
    } else showStatus(report);
    refresh();
  },
  onShot(shot) {
    if (shot.frame === sought || status?.playing) sought = null;
    view.show(shot);
    refresh();
  },
  onNotice: showNotice,
  onDown(words) {
    status = sought = null;
    showFaults([words]);
    refresh();
  },
});

const lane = () => timeline.lanes.find(({ id }) => id === chosen) ?? { marks: [], doubts: [] };
const here = () => sought ?? view.shot?.frame ?? 0;
const edit = (action, details) => view.shot && send({ do: action, frame: here(), id: chosen, ...details });

function seek(frame) {
  if (!status || Number.isNaN(frame)) return;
  frame = Math.max(0, Math.min(Math.round(frame), status.frames - 1));
  sought = frame === view.shot?.frame ? null : frame;
  send({ do: "play", on: false });
  send({ do: "seek", frame });
  refresh();
}

function jump(frames, direction, what) {
  const frame = direction > 0 ? frames.find((one) => one > here()) : frames.findLast((one) => one < here());
  if (frame === undefined) showNotice(`There is no ${direction > 0 ? "later" : "earlier"} ${what}.`);
  else seek(frame);
}

function choose(id) {
  chosen = id;
  refresh();
}

function showStatus(latest) {
  write("source", latest.name);
  showFaults(latest.faults);
  showTracker(latest, status);
  if (!element("kind").length) element("kind").append(...Object.entries(latest.kinds).map(([kind, title]) => new Option(title, kind)));
  write("play", latest.playing ? "Pause" : "Play");
  write("last", `of ${latest.frames - 1}`);
  element("frame").max = latest.frames - 1;
  element("command").value = latest.command;
  element("undo").disabled = !latest.undo;
  element("finish").disabled = latest.asked === latest.untracked;
  showJobs(latest.jobs, {
    onCancel: (job) => send({ do: "cancel", job }),
    onDone: ({ title }, link) => awaited.includes(title) && awaited.splice(awaited.indexOf(title), 1) && link.click(),
  });
  timeline.frames = latest.frames;
  status = latest;
}

function describe(target, { marks }, frame) {
  if (!status) return ["down", "No picture", ""];
  if (!marks.length) return ["new", "Not marked", "Click the target, or drag a box around it."];
  if (marks.findLast(([marked]) => marked <= frame)?.[1] === false) return ["absent", "Absent", "Until its next mark."];
  if (!target) return ["new", "Not tracked yet", "Tracking is on its way here."];
  if (!target.box) return ["lost", "Lost", "Click the target or drag a box, or say that it is absent."];
  if (marks.some(([marked]) => marked === frame)) return ["tracking", "Marked", "Tracking goes both ways from here."];
  return ["tracking", "Tracking", "If the box is wrong, click the target or drag a new box."];
}

function refresh() {
  const { shot } = view;
  const ids = [...new Set([...timeline.lanes.map(({ id }) => id), chosen])].sort((a, b) => a - b);
  if (ids.join() !== [...element("targets").options].map(({ value }) => value).join()) {
    element("targets").replaceChildren(...ids.map((id) => new Option(`#${id}`, id)));
  }
  element("targets").value = view.chosen = timeline.chosen = chosen;
  timeline.frame = here();
  timeline.draw();
  view.draw();
  const target = shot?.targets.find(({ id }) => id === chosen);
  const [state, title, advice] = describe(target, lane(), shot?.frame);
  document.body.dataset.state = state;
  write("state", title);
  write("advice", advice);
  write("confidence", target?.box ? percent(target.confidence) : "");
  write("work", !status || !timeline.lanes.length ? "" : status.asked ? `Tracking: ${status.asked} frames to go` : status.untracked ? "" : "All tracked");
  element("unmark").disabled = !lane().marks.some(([frame]) => frame === shot?.frame);
  element("remove").hidden = !lane().marks.length;
  element("find").hidden = lane().marks.length > 0;
  element("copy").disabled = !target?.box;
  for (const [id, value] of [["frame", here()], ["box", target?.box?.map((one) => one.toFixed(1)).join(",") ?? ""]]) {
    if (!element(id).dataset.typing) element(id).value = value;
  }
  if (!shot) return;
  write("clock", `${Math.floor(shot.time / 60)}:${(shot.time % 60).toFixed(2).padStart(5, "0")} · frame ${shot.frame}`);
  element("stage").style.setProperty("--aspect", shot.aspect);
}

async function copyBox() {
  const field = element("box");
  field.select();
  // Browsers offer the clipboard only on loopback and over HTTPS.
  if (navigator.clipboard) await navigator.clipboard.writeText(field.value);
  else document.execCommand("copy");
  field.blur();
  showNotice(`Copied ${field.value}`);
}

function showDownloadOptions() {
  const kind = element("kind").value;
  element("label").parentElement.hidden = !["cvat", "yolo", "paths"].includes(kind);
  element("aspect").parentElement.hidden = kind !== "reframed";
}

watchChoices(view, {
  onBox: (box, { frame }) => edit("mark", { box, frame }),
  onClick: (point, { frame }) => edit("click", { point, frame }),
  onPress: ({ frame }) => seek(frame),
  onEnd: refresh,
});

const actions = {
  play: () => send({ do: "play", on: !status?.playing }),
  back: ({ shiftKey }) => seek(here() - (shiftKey ? status?.fps : 1)),
  forward: ({ shiftKey }) => seek(here() + (shiftKey ? status?.fps : 1)),
  doubt: ({ shiftKey }) => jump(lane().doubts, shiftKey ? -1 : 1, "doubtful stretch"),
  mark: ({ shiftKey }) => jump(lane().marks.map(([frame]) => frame), shiftKey ? -1 : 1, "mark"),
  finish: () => send({ do: "finish" }),
  absent: () => edit("mark", { box: null }),
  unmark: () => edit("unmark"),
  remove: () => edit("unmark", { frame: null }),
  find: () => edit("find"),
  undo: () => ((sought = null), send({ do: "undo" })), // it shows the frame that it changes
  add: () => choose(Math.max(0, ...timeline.lanes.map(({ id }) => id)) + 1),
  copy: copyBox,
  download() {
    const [kind, label, aspect] = ["kind", "label", "aspect"].map((id) => element(id).value);
    awaited.push(status?.kinds[kind]);
    edit("download", { kind, label, aspect });
  },
};
for (const [id, action] of Object.entries(actions)) element(id).onclick = action;

const KEYS = {
  " ": actions.play, arrowleft: actions.back, arrowright: actions.forward,
  home: () => seek(0), end: () => seek(Infinity),
  d: actions.doubt, m: actions.mark, t: actions.finish, a: actions.absent, n: actions.add,
  delete: actions.unmark, backspace: actions.unmark,
};
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const typing = isTyping(event);
  if (typing && key === "escape") event.target.blur();
  if (typing || event.altKey || (key === " " && event.target.matches("button"))) return;
  const numbered = timeline.lanes.some(({ id }) => `${id}` === key) && (() => choose(Number(key)));
  const action = event.ctrlKey || event.metaKey ? key === "z" && !event.shiftKey && actions.undo : KEYS[key] || numbered;
  if (!action) return;
  event.preventDefault();
  action(event);
});

// What is being typed is not overwritten, and counts only after Enter.
function watchField(field, onEnter) {
  field.oninput = () => (field.dataset.typing = "yes");
  field.onblur = () => (delete field.dataset.typing, refresh());
  field.onkeydown = ({ key }) => key === "Enter" && (onEnter(field.value), field.blur());
}
watchField(element("frame"), (text) => seek(parseFloat(text)));
watchField(element("box"), (text) => {
  const box = text.trim().split(/[\s,]+/).map(Number);
  if (box.length === 4 && box.every(Number.isFinite)) edit("mark", { box });
  else showNotice("A box is four numbers: x, y, w, h.");
});
watchControl(element("targets"), (value) => choose(Number(value)));
watchControl(element("tracker"), (name) => send({ do: "tracker", name }));
watchControl(element("kind"), showDownloadOptions);
showDownloadOptions();
