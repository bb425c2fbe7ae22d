// Sends any number of files in small batches. The server ignores repeats, so retrying is safe.

import { droppedFiles } from "./drops.js";
import { UploadReport } from "./upload-report.js";

const BATCH_FILES = 32;
const BATCH_BYTES = 16 * 2 ** 20;
const SENDERS = 2;
const RETRY_SECONDS = [1, 3, 10];

export function uploadZone(form) {
  const report = new UploadReport(document.querySelector("[data-upload-report]"));
  const waiting = [];
  let senders = 0;

  async function add(items) {
    report.begin();
    for await (const item of items) {
      report.expect(item);
      const reason = objection(item, Number(form.dataset.maxBytes));
      if (reason) report.settle([item], refusal([item], reason));
      else if (waiting.push(item) >= BATCH_FILES) drain();
    }
    drain();
    report.end();
  }

  async function drain() {
    if (senders === SENDERS) return;
    senders += 1;
    while (waiting.length) {
      const batch = takeBatch(waiting);
      report.settle(batch, await deliver(form, batch, (bytes) => report.sending(batch, bytes)));
      document.body.dispatchEvent(new Event("uploaded"));
    }
    senders -= 1;
  }

  form.addEventListener("change", ({ target }) => {
    add([...target.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
    target.value = "";
  });
  addEventListener("beforeunload", (event) => report.busy && event.preventDefault());
  return { form, receive: (transfer) => add(droppedFiles(transfer)) };
}

function objection({ file }, maxBytes) {
  if (!file) return "The browser could not open this file.";
  if (file.size > maxBytes) return `The file is larger than the limit of ${maxBytes / 2 ** 30} GB.`;
}

function refusal(batch, reason) {
  return { added: 0, duplicates: 0, refused: batch.map(({ path }) => ({ name: path, reason })) };
}

function takeBatch(waiting) {
  let [count, bytes] = [1, waiting[0].file.size];
  while (count < Math.min(waiting.length, BATCH_FILES)) {
    bytes += waiting[count].file.size;
    if (bytes > BATCH_BYTES) break;
    count += 1;
  }
  return waiting.splice(0, count);
}

async function deliver(form, batch, onProgress) {
  const body = new FormData();
  body.append("csrfmiddlewaretoken", form.elements.csrfmiddlewaretoken.value);
  for (const { path, file } of batch) {
    body.append("paths", path);
    body.append("files", file, "file");
  }
  for (const pause of [0, ...RETRY_SECONDS]) {
    await new Promise((resume) => (pause ? setTimeout(resume, pause * 1000) : resume()));
    const { status, response } = await post(form.action, body, onProgress);
    if (status === 200 && response) return response;
    if (status && status < 500) {
      return refusal(batch, response?.error ?? "The upload was refused. Reload the page and add it again.");
    }
  }
  return refusal(batch, "The file did not reach the server, or could not be stored. Add it again.");
}

// fetch cannot report an upload's progress.
function post(url, body, onProgress) {
  return new Promise((resolve) => {
    const request = new XMLHttpRequest();
    request.open("POST", url);
    request.responseType = "json";
    request.setRequestHeader("Accept", "application/json");
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onloadend = () => resolve(request);
    request.send(body);
  });
}
