// Lays `input.page` out at each of `input.widths`, and leaves what is wrong with it in an
// output element. A frame can be as narrow as a phone, which a headless window cannot.

const SMALLEST_PIXELS = 10;
const LEAST_CONTRAST = 4.5;

function luminance(colour) {
  const [red, green, blue] = colour.match(/[\d.]+/g).map((level) => ((level / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function contrast(one, other) {
  const [darker, lighter] = [luminance(one), luminance(other)].sort((a, b) => a - b);
  return (lighter + 0.05) / (darker + 0.05);
}

function* chartProblems(chart) {
  const bounds = chart.getBoundingClientRect();
  const paper = getComputedStyle(chart.querySelector("rect")).fill;
  const labels = [...chart.querySelectorAll("text")]
    .map((node) => ({ node, text: node.textContent.trim(), box: node.getBoundingClientRect() }))
    .filter(({ text }) => text);
  for (const [index, { node, text, box }] of labels.entries()) {
    const style = getComputedStyle(node);
    const spill = Math.max(bounds.left - box.left, box.right - bounds.right, bounds.top - box.top, box.bottom - bounds.bottom);
    if (spill > 0.5) yield `${text} is clipped`;
    if (parseFloat(style.fontSize) * node.getScreenCTM().a < SMALLEST_PIXELS) yield `${text} is too small`;
    if (contrast(style.fill, paper) < LEAST_CONTRAST) yield `${text} is too faint`;
    for (const other of labels.slice(index + 1)) {
      const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
      const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
      if (across > 0 && down > 1) yield `${text} overlaps ${other.text}`;
    }
  }
}

function inspect(width) {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.style = `width: ${width}px; height: 800px; border: 0`;
  frame.scrolling = "no";
  const page = frame.contentDocument;
  page.write(input.page);
  page.close();
  page.querySelectorAll("details").forEach((details) => (details.open = true));

  const charts = [...page.querySelectorAll("svg")].filter((chart) => chart.checkVisibility());
  const problems = charts.flatMap((chart) => [...chartProblems(chart)].map((problem) => `${chart.ariaLabel}: ${problem}`));
  if (page.documentElement.scrollWidth > width) problems.push("the page scrolls sideways");
  if (page.querySelector("[src], link:not([href^='data:'])")) problems.push("the page needs another file");
  const papers = [getComputedStyle(page.body).backgroundColor, ...charts.map((chart) => getComputedStyle(chart.querySelector("rect")).fill)];
  if (new Set(papers).size > 1) problems.push("a chart's paper differs from the page's");
  return { width, problems, charts: charts.length, isDark: luminance(papers[0]) < 0.5 };
}

const found = JSON.stringify(input.widths.map(inspect));
document.body.replaceChildren(Object.assign(document.createElement("output"), { textContent: found }));
