// Search with an image that is picked, dropped or pasted.

export function queryZone(form) {
  const input = form.elements.query;
  const receive = ({ files, items }) => {
    if (!files.length) return;
    if (items?.[0].webkitGetAsEntry()?.isDirectory) {
      form.querySelector("[role=status]").textContent = "That is a folder. Drop one image here.";
      return;
    }
    const one = new DataTransfer();
    one.items.add(files[0]);
    input.files = one.files;
    form.requestSubmit();
  };
  input.addEventListener("change", () => receive(input));
  document.addEventListener("paste", (event) => receive(event.clipboardData));
  return { form, receive };
}
