// Confirmation, automatic submission and busy marks, asked for by data attributes.

export function watchForms() {
  document.addEventListener("submit", (event) => {
    const control = event.submitter ?? event.target;
    const question = control.dataset.confirm;
    if (control.ariaBusy === "true" || (question && !confirm(question))) event.preventDefault();
    else control.ariaBusy = "true";
  });

  document.addEventListener("change", (event) => {
    event.target.closest("[data-submit-on-change]")?.requestSubmit();
  });

  document.addEventListener("htmx:load", (event) => {
    event.target.querySelector?.("[data-press-on-arrival]")?.click();
  });

  // The back button restores a page as it was left: mid-submission.
  addEventListener("pageshow", () => {
    for (const control of document.querySelectorAll("[aria-busy]")) {
      control.ariaBusy = null;
      control.reset?.();
    }
  });
}
