// Getting files to the server: small ones together, a large one in chunks that can be resumed.

export const CHUNK_BYTES = 16 * 2 ** 20;
const RETRY_SECONDS = [1, 2, 5, 10, 20, 30];

// A receipt for files that the server never got. It is told, so that its list of them is whole.
export async function refuse(form, batch, reason) {
  const body = new URLSearchParams(batch.flatMap(({ path }) => [["names", path], ["reasons", reason]]));
  const { status } = await request(form.dataset.refusedUrl, body, form.elements.csrfmiddlewaretoken.value);
  const refused = batch.map(({ path }) => ({ name: path, reason }));
  return { ids: [], duplicates: 0, refused, isUnlisted: status !== 200 };
}

// Resolves to the server's receipt, or to a refusal of the whole batch.
export async function send(form, batch, onProgress) {
  const token = form.elements.csrfmiddlewaretoken.value;
  const post = (url, body, progress) => persist(() => request(url, body, token, progress));
  const query = batch[0].encoding ? `?zip_encoding=${batch[0].encoding}` : "";
  try {
    if (batch[0].file.size > CHUNK_BYTES) return await inChunks(form, batch[0], post, onProgress, query);
    const body = new FormData();
    for (const { path, file } of batch) {
      body.append("paths", path);
      body.append("files", file, "file");
    }
    return await post(form.action + query, body, onProgress);
  } catch (error) {
    return refuse(form, batch, error.message);
  }
}

async function inChunks(form, { path, file }, post, onProgress, query) {
  const about = new URLSearchParams({ path, fingerprint: await fingerprint(file) });
  let { url, received } = await post(`${form.dataset.beginUrl}?size=${file.size}`, about);
  while (received < file.size) {
    const chunk = file.slice(received, received + CHUNK_BYTES, "application/octet-stream");
    ({ received } = await post(`${url}?offset=${received}`, chunk, (sent) => onProgress(received + sent)));
  }
  return post(url + query, null);
}

// Sibling tiles of a survey can share a name, a size and even a date, so some bytes count too.
async function fingerprint(file) {
  let sum = 0;
  for (let part = 1; part < 16; part++) {
    const start = Math.floor((file.size * part) / 16);
    const bytes = new Uint8Array(await file.slice(start, start + 4096).arrayBuffer());
    for (const byte of bytes) sum = (Math.imul(sum, 31) + byte) | 0;
  }
  return `${file.lastModified} ${sum}`;
}

async function persist(attempt) {
  for (const [number, pause] of [...RETRY_SECONDS, 0].entries()) {
    const { status, response } = await attempt();
    if (status === 200 && response) return { ...response, wasRepeated: number > 0 };
    if (status && status < 500) {
      throw new Error(response?.error ?? "The upload was refused. Reload the page and add it again.");
    }
    await new Promise((resume) => setTimeout(resume, pause * 1000));
  }
  throw new Error("The file did not reach the server, or could not be stored. Add it again to carry on.");
}

// fetch cannot report an upload's progress.
function request(url, body, token, onProgress) {
  return new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", url);
    xhr.responseType = "json";
    xhr.setRequestHeader("Accept", "application/json");
    xhr.setRequestHeader("X-CSRFToken", token);
    xhr.upload.onprogress = (event) => onProgress?.(event.loaded);
    xhr.onloadend = () => resolve(xhr);
    xhr.send(body);
  });
}
