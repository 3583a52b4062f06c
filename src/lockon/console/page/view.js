// Draws a shot: a picture and the results that belong to it.

import { percent } from "./words.js";

const OTHERS_OPACITY = 0.6;
const HEAT_OPACITY = 0.6; // at probability 1
const LABEL_HEIGHT = 20;
const INK = "#101317";
const TARGETS = ["#5fd99a", "#50beff", "#ff82dc", "#ffe646", "#ff9632", "#b496ff", "#5afff0", "#ffffff", "#bee63c", "#ffafa5"];

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
export const targetColour = (id) => TARGETS.at(((id ?? 1) - 1) % TARGETS.length);

export class View {
  shot = null;
  draft = null; // the box being dragged
  chosen = null; // the id of the target that is being edited
  showHeat = true;
  zones = []; // in shares of the home view
  #held = false;
  #waiting = null; // the newest shot that came meanwhile
  #heat = document.createElement("canvas");

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  show(shot) {
    (this.#held ? this.#waiting : this.shot)?.picture.close();
    if (this.#held) this.#waiting = shot;
    else this.shot = shot;
    this.draw();
  }

  hold() {
    this.#held = true;
  }

  resume() {
    const waiting = this.#waiting;
    [this.#held, this.#waiting] = [false, null];
    if (waiting) this.show(waiting);
    else this.draw();
  }

  // Where a pointer event lies, in pixels of the frame.
  locate(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const [x, y, w, h] = this.#pictureArea();
    const [width, height] = this.shot.size;
    return [((event.clientX - left - x) / w) * width, ((event.clientY - top - y) / h) * height];
  }

  within(point) {
    return point.map((value, axis) => Math.max(0, Math.min(value, this.shot.size[axis])));
  }

  draw() {
    const { canvas, pen, shot } = this;
    if (!shot) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const area = this.#pictureArea();
    pen.drawImage(shot.picture, ...area);
    if (this.showHeat && shot.heat.length) this.#drawHeat(area);
    this.#drawZones();
    for (const { key, box, probability } of shot.candidates) {
      this.#drawBox(box, colour("searching"), `${key ? `[${key}]  ` : ""}${percent(probability)}`);
    }
    this.#drawStrokes(shot.strokes);
    for (const { id, box, confidence } of shot.targets) {
      pen.globalAlpha = id === this.chosen ? 1 : OTHERS_OPACITY;
      if (box) this.#drawBox(box, targetColour(id), `${id === null ? "" : `#${id}  `}${percent(confidence)}`);
    }
    pen.globalAlpha = 1;
    if (this.draft) this.#drawBox(this.draft, "white");
  }

  #pictureArea() {
    const { clientWidth, clientHeight } = this.canvas;
    const w = Math.min(clientWidth, clientHeight * this.shot.aspect);
    const h = w / this.shot.aspect;
    return [(clientWidth - w) / 2, (clientHeight - h) / 2, w, h];
  }

  #onCanvas(x, y) {
    const [left, top, w, h] = this.#pictureArea();
    return [left + (x / this.shot.size[0]) * w, top + (y / this.shot.size[1]) * h];
  }

  #boxOnCanvas([x, y, w, h]) {
    const [[left, top], [right, bottom]] = [this.#onCanvas(x, y), this.#onCanvas(x + w, y + h)];
    return [left, top, right - left, bottom - top];
  }

  // Around the candidates only, since it is by their clothes that one tells them apart.
  #drawHeat(area) {
    const { pen, shot } = this;
    pen.drawImage(this.#colouredHeat(), ...area);
    pen.save();
    pen.beginPath();
    for (const { box } of shot.candidates) pen.rect(...this.#boxOnCanvas(box));
    pen.clip();
    pen.drawImage(shot.picture, ...area);
    pen.restore();
  }

  #drawZones() {
    const { pen, shot } = this;
    pen.setLineDash([6, 6]);
    for (const [x, y, w, h] of this.zones) {
      const [left, top, width, height] = shot.home;
      this.#drawBox([left + x * width, top + y * height, w * width, h * height], "#ffffffb0");
    }
    pen.setLineDash([]);
  }

  #colouredHeat() {
    const { grid, heat } = this.shot;
    const image = new ImageData(...grid);
    heat.forEach((level, cell) => image.data.set([255, 70 + level / 2, 50, level * HEAT_OPACITY], 4 * cell));
    [this.#heat.width, this.#heat.height] = grid;
    this.#heat.getContext("2d").putImageData(image, 0, 0);
    return this.#heat;
  }

  #drawStrokes(strokes) {
    const { pen } = this;
    pen.strokeStyle = colour("searching");
    pen.lineWidth = 1.5;
    for (const [x0, y0, x1, y1, strength] of strokes) {
      pen.globalAlpha = strength;
      pen.beginPath();
      pen.moveTo(...this.#onCanvas(x0, y0));
      pen.lineTo(...this.#onCanvas(x1, y1));
      pen.stroke();
    }
    pen.globalAlpha = 1;
  }

  #drawBox(box, tint, label) {
    const { pen } = this;
    const [left, top, ...size] = this.#boxOnCanvas(box);
    pen.beginPath();
    pen.roundRect(left, top, ...size, 4);
    for (const [style, width] of [["#0006", 4], [tint, 2]]) {
      Object.assign(pen, { strokeStyle: style, lineWidth: width }).stroke();
    }
    if (!label) return;
    const plateTop = Math.max(top - LABEL_HEIGHT - 4, 0);
    Object.assign(pen, { font: "600 12px system-ui, sans-serif", textBaseline: "middle", fillStyle: tint });
    pen.beginPath();
    pen.roundRect(left - 1, plateTop, pen.measureText(label).width + 12, LABEL_HEIGHT, 4);
    pen.fill();
    pen.fillStyle = INK;
    pen.fillText(label, left + 5, plateTop + LABEL_HEIGHT / 2 + 1);
  }
}
