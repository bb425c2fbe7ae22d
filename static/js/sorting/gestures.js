// Moving, zooming and lassoing on a scatter, by mouse, by touch and by keyboard.

const TAP_PIXELS = 5;
const KEY_PIXELS = 60;

export function watchGestures(scatter, { isLassoOn, onLasso, onTap, onEnter }) {
  const { canvas } = scatter;
  const pointers = new Map();
  let travelled = 0;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    travelled = pointers.size > 1 ? Infinity : 0;
    scatter.outline = pointers.size === 1 && (event.shiftKey || isLassoOn()) ? [[event.offsetX, event.offsetY]] : null;
  });
  canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
    if (!pointers.has(pointerId)) return;
    const [lastX, lastY] = pointers.get(pointerId);
    const [, other] = [...pointers].find(([id]) => id !== pointerId) ?? [];
    pointers.set(pointerId, [x, y]);
    travelled += Math.hypot(x - lastX, y - lastY);
    if (other) scatter.zoom(Math.hypot(x - other[0], y - other[1]) / (Math.hypot(lastX - other[0], lastY - other[1]) || 1), ...other);
    else if (scatter.outline) scatter.outline.push([x, y]);
    else scatter.move(x - lastX, y - lastY);
    scatter.redraw();
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      if (pointers.delete(event.pointerId) && type === "pointerup") {
        if (travelled < TAP_PIXELS) onTap(event.offsetX, event.offsetY);
        else if (scatter.outline) onLasso(scatter.outline, event.ctrlKey || event.metaKey);
      }
      scatter.outline = null;
      scatter.redraw();
    });
  }
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    scatter.zoom(2 ** (-event.deltaY / (event.deltaMode ? 10 : 300)), event.offsetX, event.offsetY);
  });

  const keys = {
    ArrowLeft: () => scatter.move(KEY_PIXELS, 0),
    ArrowRight: () => scatter.move(-KEY_PIXELS, 0),
    ArrowUp: () => scatter.move(0, KEY_PIXELS),
    ArrowDown: () => scatter.move(0, -KEY_PIXELS),
    "+": () => scatter.zoom(1.5),
    "=": () => scatter.zoom(1.5),
    "-": () => scatter.zoom(1 / 1.5),
    Enter: onEnter,
  };
  canvas.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}
