// Keyboard, on-screen stick and gamepad, summed into one velocity: pan, tilt and zoom.

import { isTyping } from "./words.js";

const REPEAT_MS = 80; // the server stops a camera whose operator falls silent
const KEY_SPEED = 0.15; // about a walker's pace in a wide view
const FAST_SPEED = 0.5; // with Shift, and for zoom
const DEAD_ZONE = 0.15; // a gamepad's stick does not rest at exactly zero
const STILL = [0, 0, 0];
const KEYS = {
  ArrowLeft: [-1, 0, 0], ArrowRight: [1, 0, 0], ArrowUp: [0, 1, 0], ArrowDown: [0, -1, 0],
  "+": [0, 0, 1], "=": [0, 0, 1], "-": [0, 0, -1], _: [0, 0, -1],
};
const clamp = (value) => Math.max(-1, Math.min(1, value));

export function placeOnStick(mark, [pan, tilt]) {
  mark.style.setProperty("--pan", pan);
  mark.style.setProperty("--tilt", tilt);
}

export function watchSteering({ stick, knob, zoomIn, zoomOut }, send, hasCamera) {
  const held = new Map(); // the velocity of each key or control that is down
  let moving = false;

  function report() {
    const inputs = [...held.values(), ...gamepadVelocities()];
    const velocity = STILL.map((_, axis) => clamp(inputs.reduce((sum, input) => sum + input[axis], 0)));
    const wasMoving = moving;
    moving = velocity.some(Boolean);
    if (moving || wasMoving) send({ do: "steer", velocity });
    placeOnStick(knob, velocity);
  }
  const hold = (input, velocity) => (held.set(input, velocity), report());
  const letGo = (input) => (held.delete(input), report());

  function watchPointer(control, velocityOf) {
    control.onpointerdown = (event) => {
      if (event.button !== 0) return;
      control.setPointerCapture(event.pointerId);
      hold(control, velocityOf(event));
    };
    control.onpointermove = (event) => held.has(control) && held.set(control, velocityOf(event));
    control.onlostpointercapture = () => letGo(control);
  }
  watchPointer(stick, (event) => stickVelocity(stick, event));
  for (const [button, velocity] of [[zoomIn, [0, 0, FAST_SPEED]], [zoomOut, [0, 0, -FAST_SPEED]]]) {
    watchPointer(button, () => velocity);
    button.onkeydown = ({ key, code }) => {
      if ([" ", "Enter"].includes(key)) hold(code, velocity);
    };
  }

  addEventListener("keydown", (event) => {
    // macOS reports no key-up while Command is down, so a shortcut ends every move.
    if (event.ctrlKey || event.metaKey || event.altKey) return held.clear();
    if (!hasCamera() || !KEYS[event.key] || isTyping(event)) return;
    event.preventDefault();
    const speed = event.shiftKey || KEYS[event.key][2] ? FAST_SPEED : KEY_SPEED;
    hold(event.code, KEYS[event.key].map((sign) => sign * speed));
  });
  addEventListener("keyup", (event) => letGo(event.code));
  addEventListener("blur", () => (held.clear(), report()));
  setInterval(report, REPEAT_MS);
}

function stickVelocity(stick, event) {
  const { left, top, width } = stick.getBoundingClientRect();
  const [pan, tilt] = [(2 * (event.clientX - left)) / width - 1, 1 - (2 * (event.clientY - top)) / width];
  const excess = Math.max(Math.hypot(pan, tilt), 1);
  return [pan / excess, tilt / excess, 0];
}

function gamepadVelocities() {
  if (!document.hasFocus()) return []; // a browser may freeze the axes of a page in the background
  const live = (value = 0) => (Math.sign(value) * Math.max(Math.abs(value) - DEAD_ZONE, 0)) / (1 - DEAD_ZONE);
  // On other layouts axis 3 may be a throttle or a trigger, which does not rest at zero.
  return [...(navigator.getGamepads?.() ?? [])]
    .filter(Boolean)
    .map(({ axes, mapping }) => [live(axes[0]), -live(axes[1]), mapping === "standard" ? -live(axes[3]) : 0]);
}
