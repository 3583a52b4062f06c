// Choosing the target on the picture: click a candidate, or drag a box. A double click turns the camera there.

const LEAST_DRAG = 8; // screen pixels; anything shorter is a click

export function watchChoices(view, { send, onDragStart, onDragEnd }) {
  const { canvas } = view;
  let press = null;

  canvas.onpointerdown = (event) => {
    if (!view.shot || event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    const point = view.locate(event);
    press = { event, point, candidate: candidateAt(view.shot, point) };
  };

  canvas.onpointermove = (event) => {
    if (!press) return;
    if (!view.draft) {
      if (Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY) < LEAST_DRAG) return;
      onDragStart();
    }
    const [[x0, y0], [x1, y1]] = [press.point, view.locate(event)];
    view.draft = [Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)];
    view.draw();
  };

  canvas.onpointerup = () => {
    if (view.draft) send({ do: "select", choice: view.draft });
    else if (press?.candidate) send({ do: "select", choice: press.candidate.id });
  };

  canvas.ondblclick = (event) => view.shot && send({ do: "centre", point: view.locate(event) });

  canvas.onlostpointercapture = () => {
    if (view.draft) onDragEnd();
    press = view.draft = null;
    view.draw();
  };
}

// The smallest, so that one inside another can be chosen.
function candidateAt(shot, [px, py]) {
  const area = ({ box }) => box[2] * box[3];
  return shot.candidates
    .filter(({ box: [x, y, w, h] }) => px >= x && px <= x + w && py >= y && py <= y + h)
    .sort((a, b) => area(a) - area(b))[0];
}
