// The plan, its history, and keeping the server in step with it.

export class Session {
  #history = [];
  #sending = false;

  constructor(facts, token, onAnswer, onRefusal) {
    Object.assign(this, { url: `${facts.url}plan/`, token, onAnswer, onRefusal });
    this.answer = facts;
    this.plan = facts.plan;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  change(parts, { sameStep = false } = {}) {
    if (!sameStep) this.#history.push(this.plan);
    this.plan = { ...this.plan, ...parts };
    this.#send();
  }

  undo() {
    if (!this.canUndo) return;
    this.plan = this.#history.pop();
    this.#send();
  }

  // One request at a time. Changes made meanwhile go together in the next.
  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      for (let sent; sent !== this.plan; ) {
        sent = this.plan;
        this.answer = await this.#post(sent);
        this.onAnswer();
      }
    } catch (error) {
      this.#history.pop();
      this.plan = this.answer.plan;
      this.onRefusal(error.message);
    }
    this.#sending = false;
  }

  async #post(plan) {
    const headers = { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": this.token };
    const answer = await fetch(this.url, { method: "POST", headers, body: JSON.stringify(plan) })
      .then((response) => response.json())
      .catch(() => ({ error: "The change could not be saved. Check the connection and try again." }));
    if (answer.error) throw new Error(answer.error);
    return answer;
  }
}
