import { watchDrops } from "./drops.js";
import { watchForms } from "./forms.js";
import { keepFresh } from "./live-grid.js";
import { linkPairs } from "./pairs.js";
import { queryZone } from "./query.js";
import { uploadZone } from "./upload.js";

const query = document.querySelector("[data-query-zone]");
const upload = document.querySelector("[data-upload-zone]");
const grid = document.querySelector("[data-live-grid]");

watchForms();
linkPairs(document.querySelectorAll("[data-pair]"));
watchDrops([query && queryZone(query), upload && uploadZone(upload)].filter(Boolean));
if (grid) keepFresh(grid);
