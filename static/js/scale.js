// Measuring a scale bar by dragging along it. The SVG's units are the file's pixels.
const SNAP_DEGREES = 4;
const SMALLEST_DRAG = 8;
const ruler = document.getElementById("ruler");
const [pixels, length] = ["id_pixels", "id_length"].map((id) => document.getElementById(id));
let start;

const pixelAt = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(ruler.getScreenCTM().inverse());

ruler.addEventListener("pointerdown", (event) => {
  start = pixelAt(event);
  ruler.setPointerCapture(event.pointerId);
});
ruler.addEventListener("pointermove", (event) => {
  if (!start) return;
  const end = pixelAt(event);
  let [across, down] = [end.x - start.x, end.y - start.y];
  // Bars lie along the image's sides, and hands do not.
  const slope = Math.tan((SNAP_DEGREES * Math.PI) / 180);
  if (Math.abs(down) < slope * Math.abs(across)) down = 0;
  if (Math.abs(across) < slope * Math.abs(down)) across = 0;
  if (Math.hypot(across, down) * ruler.getScreenCTM().a < SMALLEST_DRAG) return;
  ruler.firstElementChild.setAttribute("d", `M${start.x} ${start.y}l${across} ${down}`);
  pixels.value = Math.hypot(across, down).toFixed(1);
});
ruler.addEventListener("lostpointercapture", () => {
  start = null;
  length.focus({ preventScroll: true });
});
