// Accepting and correcting suggestions. A card keeps its place, so nothing moves under the keys.
import { TICK, allTicks, watchTicks } from "../ticks.js";
import { Decisions } from "./decisions.js";

const RESUME = "review by keyboard";

export function review(list) {
  const cards = [...list.children];
  const tray = document.querySelector("[data-decisions]");
  const decisions = tray && new Decisions(list.dataset.review, tray);
  const ticked = () => cards.filter((card) => card.querySelector(`${TICK}:checked`));
  const isDone = (card) => card.classList.contains("done");
  let [current, isTouched] = [cards[0], false];

  // Newer suggestions come by themselves only where that takes nothing away.
  const showFresh = () => {
    if (list.contains(document.activeElement)) sessionStorage.setItem(RESUME, true);
    location.reload();
  };
  document.addEventListener("click", ({ target }) => target.matches("[data-fresh]") && showFresh());
  document.addEventListener("htmx:load", () => {
    const isUploading = document.querySelector("[data-upload-report]:not([hidden]) :is(progress:not([hidden]), form, dd)");
    const isFree = !decisions?.busy && !isUploading && (!isTouched || cards.every(isDone));
    if (isFree && document.querySelector("[data-fresh]")) showFresh();
  });
  if (!tray) return;

  function show() {
    const count = ticked().length;
    tray.querySelector("[role=status]").textContent = count ? `${count} selected` : current.ariaLabel;
    for (const card of cards) card.classList.toggle("current", card === current && !count);
  }

  function tick(wanted) {
    for (const box of allTicks()) box.checked = wanted;
    isTouched = true;
    show();
  }

  function decide(labelOf, chosen = ticked().length ? ticked() : [current]) {
    decisions.send(chosen.map((card) => [card, labelOf(card)]));
    if (chosen.some((card) => ticked().includes(card))) tick(false);
    isTouched = true;
    const later = cards.slice(cards.indexOf(chosen.at(-1)) + 1);
    return later.find((card) => !isDone(card)) ?? chosen.at(-1);
  }

  // Accepting never replaces a label that a person has given.
  function accept() {
    const open = (ticked().length ? ticked() : [current]).filter((card) => !card.matches(".done, .decided"));
    if (open.length) decide((card) => card.dataset.suggestion, open).focus();
    tick(false);
  }

  const columns = () => getComputedStyle(list).gridTemplateColumns.split(" ").length;
  const move = (by) => cards[cards.indexOf(current) + by]?.focus();
  const keys = {
    ArrowLeft: () => move(-1),
    ArrowRight: () => move(1),
    ArrowUp: () => move(-columns()),
    ArrowDown: () => move(columns()),
    Enter: accept,
    " ": () => current.querySelector(TICK).click(),
    Escape: () => tick(false),
    c: () => tray.elements.label.focus(),
    u: () => decisions.undo()?.focus(),
    r: () => document.querySelector("[data-fresh]")?.click(),
  };
  for (const { textContent, dataset } of document.querySelectorAll("[data-key-for]")) {
    keys[textContent] = () => decide(() => dataset.keyFor).focus();
  }

  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (target === tray.elements.label && key === "Escape") return current.focus();
    const action = keys[key] ?? keys[key.toLowerCase()];
    const isOurs = target.matches(`body, .verdicts > li, ${TICK}`) || (key.length === 1 && key !== " " && target.matches("a, button"));
    if (!action || !isOurs || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat || key.startsWith("Arrow")) action();
  });
  list.addEventListener("focusin", ({ target }) => {
    current = target.closest(".verdicts > li");
    isTouched = true;
    show();
  });
  list.addEventListener("click", ({ target }) => {
    const [button, card] = [target.closest("button"), target.closest(".verdicts > li")];
    if (button?.matches("[data-undo]")) decisions.undo(card)?.focus({ preventScroll: true });
    else if (button) decide(() => button.dataset.label, [card]).focus({ preventScroll: true });
  });
  tray.querySelector("[data-accept]").addEventListener("click", accept);
  tray.querySelector("[data-select=all]").addEventListener("click", () => tick(true));
  tray.querySelector("[data-select=none]").addEventListener("click", () => tick(false));
  tray.elements.label.addEventListener("focus", () => (isTouched = true));
  tray.addEventListener("submit", (event) => {
    event.preventDefault();
    const label = tray.elements.label.value.trim();
    const known = [...tray.elements.label.list.options].map(({ value }) => value);
    const begun = known.filter((name) => name.toLowerCase().startsWith(label.toLowerCase()));
    const meant = begun.find((name) => name.length === label.length) ?? (begun.length === 1 ? begun[0] : null);
    if (!label || !(meant || confirm(`Make “${label}” a new class?`))) return;
    if (!meant) {
      tray.elements.label.list.append(new Option("", label));
      decisions.newClasses.add(label);
    }
    decide(() => meant ?? label).focus();
    tray.elements.label.value = "";
  });
  // Decided cards have left the list, so the next page begins earlier.
  document.querySelector("[data-next-page]")?.addEventListener("click", ({ target }) => {
    const address = new URL(target.href);
    const gone = cards.filter((card) => isDone(card) && !card.dataset.before).length;
    address.searchParams.set("start", (target.dataset.start ??= address.searchParams.get("start")) - gone);
    target.href = address;
  });
  // A click on a picture would leave the focus on its link, where Enter opens it.
  watchTicks(() => {
    current.focus({ preventScroll: true });
    show();
  });
  show();
  if (sessionStorage.getItem(RESUME)) current.focus();
  sessionStorage.removeItem(RESUME);
}
