// Filters the index. The choices stand in the address, so that a filtered list can be linked to.
const form = document.querySelector(".filters");
const entries = [...document.querySelectorAll("a.entry")].map((element) => ({
  element,
  facets: JSON.parse(element.dataset.facets),
  words: element.querySelector(".title").textContent.toLowerCase(),
}));

function filter() {
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  for (const { element, facets, words } of entries) {
    element.hidden = !chosen.every(([name, value]) =>
      name === "find" ? words.includes(value.toLowerCase()) : facets[name].includes(value),
    );
  }
  const shown = entries.filter(({ element }) => !element.hidden).length;
  form.querySelector("output").value = `${shown} of ${entries.length} shown`;
  return new URLSearchParams(chosen);
}

function restore() {
  const chosen = new URLSearchParams(location.hash.slice(1));
  for (const field of form.querySelectorAll("[name]")) field.value = chosen.get(field.name) ?? "";
  filter();
}

form.addEventListener("input", () => history.replaceState(null, "", `#${filter()}`));
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", restore);
form.hidden = false;
restore();
