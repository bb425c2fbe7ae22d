// The scale bar, and the coordinates under the pointer.

const UNITS = Object.entries({ km: 1e3, m: 1, mm: 1e-3, µm: 1e-6, nm: 1e-9, pm: 1e-12 });

export function watchScale(map, bar) {
  const update = () => {
    const metres = map.facts.metresPerPixel / map.placement.scale;
    const power = 10 ** Math.floor(Math.log10(150 * metres));
    const length = power * ([5, 2].find((step) => step * power <= 150 * metres) ?? 1);
    const [unit, size] = UNITS.find(([, size]) => length > 0.99 * size) ?? UNITS.at(-1);
    bar.style.width = `${length / metres}px`;
    bar.textContent = `${Number((length / size).toPrecision(1))} ${unit}`;
  };
  if (map.facts.metresPerPixel) map.viewer.addHandler("update-viewport", update);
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
