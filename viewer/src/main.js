// Starts the page.

async function start() {
  const holder = /** @type {HTMLElement} */ (document.getElementById("data"));
  /** @type {Data.Data} */
  const data = JSON.parse(holder.textContent ?? "");
  if ("batch" in data) showBatch(data.batch);
  else await showRun(data);
  document.body.dataset.ready = "";
}

start().catch((error) => {
  document.body.append(hint(`This page cannot be shown: ${error}`));
  throw error;
});
