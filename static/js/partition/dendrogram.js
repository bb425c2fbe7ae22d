// The tree of classes. `splits` holds, for class 2, 3, ..., its parent and the height of its split.

const [WIDTH, TOP, FOOT] = [200, 3, 73];

export function drawDendrogram(svg, splits, count, styles, legend) {
  const order = [1];
  splits.forEach(([parent], index) => order.splice(order.indexOf(parent) + 1, 0, index + 2));
  const level = (height) => FOOT - (FOOT - TOP) * Math.sqrt(height / splits[0][1]);
  const tips = new Map(order.map((number, place) => [number, [(WIDTH * (place + 0.5)) / order.length, FOOT]]));

  const colourOf = (number) => {
    while (number > count) number = splits[number - 2][0];
    const shown = (wanted) => legend.find((entry) => entry.number === wanted);
    return (shown(number) ?? shown(styles[number]?.into))?.colour;
  };
  const paths = [];
  for (let number = order.length; number > 1; number--) {
    const [parent, height] = splits[number - 2];
    const [[x1, y1], [x2, y2], y] = [tips.get(parent), tips.get(number), level(height)];
    const middle = (x1 + x2) / 2;
    const last = (branch) => !splits.slice(number - 1, count - 1).some(([from]) => from === branch);
    paths.push(path(`M${x1} ${y1}V${y}H${middle}`, last(parent) && colourOf(parent)));
    paths.push(path(`M${x2} ${y2}V${y}H${middle}`, last(number) && colourOf(number)));
    tips.set(parent, [middle, y]);
  }
  if (count > 1) {
    const cut = (level(splits[count - 2][1]) + level(splits[count - 1]?.[1] ?? 0)) / 2;
    paths.push(path(`M0 ${cut}H${WIDTH}`));
    paths.at(-1).classList.add("guide");
  }
  svg.replaceChildren(...paths);
}

function path(outline, colour) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", "path");
  element.setAttribute("d", outline);
  if (colour) element.style.stroke = colour;
  return element;
}
