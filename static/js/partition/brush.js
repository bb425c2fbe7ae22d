// Turns a mouse, a pen, a finger or the Enter key into strokes.

const [MIN_STEP, TAP, SNAP] = [2, 6, 10]; // in pixels of the screen
const [MIDDLE_BUTTON, PEN_ERASER] = [1, 5];

export class Brush {
  draft = null;
  #press = null;
  #fingers = new Set();
  #spaceIsDown = false;

  // `settings` gives the tool, the class and the size, or null while painting is off.
  constructor(map, settings, onDraft, onStroke) {
    Object.assign(this, { map, settings, onDraft, onStroke });
    const listen = (name, handler) => map.element.addEventListener(name, handler, { capture: true });
    listen("pointerdown", (event) => this.#down(event));
    listen("pointermove", (event) => this.#move(event));
    listen("pointerleave", () => onDraft(this.draft));
    addEventListener("pointerup", (event) => this.#up(event), { capture: true });
    addEventListener("pointercancel", (event) => this.#up(event), { capture: true });
    for (const name of ["keydown", "keyup", "blur"]) {
      addEventListener(name, (event) => {
        if (name !== "blur" && event.key !== " ") return;
        this.#spaceIsDown = name === "keydown";
        const isTyping = event.target.matches?.("input:not([type=radio], [type=range], [type=checkbox])");
        // Over the map, the space bar must not press the button that was used last.
        if (settings() && !isTyping && map.element.matches(":hover, :focus-within")) event.preventDefault();
      });
    }
    for (const name of ["canvas-drag", "canvas-pinch"]) {
      map.viewer.addHandler(name, (event) => {
        const painting = Boolean(this.draft?.width);
        Object.assign(event, { preventDefaultAction: painting, preventDefaultPanAction: painting });
        event.preventDefaultZoomAction = painting;
      });
    }
  }

  // A dab of the brush, or a polygon's next corner.
  dab(point) {
    const { tool, value } = this.settings();
    if (tool === "move") return;
    if (tool !== "polygon") return this.onStroke(this.#stroke(point, tool === "eraser"));
    const points = this.draft?.points ?? [];
    const isNear = (other, reach) => this.#gap(point, other) < reach;
    if (points.length >= 3 && (isNear(points[0], SNAP) || isNear(points.at(-1), TAP))) this.closePolygon();
    else this.#setDraft({ value, points: [...points, point] });
  }

  closePolygon() {
    if (!this.draft || this.draft.width || this.draft.points.length < 3) return;
    this.onStroke({ ...this.draft, value: this.settings().value });
    this.cancel();
  }

  dropCorner() {
    if (!this.draft || this.draft.width) return;
    const points = this.draft.points.slice(0, -1);
    this.#setDraft(points.length ? { ...this.draft, points } : null);
  }

  cancel() {
    this.#press = null;
    this.#setDraft(null);
  }

  #down(event) {
    if (event.pointerType === "touch") {
      this.#fingers.add(event.pointerId);
      if (this.#press?.type === "pen") return; // A resting hand.
    }
    if (this.#fingers.size > 1 && event.pointerType === "touch") {
      // Two fingers move and zoom.
      if (this.draft?.width) this.cancel();
      this.#press = null;
      return;
    }
    const tool = this.settings()?.tool ?? "move";
    if (event.button === MIDDLE_BUTTON && tool !== "move") {
      event.preventDefault();
      this.#press = { id: event.pointerId, panFrom: event };
    }
    if (tool === "move" || this.#spaceIsDown || ![0, PEN_ERASER].includes(event.button)) return;
    const point = this.map.pointAt(event);
    this.#press = { id: event.pointerId, type: event.pointerType, from: event };
    if (tool !== "polygon") this.#setDraft(this.#stroke(point, tool === "eraser" || event.button === PEN_ERASER));
  }

  #move(event) {
    const { tool, size } = this.settings() ?? {};
    const isOurs = this.#press?.id === event.pointerId;
    if (isOurs && this.#press.panFrom) {
      this.map.panBy(this.#press.panFrom.clientX - event.clientX, this.#press.panFrom.clientY - event.clientY);
      this.#press.panFrom = event;
    } else if (isOurs && this.draft?.width) {
      for (const step of [...(event.getCoalescedEvents?.() ?? []), event]) {
        const point = this.map.pointAt(step);
        if (this.#gap(point, this.draft.points.at(-1)) >= MIN_STEP) this.draft.points.push(point);
      }
    }
    const hasRing = ["brush", "eraser"].includes(tool) && event.pointerType !== "touch";
    if (tool) this.onDraft(this.draft, hasRing && { point: this.map.pointAt(event), size });
  }

  #up(event) {
    this.#fingers.delete(event.pointerId);
    if (this.#press?.id !== event.pointerId) return;
    const { from } = this.#press;
    this.#press = null;
    if (this.draft?.width) {
      if (event.type === "pointerup") this.onStroke(this.draft);
      this.cancel();
    } else if (from && Math.hypot(from.clientX - event.clientX, from.clientY - event.clientY) < TAP) {
      if (event.type === "pointerup" && this.settings()) this.dab(this.map.pointAt(event));
    }
  }

  #stroke(point, erases) {
    const { value, size } = this.settings();
    const width = Math.max(1.5, Math.round((10 * size) / this.map.placement.scale) / 10);
    return { value: erases ? 0 : value, points: [point], width };
  }

  #gap([x1, y1], [x2, y2]) {
    return Math.hypot(x1 - x2, y1 - y2) * this.map.placement.scale;
  }

  #setDraft(draft) {
    this.draft = draft;
    this.onDraft(draft);
  }
}
