// Draws each chart when it nears the screen, so that a page with many opens at once.
const options = { displayModeBar: false, responsive: true };
const draw = (chart) => {
  watcher.unobserve(chart);
  const { data, layout } = JSON.parse(chart.dataset.figure);
  Plotly.newPlot(chart, data, layout, options);
};
const watcher = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
  { rootMargin: "600px" },
);
document.querySelectorAll(".chart").forEach((chart) => watcher.observe(chart));
addEventListener("beforeprint", () => document.querySelectorAll(".chart:empty").forEach(draw));
