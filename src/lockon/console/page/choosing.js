// Pointing at the picture: a click, or a dragged box. Esc cancels either, and then does nothing else.

const LEAST_DRAG = 8; // screen pixels; anything shorter is a click

// `onBox` and `onClick` also get the shot that was on show when the press began.
export function watchChoices(view, { onBox, onClick, onPress = () => {}, onEnd = () => {} }) {
  const { canvas } = view;
  let press = null;

  function end() {
    if (!press) return;
    press = view.draft = null;
    view.draw();
    onEnd();
  }

  canvas.onpointerdown = (event) => {
    if (!view.shot || event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    press = { event, point: view.locate(event), shot: view.shot };
    onPress(view.shot);
  };

  canvas.onpointermove = (event) => {
    if (!press) return;
    if (!view.draft && Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY) < LEAST_DRAG) return;
    const [[x0, y0], [x1, y1]] = [press.point, view.locate(event)].map((point) => view.within(point));
    view.draft = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    view.draw();
  };

  canvas.onpointerup = () => {
    if (view.draft) onBox(view.draft, press.shot);
    else if (press) onClick(press.point, press.shot);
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
