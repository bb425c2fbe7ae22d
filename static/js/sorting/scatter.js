// Draws a dot for each image, and thumbnails wherever there is room for them.

const MAX_ZOOM = 4000;
const THUMBNAILS_BELOW = 600; // images in view, or else from this zoom on:
const THUMBNAIL_ZOOM = 2;
const MAX_KEPT_THUMBNAILS = 1500;
const REST_MS = 120;

export function colourOf(entry, { legend, is_ordered: isOrdered }) {
  if (entry < 0) return "#8b9094";
  if (!isOrdered) return `oklch(${[0.66, 0.78, 0.54][entry % 3]} 0.16 ${190 + entry * 137.5})`;
  const share = entry / Math.max(legend.length - 1, 1);
  return `oklch(${0.45 + 0.38 * share} 0.16 ${290 - 195 * share})`;
}

export class Scatter {
  outline = null;
  #data = { ids: [], places: [[], []], entries: [], legend: [] };
  #view = history.state?.view ?? { x: 0.5, y: 0.5, zoom: 1 };
  #pictures = new Map();
  #drawn = [];
  #frame;
  #rest;

  // `isLit` tells the ids that are drawn in full from those that are dimmed.
  constructor(canvas, thumbnailOf, isLit) {
    Object.assign(this, { canvas, thumbnailOf, isLit });
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  show(data) {
    this.#data = data;
    this.redraw();
  }

  fit() {
    this.#view = { x: 0.5, y: 0.5, zoom: 1 };
    this.redraw();
  }

  move(across, down) {
    const within = (value) => Math.min(Math.max(value, 0), 1);
    this.#view.x = within(this.#view.x - across / this.#scale.x);
    this.#view.y = within(this.#view.y - down / this.#scale.y);
    this.redraw();
  }

  // The point at x and y stays where it is.
  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const before = this.#view.zoom;
    this.#view.zoom = Math.min(Math.max(before * factor, 0.8), MAX_ZOOM);
    const shift = 1 - this.#view.zoom / before;
    this.move((x - this.canvas.clientWidth / 2) * shift, (y - this.canvas.clientHeight / 2) * shift);
  }

  inView() {
    return this.#visible().map(({ id }) => id);
  }

  inside(outline) {
    const [path, context] = [pathOf(outline), new OffscreenCanvas(1, 1).getContext("2d")];
    return this.#visible().filter(({ x, y }) => context.isPointInPath(path, x, y)).map(({ id }) => id);
  }

  // The id of the thumbnail or the dot at a point.
  at(x, y) {
    const distance = (point) => Math.max(Math.abs(point.x - x), Math.abs(point.y - y));
    const thumbnail = this.#drawn.find((point) => distance(point) <= this.#side / 2);
    return (thumbnail ?? this.#visible().filter((point) => distance(point) < 10).sort((a, b) => distance(a) - distance(b))[0])?.id;
  }

  redraw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#draw();
    });
  }

  get #scale() {
    const share = 0.84 * this.#view.zoom;
    return { x: share * this.canvas.clientWidth, y: share * this.canvas.clientHeight };
  }

  get #side() {
    return Math.min(40 + 10 * Math.log2(Math.max(this.#view.zoom, 1)), 96);
  }

  #visible() {
    const { ids, entries, places: [across, down] } = this.#data;
    const [{ clientWidth: width, clientHeight: height }, scale, points] = [this.canvas, this.#scale, []];
    ids.forEach((id, row) => {
      const x = (across[row] - this.#view.x) * scale.x + width / 2;
      const y = (down[row] - this.#view.y) * scale.y + height / 2;
      if (x >= 0 && y >= 0 && x <= width && y <= height) points.push({ id, x, y, entry: entries[row] });
    });
    return points;
  }

  #draw() {
    const { canvas } = this;
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    const context = canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    const points = this.#visible();
    this.#drawDots(context, points);
    this.#drawn = points.length < THUMBNAILS_BELOW || this.#view.zoom >= THUMBNAIL_ZOOM ? apart(points, this.#side + 4) : [];
    for (const point of this.#drawn) this.#drawThumbnail(context, point);
    if (this.outline) {
      Object.assign(context, { globalAlpha: 1, lineWidth: 2, strokeStyle: getComputedStyle(canvas).color, fillStyle: "#8883" });
      context.fill(pathOf(this.outline));
      context.stroke(pathOf(this.outline));
    }
    clearTimeout(this.#rest);
    this.#rest = setTimeout(() => this.#settle(), REST_MS);
  }

  #drawDots(context, points) {
    const size = points.length > 20000 ? 2 : points.length > 3000 ? 3.5 : 6;
    for (const [entry, some] of Map.groupBy(points, (point) => point.entry)) {
      context.fillStyle = colourOf(entry, this.#data);
      for (const { id, x, y } of some) {
        context.globalAlpha = this.isLit(id) ? 0.9 : 0.15;
        context.fillRect(x - size / 2, y - size / 2, size, size);
      }
    }
  }

  #drawThumbnail(context, { id, x, y, entry }) {
    const [picture, side] = [this.#pictures.get(id), this.#side];
    if (!picture?.complete || !picture.naturalWidth) return;
    const cut = Math.min(picture.width, picture.height);
    const box = [x - side / 2, y - side / 2, side, side];
    Object.assign(context, { globalAlpha: this.isLit(id) ? 1 : 0.25, lineWidth: 2.5, strokeStyle: colourOf(entry, this.#data) });
    context.drawImage(picture, (picture.width - cut) / 2, (picture.height - cut) / 2, cut, cut, ...box);
    context.strokeRect(...box);
  }

  // Thumbnails are fetched only for a view that has come to rest. Back and reload return to it.
  #settle() {
    history.replaceState({ view: this.#view }, "");
    for (const { id } of this.#drawn.filter(({ id }) => !this.#pictures.has(id))) {
      this.#pictures.set(id, Object.assign(new Image(), { src: this.thumbnailOf(id), onload: () => this.redraw() }));
      if (this.#pictures.size > MAX_KEPT_THUMBNAILS) this.#pictures.delete(this.#pictures.keys().next().value);
    }
  }
}

// The earliest points whose squares do not overlap.
function apart(points, side) {
  const cells = new Map();
  const cellOf = (x, y) => Math.floor(x / side) * 4096 + Math.floor(y / side);
  const steps = [-1, 0, 1].flatMap((across) => [-1, 0, 1].map((down) => across * 4096 + down));
  for (const point of points) {
    const cell = cellOf(point.x, point.y);
    const overlaps = (other) => other && Math.abs(other.x - point.x) < side && Math.abs(other.y - point.y) < side;
    if (!cells.has(cell) && !steps.some((step) => overlaps(cells.get(cell + step)))) cells.set(cell, point);
  }
  return [...cells.values()];
}

function pathOf(outline) {
  const path = new Path2D();
  for (const [x, y] of outline) path.lineTo(x, y);
  path.closePath();
  return path;
}
