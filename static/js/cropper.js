// Drawing a box on a picture, by pointer or keyboard. The SVG's units are the file's pixels.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SMALLEST_DRAG = 8;
const clamp = (value, low, high) => Math.round(Math.max(low, Math.min(value, high)));

export function drawBoxes(svg, start, onBox) {
  const { width, height } = svg.viewBox.baseVal;
  const rect = svg.querySelector("rect:last-of-type");
  let box, anchor;
  const show = (shown) => {
    box = shown;
    ["x", "y", "width", "height"].forEach((name, i) => rect.setAttribute(name, box?.[i] ?? 0));
  };
  const reset = () => {
    svg.classList.remove("started");
    show(start);
  };
  const pixelAt = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return [clamp(x, 0, width), clamp(y, 0, height)];
  };

  svg.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    anchor = pixelAt(event);
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!anchor) return;
    const [x, y] = pixelAt(event);
    show([Math.min(x, anchor[0]), Math.min(y, anchor[1]), Math.abs(x - anchor[0]), Math.abs(y - anchor[1])]);
  });
  svg.addEventListener("lostpointercapture", () => (anchor = null));
  svg.addEventListener("pointerup", () => {
    const isDrag = box && box !== start && Math.min(box[2], box[3]) >= 1 && Math.max(box[2], box[3]) * svg.getScreenCTM().a >= SMALLEST_DRAG;
    if (isDrag) onBox(box);
    else reset();
  });

  // Arrow keys scroll the page, until Enter has started a box.
  svg.addEventListener("keydown", (event) => {
    if (event.key === "Escape") reset();
    if (event.key === "Enter") {
      const side = Math.ceil(Math.min(width, height) / 3);
      const wasStarted = !svg.classList.toggle("started");
      if (wasStarted) onBox(box);
      else show(box ?? [(width - side) >> 1, (height - side) >> 1, side, side]);
    }
    if (!(event.key in ARROWS && svg.matches(".started"))) return;
    event.preventDefault();
    const step = Math.ceil(Math.min(width, height) / 20);
    const [dx, dy] = ARROWS[event.key].map((sign) => sign * step);
    const [x, y, w, h] = box;
    if (event.shiftKey) show([x, y, clamp(w + dx, 1, width - x), clamp(h + dy, 1, height - y)]);
    else show([clamp(x + dx, 0, width - w), clamp(y + dy, 0, height - h), w, h]);
  });
  addEventListener("pageshow", reset);
  return reset;
}

// Submits a form's hidden field as soon as a box has been drawn.
export function cropper(svg) {
  const field = document.getElementById(svg.dataset.cropper);
  const start = field.value;
  const submit = (box) => {
    field.value = box.join(",");
    field.form.requestSubmit();
    field.value = start; // A hidden field is not reset when the back button restores the page.
  };
  drawBoxes(svg, start ? start.split(",").map(Number) : null, submit);
  document.querySelector("[data-uncrop]")?.addEventListener("click", () => submit([]));
}
