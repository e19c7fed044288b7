// The page is a function of its state. Whatever changes state asks for a redraw, and several such
// requests make one.

let draw = () => {};
let isDue = false;
/** @type {(() => void)[]} */
const followUps = [];

/** @param {() => void} drawPage */
export function drawWith(drawPage) {
  draw = drawPage;
  redraw();
}

/** While the page is being drawn, this does nothing. */
export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    try {
      draw();
    } finally {
      isDue = false;
    }
    for (const followUp of followUps.splice(0)) followUp();
  });
}

/** For work on elements that the next draw makes, such as moving the focus. @param {() => void} followUp */
export function afterDraw(followUp) {
  followUps.push(followUp);
  redraw();
}
