// The plan, its history, and keeping the server in step with it.

import { merge } from "./merge.js";

const [RETRY_MS, MAX_STEPS] = [2000, 200];
const UNREACHABLE = "The site cannot be reached. Keep this page open: your changes will be saved when it can.";
const PREPARING = "The image is being prepared again. Keep this page open: your changes will then be saved.";

export class Session {
  #past = [];
  #future = [];
  #saved; // The plan that the server has, and its version.
  #sending = false;
  #next = null;
  isCutOff = false;

  constructor(facts, token, onChange, onProblem) {
    Object.assign(this, { url: facts.url, token, onChange, onProblem });
    this.answer = facts;
    this.plan = facts.plan;
    this.#saved = { plan: facts.plan, version: facts.version };
    addEventListener("beforeunload", (event) => this.isSaved || event.preventDefault());
  }

  get isSaved() {
    return this.plan === this.#saved.plan && !this.#sending;
  }

  // Once the server has every change. A later action, or a refusal, drops this one.
  whenSaved(action) {
    if (this.isSaved) action();
    else this.#next = action;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  change(parts, { sameStep = false } = {}) {
    if (!sameStep) this.#past = [...this.#past.slice(-MAX_STEPS), this.plan];
    this.#future = [];
    this.#become({ ...this.plan, ...parts });
  }

  undo() {
    if (!this.canUndo) return;
    this.#future.push(this.plan);
    this.#become(this.#past.pop());
  }

  redo() {
    if (!this.canRedo) return;
    this.#past.push(this.plan);
    this.#become(this.#future.pop());
  }

  // Take up what another tab has saved, before building on an older plan.
  async catchUp() {
    if (!this.isSaved) return;
    const known = this.#saved;
    const latest = await this.request(`${this.url}latest/?version=${known.version}`).catch(() => null);
    if (!latest?.plan || !this.isSaved || this.#saved !== known) return;
    this.#rebase(known.plan, latest);
    [this.plan, this.answer] = [latest.plan, latest];
    this.onChange();
  }

  // The answer to a request, or null if none came. A refusal is thrown.
  async request(url, body) {
    const headers = { Accept: "application/json", "X-CSRFToken": this.token };
    if (typeof body === "string") headers["Content-Type"] = "application/json";
    const response = await fetch(url, { method: body ? "POST" : "GET", headers, body }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (answer?.error) throw new Error(answer.error);
    if (response?.status === 404) throw new Error("This partition has been deleted.");
    if (!answer && response?.status >= 400 && response.status <= 500) {
      throw new Error("The change could not be saved. Reload the page and try again.");
    }
    return answer ?? null;
  }

  #become(plan) {
    this.plan = plan;
    this.onChange();
    this.#send();
  }

  // One request at a time. Changes made meanwhile go together in the next.
  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    let refusal;
    try {
      while (this.plan !== this.#saved.plan) await this.#save(this.plan);
    } catch (error) {
      this.plan = this.#saved.plan;
      if (this.#past.includes(this.plan)) this.#past.length = this.#past.lastIndexOf(this.plan);
      refusal = error.message;
    }
    this.#sending = false;
    this.onChange();
    const next = this.#next;
    this.#next = null;
    if (refusal) this.onProblem(refusal);
    else next?.();
  }

  async #save(plan) {
    const send = () => this.request(`${this.url}plan/?version=${this.#saved.version}`, JSON.stringify(plan));
    let answer;
    try {
      // It may have been saved all the same, so this very plan is sent until its fate is known.
      while (!(answer = await send()) || answer.isPreparing) {
        this.isCutOff = true;
        this.onProblem(answer ? PREPARING : UNREACHABLE);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    } finally {
      this.isCutOff = false;
    }
    if (answer.conflict) return this.#rebase(plan, answer.conflict);
    this.answer = answer;
    this.#saved = { plan, version: answer.version };
    this.onChange();
  }

  // Another tab has saved, or an answer was lost. Nothing of either plan may be lost with it.
  #rebase(sent, theirs) {
    const both = merge(this.#saved.plan, sent, theirs.plan);
    const rebased = (plan) => ({ ...merge(sent, plan, both) });
    this.#past = this.#past.map(rebased);
    this.#future = this.#future.map(rebased);
    this.plan = rebased(this.plan);
    this.#saved = { plan: theirs.plan, version: theirs.version };
  }
}
