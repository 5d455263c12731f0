// Progressive enhancement: every page works without this script.
const POLL_INTERVAL_MS = 1000;
const DOUBLE_SUBMIT_MS = 5000;
const queryAll = (selector, root = document) => [...root.querySelectorAll(selector)];

const formats = {
  date: new Intl.DateTimeFormat(undefined, { dateStyle: "medium" }),
  time: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }),
};

function localizeTimes(root) {
  for (const time of queryAll("time", root)) {
    time.title = time.dateTime;
    time.textContent = formats[time.dataset.shows].format(new Date(time.dateTime));
  }
}

function initBulkSelection(form) {
  const checkboxes = queryAll("[name=id]", form);
  const [selectAll, everyMatch] = [form.querySelector("[data-ticks-all]"), form.elements.everyMatch];
  const updateControls = () => {
    const count = checkboxes.filter((checkbox) => checkbox.checked).length;
    selectAll.checked = count === checkboxes.length;
    selectAll.indeterminate = count > 0 && count < checkboxes.length;
    const countLabel = count > 0 ? `${count} ticked` : "Tick some to act on them";
    form.querySelector("output").value = everyMatch?.checked ? "Every page is ticked" : countLabel;
    for (const button of queryAll("[name=verb]", form)) button.disabled = count === 0;
  };
  form.addEventListener("change", ({ target }) => {
    if (target === selectAll || target === everyMatch)
      for (const checkbox of checkboxes) checkbox.checked = target.checked;
    if (everyMatch && checkboxes.some((checkbox) => !checkbox.checked)) everyMatch.checked = false;
    updateControls();
  });
  // Enter on a checkbox moves the focus to the bulk action bar, skipping the remaining rows.
  form.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.type === "checkbox") form.elements.note.focus();
  });
  addEventListener("pageshow", updateControls);
  selectAll.hidden = false;
  updateControls();
}

/** Submits `until` as the start of the selected day in the user's time zone. */
function sendLocalMidnight(input) {
  input.form.addEventListener("formdata", ({ formData }) => {
    const midnight = new Date(`${input.value}T00:00`);
    if (midnight.getTime()) formData.set("until", midnight.toISOString());
  });
}

/** The second request of a double click would conflict with the first. */
function preventDoubleSubmit(form) {
  let submittedAt = -Infinity;
  form.addEventListener("submit", (event) => {
    if (event.timeStamp - submittedAt < DOUBLE_SUBMIT_MS) event.preventDefault();
    else submittedAt = event.timeStamp;
  });
  addEventListener("pageshow", () => {
    submittedAt = -Infinity;
  });
}

function initFileDrop(form) {
  const status = form.querySelector("output");
  const showDragging = (isDragging) => form.classList.toggle("dragging", isDragging);
  const submitIfValid = () => form.checkValidity() && form.requestSubmit();
  // Listens on the window, because the browser would navigate to a file that is dropped outside the form.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    showDragging(true);
  });
  addEventListener("dragleave", () => showDragging(false));
  addEventListener("drop", (event) => {
    const { files } = event.dataTransfer;
    showDragging(false);
    if (files.length === 0) return;
    event.preventDefault();
    if (files.length > 1) {
      status.value = "Drop one file at a time.";
      return;
    }
    (event.target.closest?.(".field")?.control ?? form.elements.data).files = files;
    submitIfValid();
  });
  form.addEventListener("change", submitIfValid);
  form.addEventListener("submit", () => {
    status.value = "Checking…";
  });
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
}

async function fetchCurrentPage() {
  const response = await fetch(location.href).catch(() => undefined);
  if (!response || response.status === 429 || response.status >= 500) return undefined;
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Refreshes `element` while a run is in progress, and reloads the page when the run ends. */
async function pollLiveElement(element) {
  const latestPage = document.hidden ? undefined : await fetchCurrentPage().catch(() => undefined);
  if (latestPage) {
    const latestElement = latestPage.querySelector(`#${element.id}[data-live]`);
    if (!latestElement) return location.reload();
    localizeTimes(latestElement);
    if (latestElement.textContent !== element.textContent && !element.contains(document.activeElement)) {
      element.replaceChildren(...latestElement.childNodes);
    }
  }
  setTimeout(pollLiveElement, POLL_INTERVAL_MS, element);
}

localizeTimes(document);
queryAll(".bulk").forEach(initBulkSelection);
queryAll(".bulk, .acts").forEach(preventDoubleSubmit);
queryAll("[name=day]").forEach(sendLocalMidnight);
queryAll("[data-checks]").forEach(initFileDrop);
for (const element of queryAll("[data-live]")) setTimeout(pollLiveElement, POLL_INTERVAL_MS, element);

const narrowViewport = matchMedia("(max-width: 44rem)");
for (const filters of queryAll("details.filters")) {
  const updateCollapsed = () => {
    filters.open = !(narrowViewport.matches && "folds" in filters.dataset);
  };
  narrowViewport.addEventListener("change", updateCollapsed);
  updateCollapsed();
}
