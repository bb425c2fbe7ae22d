// The strokes, drawn over the map by the browser, so that they follow the pointer at once.

export class Sketch {
  #shown = { strokes: [], colours: {} };
  #paths = new WeakMap();
  #frame = 0;

  constructor(canvas, map) {
    Object.assign(this, { canvas, map });
    map.viewer.addHandler("update-viewport", () => this.#draw());
  }

  // Any of: strokes, colours by class, the draft stroke, the brush's ring, and a place to mark.
  show(parts) {
    Object.assign(this.#shown, parts);
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    const { canvas, map } = this;
    const { strokes, draft, ring, mark } = this.#shown;
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    const pen = Object.assign(canvas.getContext("2d"), { lineCap: "round", lineJoin: "round" });
    const { scale, origin } = map.placement;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.transform(scale, 0, 0, scale, origin.x, origin.y);
    for (const stroke of strokes) {
      if (!this.#paths.has(stroke)) this.#paths.set(stroke, pathOf(stroke));
      this.#paint(pen, stroke, this.#paths.get(stroke), scale);
    }
    if (draft) this.#paint(pen, draft, pathOf(draft), scale);
    pen.globalCompositeOperation = "source-over";
    if (draft && !draft.width) outline(pen, circle(draft.points[0], 6 / scale), scale);
    if (ring) outline(pen, circle(ring.point, ring.size / 2 / scale), scale);
    if (mark) outline(pen, circle(mark, 28 / scale), scale / 2);
  }

  // A dark rim sets a stroke off from the map, which has the same colour there.
  #paint(pen, { value, width }, path, scale) {
    const colour = this.#shown.colours[value] ?? "#fff";
    const line = (style, lineWidth) => Object.assign(pen, { strokeStyle: style, lineWidth }).stroke(path);
    pen.globalCompositeOperation = value ? "source-over" : "destination-out";
    line(value ? "#000a" : "#000", (width ?? 0) + 2 / scale);
    if (width) line(colour, Math.max(width, 1 / scale));
    else Object.assign(pen, { fillStyle: value ? `${colour.padEnd(7, "f")}bb` : "#000" }).fill(path, "evenodd");
  }
}

function pathOf({ points, holes = [], width }) {
  const path = new Path2D();
  for (const ring of [points, ...holes]) {
    path.moveTo(ring[0][0] + 1e-3, ring[0][1]); // A line of no length would not be drawn.
    for (const point of ring) path.lineTo(...point);
    if (!width) path.closePath();
  }
  return path;
}

function circle([x, y], radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

function outline(pen, path, scale) {
  Object.assign(pen, { strokeStyle: "#000", lineWidth: 3 / scale }).stroke(path);
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.5 / scale }).stroke(path);
}
