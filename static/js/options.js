// Options that take effect as soon as they are chosen, and keep the focus on the next page.
const OPTION = "[data-submit-on-change]";
const FOCUSED = "focused option";
const SLIDER_PAUSE_MS = 600;

export function watchOptions() {
  let keyed, pending;
  document.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (!target.matches(OPTION)) return;
    if (key === "Enter" && applyButton(target)) {
      event.preventDefault();
      submit(target);
    }
    if (key === "Escape") withdraw(target);
    keyed = target;
    setTimeout(() => (keyed = null));
  });
  // Arrow keys pass through the values of a closed menu or a slider, and none of those is a choice.
  document.addEventListener("change", ({ target }) => {
    if (!target.matches(OPTION)) return;
    clearTimeout(pending);
    if (target !== keyed) submit(target);
    else if (target.matches("select")) offerToApply(target);
    else pending = setTimeout(() => submit(target), SLIDER_PAUSE_MS);
  });
  // A value that was only passed through must not go along with the next change of the form.
  document.addEventListener("focusout", ({ target, relatedTarget }) => {
    const menu = target.matches(".apply") ? target.previousElementSibling : target;
    if (!relatedTarget || ![menu, applyButton(menu)].includes(relatedTarget)) withdraw(menu);
  });
  restoreFocus();
}

function withdraw(menu) {
  const button = applyButton(menu);
  if (!button) return;
  menu.selectedIndex = appliedIndex(menu);
  retire(button);
}

// Removing a button that has the focus would call for its removal again.
function retire(button) {
  button?.classList.remove("apply");
  setTimeout(() => button?.remove());
}

function submit(control) {
  if (control.matches(":focus-visible")) sessionStorage.setItem(FOCUSED, identity(control));
  retire(applyButton(control));
  control.form.requestSubmit();
}

function offerToApply(menu) {
  if (menu.selectedIndex === appliedIndex(menu)) return withdraw(menu);
  if (applyButton(menu)) return;
  const button = document.createElement("button");
  Object.assign(button, { type: "button", className: "button primary apply", textContent: "Apply" });
  button.addEventListener("pointerdown", (event) => event.preventDefault()); // The menu keeps the focus.
  button.addEventListener("click", () => {
    menu.focus();
    submit(menu);
  });
  menu.after(button);
}

function restoreFocus() {
  const wanted = sessionStorage.getItem(FOCUSED);
  sessionStorage.removeItem(FOCUSED);
  const control = [...document.querySelectorAll(OPTION)].find((one) => identity(one) === wanted);
  control?.closest("details")?.toggleAttribute("open", true);
  control?.focus();
}

const identity = (control) => `${control.name} ${control.ariaLabel}`;
const appliedIndex = (menu) => Math.max([...menu.options].findIndex((option) => option.defaultSelected), 0);
const applyButton = (menu) => (menu.nextElementSibling?.matches(".apply") ? menu.nextElementSibling : null);
