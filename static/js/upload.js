// Sends any number of files in small batches. The server ignores repeats, so retrying is safe.

import { droppedFiles } from "./drops.js";
import { CHUNK_BYTES, refuse, send } from "./transfer.js";
import { UploadReport } from "./upload-report.js";

const BATCH_FILES = 96;
const SENDERS = 2;
const SIDECAR = /\.(\w{2,4}wx?|wld|prj|aux\.xml|msk|txt|hdr)$/i;

export function uploadZone(form) {
  const report = new UploadReport(document.querySelector("[data-upload-report]"));
  const waiting = [];
  const sidecars = []; // They go last, or one might be given to an older image of the same name.
  let senders = 0;

  const inFolder = (item) => (form.dataset.folder ? { ...item, path: `${form.dataset.folder}/${item.path}` } : item);

  // `place` gives each item its path in the collection.
  async function add(items, place = inFolder) {
    report.begin();
    for await (const given of items) {
      const item = place(given);
      report.expect(item);
      const reason = objection(item, Number(form.dataset.maxBytes));
      if (reason) settle([item], await refuse(form, [item], reason));
      else if (SIDECAR.test(item.path)) sidecars.push(item);
      else if (waiting.push(item) >= BATCH_FILES) drain();
    }
    report.end();
    drain();
  }

  function settle(batch, receipt) {
    report.settle(batch, receipt);
    for (const [path, readings] of Object.entries(receipt.unclearZips ?? {})) {
      const { file } = batch.find((item) => item.path.normalize() === path) ?? batch[0];
      report.askForEncoding(path, readings, (encoding) => add([{ path, file, encoding }], (item) => item));
    }
    document.body.dispatchEvent(new Event("uploaded"));
  }

  async function drain() {
    if (senders === SENDERS) return;
    senders += 1;
    while (waiting.length) {
      const batch = takeBatch(waiting);
      settle(batch, await send(form, batch, (bytes) => report.sending(batch, bytes)));
    }
    senders -= 1;
    if (!senders && !report.isListing && sidecars.length) {
      for (const item of sidecars.splice(0)) waiting.push(item);
      drain();
    }
  }

  form.addEventListener("change", ({ target }) => {
    add([...target.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
    target.value = "";
  });
  // A worker may find a file damaged after it was taken.
  document.addEventListener("htmx:load", () => report.failed(document.querySelector("[data-failed]").dataset.failed.split(" ")));
  addEventListener("beforeunload", (event) => report.busy && event.preventDefault());
  return { form, receive: (drop) => add(droppedFiles(drop)) };
}

function objection({ file }, maxBytes) {
  if (!file) return "The browser could not open this file.";
  if (file.size > maxBytes) return `The file is larger than the limit of ${maxBytes / 2 ** 30} GB.`;
}

function takeBatch(waiting) {
  let [count, bytes] = [1, waiting[0].file.size];
  while (count < Math.min(waiting.length, BATCH_FILES)) {
    bytes += waiting[count].file.size;
    if (bytes > CHUNK_BYTES || waiting[count].encoding !== waiting[0].encoding) break;
    count += 1;
  }
  return waiting.splice(0, count);
}
