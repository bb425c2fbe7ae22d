// Search with images that are picked, dropped or pasted.

const TEXT_BOX = "textarea, input:not([type=file], [type=checkbox], [type=range])";

export function queryZone(form) {
  const input = form.elements.query;
  const receive = ({ files, entries = [] }) => {
    if (!files.length) return;
    if (entries.some((entry) => entry?.isDirectory)) {
      form.querySelector("[role=status]").textContent = "That is a folder. Drop an image here.";
      return;
    }
    const transfer = new DataTransfer();
    for (const file of [...files]) transfer.items.add(file);
    input.files = transfer.files;
    form.requestSubmit();
  };
  for (const picker of [input, form.querySelector("[capture]")]) {
    picker.addEventListener("change", () => receive({ files: picker.files }));
  }
  // A spreadsheet copies a picture of its cells along with their text.
  document.addEventListener("paste", ({ target, clipboardData }) => {
    if (!target.matches?.(TEXT_BOX)) receive(clipboardData);
  });
  return { form, receive };
}
