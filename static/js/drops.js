// Routes dropped files to a zone: the one under the pointer, or else the page's last.

export function watchDrops(zones) {
  if (!zones.length) return;
  const zoneAt = (event) => zones.find(({ form }) => form.contains(event.target)) ?? zones.at(-1);
  const highlight = (target) => {
    document.body.classList.toggle("dragging", Boolean(target));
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
    highlight(zoneAt(event));
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || highlight(null));
  document.addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    highlight(null);
    zoneAt(event).receive(event.dataTransfer);
  });
}

// Every file of a drop, folders included, as {path, file}, or {path} if it cannot be opened.
export async function* droppedFiles(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  for (const [entry, file] of items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()])) {
    if (entry) yield* walk(entry);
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
