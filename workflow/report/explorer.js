// Draws each .explorer from its JSON (nigra/report/interactive.py), and again whenever a menu changes.
for (const figure of document.querySelectorAll(".explorer")) {
  const data = JSON.parse(figure.querySelector("script").textContent);
  const [across, up, colour] = figure.querySelectorAll("select");
  const plot = figure.querySelector(".plot");
  // Plotly reads some HTML, templates and formulas in its labels.
  const label = (menu) => data.variables[menu.value].replace(/[&<>%$]/g, (mark) => `&#${mark.charCodeAt(0)};`);

  const draw = () => {
    const shaded = colour.value !== "";
    const traces = data.groups.map((group) => ({
      type: "scatter",
      mode: "markers",
      name: group.name,
      x: group.values[across.value],
      y: group.values[up.value],
      marker: {
        size: 8,
        opacity: 0.85,
        symbol: group.symbol,
        ...(shaded ? { color: group.values[colour.value], coloraxis: "coloraxis" } : { color: group.colour }),
      },
    }));
    const axis = (menu) => ({ title: { text: label(menu) }, automargin: true, zeroline: false });
    Plotly.react(
      plot,
      traces,
      {
        xaxis: axis(across),
        yaxis: axis(up),
        coloraxis: { colorscale: "Cividis", colorbar: { title: { text: shaded ? label(colour) : "", side: "right" } } },
        title: { text: figure.dataset.mark, x: 0, xref: "paper", font: { size: 12, color: "#8a4b00" } },
        // Its legend cannot draw a mark whose colour is a number.
        showlegend: !shaded,
        legend: { orientation: "h", y: -0.18 },
        font: { family: "system-ui, sans-serif" },
        margin: { t: 36, r: 10 },
        height: 480,
      },
      { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] },
    );
  };
  figure.addEventListener("change", draw);
  draw();
}
