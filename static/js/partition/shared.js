// A shared partition: the map alone, with nothing to change.

import { MapView } from "./map.js";
import { watchScale } from "./readouts.js";

const facts = JSON.parse(document.getElementById("partition").textContent);
const map = new MapView(document.getElementById("viewer"), facts, () => {});
watchScale(map, document.getElementById("scale"));
map.showPins(facts.pins);
map.showOverlay("classes", 0);
