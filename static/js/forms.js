// Confirmation and busy marks, asked for by data attributes.

export function watchForms() {
  document.addEventListener("submit", (event) => {
    if (event.defaultPrevented || event.submitter?.matches("[data-download]")) return;
    const control = event.submitter ?? event.target;
    const question = control.dataset.confirm;
    if (control.ariaBusy === "true" || (question && !confirm(question))) event.preventDefault();
    else control.ariaBusy = "true";
  });

  document.addEventListener("click", ({ target }) => {
    if (target.matches("[data-print]")) print();
    if (target.matches("[data-copy]")) {
      // The newer clipboard API is missing on an office network without HTTPS.
      target.previousElementSibling.select();
      if (document.execCommand("copy")) target.textContent = "Copied";
    }
    if (target.dataset.tick) for (const box of document.querySelectorAll(target.dataset.tick)) box.checked = true;
  });

  document.addEventListener("htmx:load", (event) => {
    const button = event.target.querySelector?.("[data-press-on-arrival]");
    if (button) submitInPlace(button);
    event.target.querySelector?.("[data-follow-on-arrival]")?.click();
  });

  // What a page was watching has been deleted. Reloading says so, and ends the polling.
  document.addEventListener("htmx:responseError", ({ detail }) => {
    if (detail.xhr.status === 404 && detail.requestConfig.verb === "get") location.reload();
    else sayUnsaved(detail, detail.xhr.status === 404 ? "What it belongs to has been deleted." : "Try again.");
  });
  document.addEventListener("htmx:sendError", ({ detail }) => sayUnsaved(detail, "The site cannot be reached."));

  // Reloading a page that shows a new secret must not post again, and make another.
  const done = document.querySelector("[data-on-reload]");
  if (done) history.replaceState(null, "", done.href);
  // The back button restores a page as it was left: mid-submission.
  addEventListener("pageshow", () => {
    for (const control of document.querySelectorAll("[aria-busy]")) {
      control.ariaBusy = null;
      (control.form ?? control).reset();
    }
  });
}

function sayUnsaved({ elt, requestConfig }, why) {
  if (requestConfig.verb === "get") return;
  elt.parentElement.querySelector(":scope > .notice")?.remove();
  const notice = { className: "notice error", role: "alert", textContent: `That was not saved. ${why}` };
  elt.parentElement.append(Object.assign(document.createElement("p"), notice));
}

// The answer takes this page's place in the history, or going back would submit again.
async function submitInPlace(button) {
  button.ariaBusy = "true";
  const body = new FormData(button.form, button);
  const answer = await fetch(button.formAction, { method: "POST", body });
  location.replace(answer.url);
}
