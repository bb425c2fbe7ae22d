// Confirmation, automatic submission and busy marks, asked for by data attributes.

export function watchForms() {
  document.addEventListener("submit", (event) => {
    if (event.defaultPrevented) return;
    const control = event.submitter ?? event.target;
    const question = control.dataset.confirm;
    if (control.ariaBusy === "true" || (question && !confirm(question))) event.preventDefault();
    else control.ariaBusy = "true";
  });

  document.addEventListener("change", (event) => {
    event.target.closest("[data-submit-on-change]")?.requestSubmit();
  });

  document.addEventListener("htmx:load", (event) => {
    const button = event.target.querySelector?.("[data-press-on-arrival]");
    if (button) submitInPlace(button);
    event.target.querySelector?.("[data-follow-on-arrival]")?.click();
  });

  // The back button restores a page as it was left: mid-submission.
  addEventListener("pageshow", () => {
    for (const control of document.querySelectorAll("[aria-busy]")) {
      control.ariaBusy = null;
      control.reset?.();
    }
  });
}

// The answer takes this page's place in the history, or going back would submit again.
async function submitInPlace(button) {
  button.ariaBusy = "true";
  const body = new FormData(button.form, button);
  const answer = await fetch(button.formAction, { method: "POST", body });
  location.replace(answer.url);
}
