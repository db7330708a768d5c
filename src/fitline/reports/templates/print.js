// Paper cannot be unfolded, so everything is opened for printing.
window.addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open])")];
  closed.forEach((details) => (details.open = true));
  const restore = () => closed.forEach((details) => (details.open = false));
  window.addEventListener("afterprint", restore, { once: true });
});
