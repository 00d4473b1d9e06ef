// Replaces the page with a JSON account of the report in each of its frames.

const box = element => element.getBoundingClientRect();
const gap = (a, b) => Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom);
const sticksOut = (a, b) => Math.max(b.left - a.left, a.right - b.right, b.top - a.top, a.bottom - b.bottom) > 2;
const heading = element => element.closest("section")?.querySelector("h2").textContent;
const style = element => element.ownerDocument.defaultView.getComputedStyle(element);
const isSlanted = text => Math.abs(text.getScreenCTM().a * text.getScreenCTM().b) > 0.01;
const fontPixels = text => parseFloat(style(text).fontSize) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b);

function inkOf(element) {
  const range = element.ownerDocument.createRange();
  range.selectNodeContents(element);
  return range.getBoundingClientRect();
}

function overlaps(text) {
  const others = [...text.ownerSVGElement.querySelectorAll("text")].filter(other => other !== text && !isSlanted(other));
  return !isSlanted(text) && others.some(other => gap(box(text), box(other)) < -2);
}

function isCramped(cell) {
  const lines = inkOf(cell).height / parseFloat(style(cell).lineHeight);
  return lines > 7 && box(cell).width < 200;
}

function isOutOfLine(cell) {
  const first = cell.closest("table").rows[1].cells[cell.cellIndex];
  return style(cell).display === "table-cell" && Math.abs(inkOf(cell).right - inkOf(first).right) > 1;
}

function measure({ contentDocument: page, clientWidth }) {
  const all = selector => [...page.querySelectorAll(selector)];
  const where = (selector, isFlawed) => all(selector).filter(isFlawed).map(each => `${heading(each)}: ${each.textContent}`);
  return {
    title: page.title,
    text: page.body.innerText,
    kinds: all("section").map(section => section.className),
    tops: Object.fromEntries(all("section").map(section => [heading(section), box(section).top])),
    scrolling: all(".scroll").filter(each => each.scrollWidth > each.clientWidth + 1).map(heading),
    flaws: {
      "beyond the window": page.documentElement.scrollWidth > clientWidth,
      "broken picture": where("img", image => !image.naturalWidth || box(image).width < 90),
      "caption away from its picture": where("figcaption", caption => {
        const distance = gap(box(caption), box(caption.previousElementSibling));
        return distance < -1 || distance > 12;
      }),
      "tiny text in a plot": where("svg text", text => fontPixels(text) < 8),
      "clipped text in a plot": where("svg text", text => sticksOut(box(text), box(text.ownerSVGElement))),
      "overlapping text in a plot": where("svg text", overlaps),
      "cramped cell": where("td, th", isCramped),
      "number out of line": where("td.number", isOutOfLine),
      "option split in two": where(".option", option => inkOf(option).height > 1.5 * parseFloat(style(option).lineHeight)),
    },
  };
}

onload = () => (document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(measure)));
