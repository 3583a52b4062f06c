// Pointing at the picture: a click, or a dragged box. Esc cancels either, and then does nothing else.

const LEAST_DRAG = 8; // screen pixels; anything shorter is a click
const SWIPE = 0.2; // screen pixels a millisecond; a finger that sets off faster is scrolling

// The picture stays while it is pressed. `onBox` and `onClick` also get the shot that is on show.
export function watchChoices(view, { onBox, onClick, onPress = () => {}, onEnd = () => {} }) {
  const { canvas } = view;
  let press = null;

  function end() {
    if (!press) return;
    press = view.draft = null;
    view.resume();
    onEnd();
  }

  canvas.onpointerdown = (event) => {
    if (!event.isPrimary) return end(); // a pinch
    if (!view.shot || event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    press = { event, point: view.locate(event) };
    view.hold();
    onPress(view.shot);
  };

  canvas.onpointermove = (event) => {
    if (!press) return;
    if (!view.draft) {
      const distance = Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY);
      if (distance < LEAST_DRAG) return;
      if (event.pointerType === "touch" && distance > SWIPE * (event.timeStamp - press.event.timeStamp)) return end();
    }
    const [[x0, y0], [x1, y1]] = [press.point, view.locate(event)].map((point) => view.within(point));
    view.draft = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    view.draw();
  };
  canvas.addEventListener("touchmove", (event) => press && event.cancelable && event.preventDefault(), { passive: false });
  canvas.oncontextmenu = () => !press;

  canvas.onpointerup = () => {
    if (view.draft) onBox(view.draft, view.shot);
    else if (press && `${view.within(press.point)}` === `${press.point}`) onClick(press.point, view.shot);
  };
  canvas.onlostpointercapture = end;

  addEventListener(
    "keydown",
    (event) => {
      if (event.key !== "Escape" || !press) return;
      event.stopImmediatePropagation();
      end();
    },
    { capture: true },
  );
}
