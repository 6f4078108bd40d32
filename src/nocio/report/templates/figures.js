const axis = {automargin: true, gridcolor: "#e9edf1", linecolor: "#c5ccd4", zeroline: false, title: {standoff: 8}};
const marks = document.body.dataset.marks;
const template = {
  layout: {
    colorway: {{ palette | tojson }},
    font: {family: "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", size: 12, color: "#1d2630"},
    margin: {l: 10, r: 12, t: 34, b: 10},
    legend: {orientation: "h", x: 0, xref: "container", y: 0, yref: "container", yanchor: "bottom", tracegroupgap: 0},
    hoverlabel: {namelength: -1},
    hovermode: "closest",
    // On a phone, a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    xaxis: axis,
    yaxis: axis,
  },
};
// Inside the figure, so that a saved copy carries it too.
const stamp = {
  text: marks, xref: "paper", yref: "paper", x: 0, y: 1, xanchor: "left", yanchor: "bottom", yshift: 16,
  showarrow: false, font: {size: 10, color: "#a33c00"},
};

for (const plot of document.querySelectorAll(".plot")) {
  const {data, layout = {}} = JSON.parse(plot.nextElementSibling.textContent);
  const annotations = [...(layout.annotations ?? []), ...(marks ? [stamp] : [])];
  Plotly.newPlot(plot, data, {...layout, template, annotations}, {
    responsive: true,
    displaylogo: false,
    typesetMath: false,
    modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
    toImageButtonOptions: {format: "svg", filename: plot.dataset.name, width: null, height: null},
  });
}
// A figure drawn inside a closed <details> has no width yet.
addEventListener("toggle", (event) => {
  if (event.target.open) event.target.querySelectorAll(".plot").forEach((plot) => Plotly.Plots.resize(plot));
}, true);
if (marks) document.querySelectorAll(".table").forEach((table) => (table.dataset.marks = marks));
