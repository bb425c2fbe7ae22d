import { lineUp, linkPairs } from "./comparison.js";
import { cropper } from "./cropper.js";
import { watchDrops } from "./drops.js";
import { watchForms } from "./forms.js";
import { keepFresh } from "./live-grid.js";
import { watchOptions } from "./options.js";
import { queryZone } from "./query.js";
import { tray } from "./tray.js";
import { leadBack } from "./unsent.js";
import { uploadZone } from "./upload.js";

const query = document.querySelector("[data-query-zone]");
const upload = document.querySelector("[data-upload-zone]");
const grid = document.querySelector("[data-live-grid]");

watchForms();
watchOptions();
linkPairs(document.querySelectorAll("[data-pair]"));
watchDrops([query && queryZone(query), upload && uploadZone(upload)].filter(Boolean));
document.querySelectorAll("[data-cropper]").forEach(cropper);
document.querySelectorAll("[data-tray]").forEach(tray);
document.querySelectorAll("[data-turn]").forEach(lineUp);
document.querySelectorAll("[data-results-of]").forEach(leadBack);
if (grid) keepFresh(grid);
