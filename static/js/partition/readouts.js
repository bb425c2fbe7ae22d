// The scale bar, and the coordinates under the pointer.

export function watchScale(map, bar, metresPerPixel) {
  const update = () => {
    const metres = metresPerPixel / map.placement.scale;
    const power = 10 ** Math.floor(Math.log10(150 * metres));
    const length = power * [5, 2, 1].find((step) => step * power <= 150 * metres);
    bar.style.width = `${length / metres}px`;
    bar.textContent = length < 1000 ? `${Number(length.toPrecision(1))} m` : `${length / 1000} km`;
  };
  map.viewer.addHandler("update-viewport", update);
}

export function watchPosition(map, label, system) {
  map.element.addEventListener("pointermove", (event) => {
    const pixel = map.toPixel(new OpenSeadragon.Point(...map.pointAt(event)).divide(map.facts.width));
    label.textContent = pixel ? describe(pixel, system) : "";
  });
}

function describe({ x, y }, system) {
  if (!system) return `${x}, ${y} px`;
  const [a, b, c, d, e, f] = system.transform;
  const [column, row] = [x + 0.5, y + 0.5];
  const place = [a * column + b * row + c, d * column + e * row + f];
  return `${place.map((value) => value.toFixed(system.degrees ? 6 : 1)).join(", ")} · ${system.name}`;
}
