// Routes dropped files to a zone: the one under the pointer, the only one, or one that is asked for.

export function watchDrops(zones) {
  if (!zones.length) return;
  const zoneAt = (event) => zones.find(({ form }) => form.contains(event.target)) ?? (zones[1] ? null : zones[0]);
  const highlight = (target, isDragging) => {
    document.body.classList.toggle("dragging", isDragging);
    for (const zone of zones) zone.form.classList.toggle("targeted", zone === target);
  };

  // A thumbnail dragged from the page arrives as a file too, and is no upload.
  let fromPage = false;
  document.addEventListener("dragstart", () => (fromPage = true));
  document.addEventListener("dragend", () => (fromPage = false));
  const carriesFiles = (event) => !fromPage && event.dataTransfer.types.includes("Files");

  document.addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    highlight(zoneAt(event), true);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || highlight(null, false));
  document.addEventListener("drop", async (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    highlight(null, false);
    // The browser empties the transfer at the first await.
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const drop = { entries: items.map((item) => item.webkitGetAsEntry()), files: items.map((item) => item.getAsFile()) };
    (zoneAt(event) ?? zones[await askForZone(drop)])?.receive(drop);
  });
}

function askForZone({ entries, files }) {
  const dialog = document.querySelector("[data-drop-question]");
  if (dialog.open) return null;
  dialog.returnValue = "";
  dialog.querySelector("h2 span").textContent = files.length > 1 ? `these ${files.length} items` : `“${files[0].name}”`;
  dialog.querySelector("[value='0']").hidden = entries.some((entry) => entry?.isDirectory);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

// Every file of a drop, folders included, as {path, file}, or {path} if it cannot be opened.
export async function* droppedFiles({ entries, files }) {
  for (const [number, file] of files.entries()) {
    if (entries[number]) yield* walk(entries[number]);
    else yield { path: file.name, file };
  }
}

async function* walk(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) yield { path, file: await new Promise((...then) => entry.file(...then)) };
    else for (const child of await children(entry)) yield* walk(child);
  } catch {
    yield { path };
  }
}

async function children(folder) {
  const reader = folder.createReader();
  const found = [];
  for (;;) {
    const some = await new Promise((...then) => reader.readEntries(...then));
    if (!some.length) return found.sort((a, b) => a.name.localeCompare(b.name));
    found.push(...some);
  }
}
