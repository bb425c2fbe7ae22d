// Answering one point of an accuracy check, by key or by button.

const RETRY_MS = 2000;
const form = document.querySelector(".checking");
let isSending = false;

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSending) return; // A second key would answer the same point again.
  isSending = true;
  event.submitter.ariaBusy = "true";
  const body = new FormData(form, event.submitter);
  let answer;
  while (!(answer = await fetch("", { method: "POST", body }).catch(() => null))) {
    document.getElementById("unreachable").hidden = false;
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  location.assign(answer.url);
});

addEventListener("pageshow", () => (isSending = false));

document.addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey || isSending) return;
  const controls = [...form.querySelectorAll("[aria-keyshortcuts]")];
  controls.find((control) => control.ariaKeyShortcuts.toLowerCase() === key.toLowerCase())?.click();
});
