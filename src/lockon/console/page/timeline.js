// A lane for each target: its state and confidence along the video, its marks, and the frame in view.

import { colour, targetColour } from "./view.js";

const LANE = 30; // pixels
const ROOM = 150; // pixels that the lanes share when there are many
const GUTTER = 34;
const STATES = ["tracking", "quiet", "control", "searching", "lost"]; // in the order of timeline.py

export class Timeline {
  lanes = [];
  frames = 1;
  frame = 0;
  chosen = 1;

  constructor(canvas, { onSeek, onChoose }) {
    this.canvas = canvas;
    const seek = ({ offsetX }) => onSeek(Math.floor(((offsetX - GUTTER) / (canvas.clientWidth - GUTTER)) * this.frames));
    canvas.onpointerdown = (event) => {
      const lane = this.lanes[Math.floor(event.offsetY / this.#laneHeight())];
      if (event.offsetX < GUTTER) return lane && onChoose(lane.id);
      canvas.setPointerCapture(event.pointerId);
      seek(event);
    };
    canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && seek(event);
    new ResizeObserver(() => this.draw()).observe(canvas.parentElement);
  }

  draw() {
    const { canvas, lanes, frames } = this;
    const [width, height] = [canvas.clientWidth, this.#laneHeight() * Math.max(lanes.length, 1)];
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    canvas.ariaValueMax = frames - 1;
    canvas.ariaValueNow = this.frame;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const across = (share) => GUTTER + share * (width - GUTTER);
    pen.fillStyle = colour("card");
    pen.fillRect(GUTTER, 0, width, height);
    lanes.forEach((lane, row) => this.#drawLane(pen, lane, row * this.#laneHeight(), across));
    pen.fillStyle = colour("text");
    pen.fillRect(across((this.frame + 0.5) / frames) - 1, 0, 2, height);
  }

  #laneHeight() {
    return Math.min(LANE, ROOM / Math.max(this.lanes.length, 1));
  }

  #drawLane(pen, { id, states, confidences, marks }, top, across) {
    const height = this.#laneHeight() - 3;
    const tints = STATES.map(colour);
    const edge = (bin) => Math.round(across(bin / states.length) * devicePixelRatio) / devicePixelRatio;
    // Several bins may share a pixel, so the worst are drawn last.
    for (const bin of [...states.keys()].sort((a, b) => states[a] - states[b])) {
      const share = { quiet: 0.1, control: 1, lost: 1 }[STATES[states[bin]]] ?? confidences[bin];
      pen.fillStyle = tints[states[bin]];
      pen.fillRect(edge(bin), top + height * (1 - share), Math.max(edge(bin + 1) - edge(bin), 1), height * share);
    }
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", textBaseline: "middle", fillStyle: targetColour(id) });
    pen.fillText(`#${id}`, 2, top + height / 2 + 1);
    pen.fillStyle = `${colour("page")}80`;
    if (id !== this.chosen) pen.fillRect(0, top, across(1), height);
    for (const [frame, hasBox] of marks) {
      pen.beginPath();
      pen.arc(across((frame + 0.5) / this.frames), top + height / 2, Math.min(5, height / 3), 0, 2 * Math.PI);
      [pen.fillStyle, pen.strokeStyle] = hasBox ? ["white", "black"] : ["black", "white"];
      pen.lineWidth = 2;
      pen.fill();
      pen.stroke();
    }
  }
}
