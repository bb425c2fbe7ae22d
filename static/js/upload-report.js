// The progress and outcome of an upload, in words.

const size = (items) => items.reduce((total, { file }) => total + (file?.size ?? 0), 0);
const number = (count) => count.toLocaleString("en");

export class UploadReport {
  #listings = 0;
  #inFlight = new Map();
  #added = new Set();
  #unlisted = new Map();
  #questions = new Map();
  #tally = { files: 0, settled: 0 };

  constructor(element) {
    this.element = element;
    this.text = element.querySelector("[role=status]");
    this.bar = element.querySelector("progress");
    this.reasons = element.querySelector("dl");
  }

  get busy() {
    return this.#listings > 0 || this.#tally.settled < this.#tally.files;
  }

  get isListing() {
    return this.#listings > 0;
  }

  askForEncoding(path, readings, onChoice) {
    const question = this.element.querySelector("template").content.firstElementChild.cloneNode(true);
    this.#questions.get(path)?.remove();
    this.#questions.set(path, question);
    question.querySelector("strong").textContent = path;
    question.elements.encoding.append(...readings.map(([code, text]) => new Option(text, code)));
    question.addEventListener("submit", (event) => {
      event.preventDefault();
      question.remove();
      (this.element.querySelector("select") ?? this.text).focus();
      onChoice(question.elements.encoding.value);
    });
    this.element.append(question);
  }

  begin() {
    if (!this.busy) {
      this.#tally = { files: 0, settled: 0, bytes: 0, sent: 0, stored: 0, duplicates: 0, refused: 0, sidecars: 0 };
      this.#added.clear();
    }
    this.#listings += 1;
    this.#show();
  }

  end() {
    this.#listings -= 1;
    this.#show();
  }

  expect(item) {
    this.#tally.files += 1;
    this.#tally.bytes += size([item]);
  }

  sending(batch, bytes) {
    this.#inFlight.set(batch, bytes);
    this.#show();
  }

  settle(batch, { ids, duplicates, refused, sidecars = 0, isUnlisted, wasRepeated }) {
    const tally = this.#tally;
    this.#inFlight.delete(batch);
    tally.settled += batch.length;
    tally.sent += size(batch);
    for (const id of ids) this.#added.add(String(id));
    // A try whose answer was lost may itself have added them.
    tally[wasRepeated ? "stored" : "duplicates"] += duplicates;
    tally.refused += refused.length;
    tally.sidecars += sidecars;
    // The server lists the others. These stay here until they are tried again.
    for (const { path } of batch) this.#unlisted.delete(path);
    for (const { name, reason } of isUnlisted ? refused : []) this.#unlisted.set(name, reason);
    const line = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    this.reasons.replaceChildren(...[...this.#unlisted].flatMap(([name, why]) => [line("dt", name), line("dd", why)]));
    this.#show();
  }

  failed(ids) {
    const count = ids.filter((id) => this.#added.delete(id)).length;
    if (!count) return;
    this.#tally.refused += count;
    this.#show();
  }

  #show() {
    const { files, settled, bytes, sent, stored, duplicates, refused, sidecars } = this.#tally;
    const outcome = [
      (this.#added.size || !(stored || sidecars)) && `${number(this.#added.size)} added`,
      stored && `${number(stored)} safely stored after a lost connection`,
      duplicates && `${number(duplicates)} already in this collection`,
      sidecars && `${number(sidecars)} ${sidecars === 1 ? "file paired with its image" : "files paired with their images"}`,
      refused && `${number(refused)} not added`,
    ];
    this.text.textContent = this.busy
      ? `Uploading: ${number(settled)} of ${number(files)} files`
      : `Upload finished: ${outcome.filter(Boolean).join(", ")}.`;
    this.bar.max = bytes || 1;
    this.bar.value = [...this.#inFlight.values()].reduce((a, b) => a + b, sent);
    this.bar.hidden = !this.busy;
    this.reasons.hidden = !this.#unlisted.size;
    this.element.classList.toggle("warning", this.#unlisted.size > 0);
    this.element.hidden = false;
  }
}
