// Sends labels in the order in which they were given. Sending one twice is safe.

const RETRY_SECONDS = [1, 2, 5];

export class Decisions {
  #queue = Promise.resolve();
  #unsent = 0;
  #history = [];
  newClasses = new Set(); // the labels that may be no class yet, or no longer

  constructor(url, tray) {
    this.url = url;
    this.token = tray.elements.csrfmiddlewaretoken.value;
    this.alert = tray.querySelector("[role=alert]");
    addEventListener("beforeunload", (event) => this.busy && event.preventDefault());
  }

  get busy() {
    return this.#unsent > 0;
  }

  // `pairs` are [card, label].
  send(pairs) {
    this.#history.push(pairs.map(([card]) => card));
    for (const [card] of pairs) card.dataset.before ??= card.dataset.given;
    this.#enqueue(pairs);
  }

  // Of one card, or else of the latest decision. A label from before this page is taken away.
  undo(card) {
    const cards = card ? [card] : this.#history.pop();
    if (!cards) return this.#say("There is nothing to undo on this page. Earlier labels are under Decided.");
    for (const one of cards) this.newClasses.add((one.dataset.before ??= ""));
    this.#enqueue(cards.map((one) => [one, one.dataset.before]));
    return cards[0];
  }

  #enqueue(pairs) {
    for (const [card, label] of pairs) {
      show(card, label, true);
      card.querySelector(".unsaved").hidden = true;
    }
    this.#unsent += 1;
    this.alert.hidden = true;
    this.#queue = this.#queue.then(async () => {
      try {
        const stored = await this.#post(pairs.map(([{ dataset }, label]) => [Number(dataset.image), label, dataset.given, this.newClasses.has(label)]));
        for (const [{ dataset }] of pairs) dataset.given = stored[dataset.image] ?? dataset.given;
        const gone = pairs.filter(([{ dataset }]) => !(dataset.image in stored));
        if (gone.length) this.#say("An image has been deleted, and so got no label.", gone);
      } catch (error) {
        this.#say(error.message, pairs);
      }
      for (const [card] of pairs) show(card, card.dataset.given, false);
      this.#unsent -= 1;
      htmx.trigger(document.body, "decided");
    });
  }

  async #post(rows) {
    const headers = { Accept: "application/json", "X-CSRFToken": this.token };
    for (const pause of [...RETRY_SECONDS, 0]) {
      const answer = await fetch(this.url, { method: "POST", headers, body: JSON.stringify(rows) }).catch(() => null);
      const body = await answer?.json().catch(() => null);
      if (answer?.ok && body) return body;
      if (answer?.status >= 400 && answer.status < 500) throw new Error(body?.error ?? "That was not saved. Reload the page.");
      await new Promise((resume) => setTimeout(resume, pause * 1000));
    }
    throw new Error("The site cannot be reached, so that may not have been saved. Try again.");
  }

  // The next decision hides the message, so its cards keep a mark.
  #say(message, pairs = []) {
    for (const [card] of pairs) Object.assign(card.querySelector(".unsaved"), { title: message, hidden: false });
    Object.assign(this.alert, { textContent: message, hidden: false });
  }
}

function show(card, label, isSending) {
  card.querySelector(".given").textContent = label;
  card.classList.toggle("done", label !== card.dataset.before);
  card.classList.toggle("decided", card.classList.contains("decided") && label !== "");
  card.classList.toggle("sending", isSending);
}
