// This file is served concatenated after uPlot.
const HEIGHT = 224;
const INTEGER_INCREMENTS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8].flatMap((unit) => [unit, 2 * unit, 5 * unit]);
const getThemeColour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Returns a function that formats the time at an index of `times`, which are in milliseconds. */
function createTimeFormatter(times, options) {
  const format = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", ...options });
  return (index) => (index in times ? format.format(times[index]) : "");
}

/** Days and runs are evenly spaced, so the x scale uses their indexes. */
function createChart(element, { formatTime, timeLabel, timeSpacing, getRange, valueAxis, lines, bands }) {
  const axis = {
    stroke: () => getThemeColour("faint"),
    font: `12px ${getComputedStyle(element).fontFamily}`,
    ticks: { show: false },
  };
  const indexes = [...lines[0].values.keys()];
  const chart = new uPlot(
    {
      width: element.clientWidth,
      height: HEIGHT,
      padding: [12, 0.4 * timeSpacing, 0, 0],
      cursor: { y: false, drag: { x: false } },
      scales: { x: { time: false }, y: { range: getRange } },
      axes: [
        {
          ...axis,
          size: 32,
          grid: { show: false },
          incrs: INTEGER_INCREMENTS,
          space: timeSpacing,
          values: (_chart, ticks) => ticks.map(formatTime),
        },
        {
          ...axis,
          size: 44,
          grid: { stroke: () => getThemeColour("line"), width: 1 },
          values: (_chart, ticks) => ticks.map(compactFormat.format),
          ...valueAxis,
        },
      ],
      series: [
        { label: timeLabel, value: (_chart, index) => formatTime(index ?? indexes.length - 1) },
        ...lines.map(({ values, ...line }) => line),
      ],
      bands,
    },
    [indexes, ...lines.map(({ values }) => values)],
    element,
  );
  new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: HEIGHT })).observe(element);
}

function drawCountChart(element) {
  const { step, series, seconds } = JSON.parse(element.dataset.chart);
  const isDaily = step === "day";
  const times = seconds.map((time) => 1000 * time);
  createChart(element, {
    formatTime: createTimeFormatter(times, isDaily ? { timeZone: "UTC" } : { hour: "numeric", minute: "2-digit" }),
    timeLabel: isDaily ? "Day" : "Run",
    timeSpacing: isDaily ? 64 : 120,
    getRange: (_chart, _min, max) => [0, max * 1.1 || 1],
    valueAxis: isDaily && { incrs: INTEGER_INCREMENTS },
    lines: series.map(({ label, values }, index) => {
      const getColour = () => getThemeColour(["accent", "amber", "green"][index]);
      return {
        label,
        values,
        stroke: getColour,
        width: index === 0 ? 2 : 1.5,
        dash: index === 2 ? [5, 3] : undefined,
        fill: index === 0 ? () => `${getColour()}18` : undefined,
        points: { show: !isDaily },
        value: (_chart, value) => (value ?? values.at(-1)).toLocaleString("en"),
      };
    }),
  });
}

document.querySelectorAll("[data-chart]").forEach(drawCountChart);
