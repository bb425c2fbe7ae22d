// Search with an image that is picked, dropped or pasted.

export function queryZone(form) {
  const input = form.elements.query;
  const receive = ({ files }) => {
    if (!files.length) return;
    const one = new DataTransfer();
    one.items.add(files[0]);
    input.files = one.files;
    form.requestSubmit();
  };
  input.addEventListener("change", () => receive(input));
  document.addEventListener("paste", (event) => receive(event.clipboardData));
  return { form, receive };
}
