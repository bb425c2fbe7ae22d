// The progress and outcome of an upload, in words.

const size = (items) => items.reduce((total, { file }) => total + (file?.size ?? 0), 0);
const number = (count) => count.toLocaleString("en");

export class UploadReport {
  #listings = 0;
  #inFlight = new Map();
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

  begin() {
    if (!this.busy) {
      this.#tally = { files: 0, settled: 0, bytes: 0, sent: 0, added: 0, duplicates: 0, refused: 0 };
      this.reasons.replaceChildren();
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

  settle(batch, { added, duplicates, refused }) {
    const tally = this.#tally;
    this.#inFlight.delete(batch);
    tally.settled += batch.length;
    tally.sent += size(batch);
    tally.added += added;
    tally.duplicates += duplicates;
    tally.refused += refused.length;
    for (const { name, reason } of refused) {
      this.reasons.appendChild(document.createElement("dt")).textContent = name;
      this.reasons.appendChild(document.createElement("dd")).textContent = reason;
    }
    this.#show();
  }

  #show() {
    const { files, settled, bytes, sent, added, duplicates, refused } = this.#tally;
    const outcome = [
      `${number(added)} added`,
      duplicates && `${number(duplicates)} already in this collection`,
      refused && `${number(refused)} not added`,
    ];
    this.text.textContent = this.busy
      ? `Uploading: ${number(settled)} of ${number(files)} files`
      : `Upload finished: ${outcome.filter(Boolean).join(", ")}.`;
    this.bar.max = bytes || 1;
    this.bar.value = [...this.#inFlight.values()].reduce((a, b) => a + b, sent);
    this.bar.hidden = !this.busy;
    this.reasons.hidden = !refused;
    this.element.classList.toggle("warning", refused > 0);
    this.element.hidden = false;
  }
}
