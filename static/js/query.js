// Search with images that are picked, dropped or pasted.

export function queryZone(form) {
  const input = form.elements.query;
  const receive = ({ files, items }) => {
    if (!files.length) return;
    if (items?.[0].webkitGetAsEntry()?.isDirectory) {
      form.querySelector("[role=status]").textContent = "That is a folder. Drop an image here.";
      return;
    }
    input.files = files;
    form.requestSubmit();
  };
  for (const picker of [input, form.querySelector("[capture]")]) {
    picker.addEventListener("change", () => receive(picker));
  }
  document.addEventListener("paste", (event) => receive(event.clipboardData));
  return { form, receive };
}
