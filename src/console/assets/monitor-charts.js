// This file is served concatenated after charts.js, whose helpers it uses.

function drawMonitorChart(element) {
  const { rows, unit, startsAtZero } = JSON.parse(element.dataset.monitor);
  const times = rows.map(({ at }) => Date.parse(at));
  const isDaily = times.at(-1) - times[0] >= (times.length - 1) * 20 * 3_600_000;
  const formatTime = createTimeFormatter(times, isDaily ? { timeZone: "UTC" } : { hour: "numeric", minute: "2-digit" });
  const listValues = (name, isIncluded = () => true) =>
    rows.map((row) => (row[name] === null || !isIncluded(row) ? null : row[name] * unit.factor));
  const showText = (name) => (_chart, _value, _seriesIndex, index) => rows.at(index ?? -1)[name];
  const getBandColour = () => `${getThemeColour("accent")}26`;
  const bound = { width: 0, points: { show: false } };
  const getRange = (_chart, min, max) => {
    const margin = 0.1 * (max - min || Math.abs(max) || 1);
    return [startsAtZero ? 0 : min - margin, max + margin];
  };
  createChart(element, {
    formatTime,
    timeLabel: isDaily ? "Day" : "Time",
    timeSpacing: isDaily ? 64 : 120,
    getRange,
    valueAxis: { size: 52, values: (_chart, ticks) => ticks.map((tick) => compactFormat.format(tick) + unit.suffix) },
    bands: [{ series: [2, 3], fill: getBandColour }],
    lines: [
      {
        label: "Value",
        values: listValues("value"),
        stroke: () => getThemeColour("accent"),
        width: 2,
        value: showText("valueText"),
        points: { show: rows.length === 1 },
      },
      {
        ...bound,
        label: "Expected",
        values: listValues("high"),
        fill: () => "transparent",
        class: "range",
        value: showText("rangeText"),
      },
      { ...bound, label: "", values: listValues("low"), class: "unlisted" },
      {
        label: "Alert",
        values: listValues("value", ({ status }) => status === "outlier" || status === "adopted"),
        stroke: () => getThemeColour("red"),
        paths: () => null,
        points: { show: true, size: 9, fill: () => getThemeColour("red") },
        class: "unlisted",
      },
    ],
  });
}

document.querySelectorAll("[data-monitor]").forEach(drawMonitorChart);
