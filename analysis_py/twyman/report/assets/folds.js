// A link to a folded part of the page opens it.
const unfold = (hash) => {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
};
addEventListener("click", (event) => unfold(event.target.closest("a[href^='#']")?.hash ?? ""));
unfold(location.hash);
