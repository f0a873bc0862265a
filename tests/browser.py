"""Opens a report in Chromium, and finds what would be wrong with it on a screen or on paper."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

FAULTS = """() => {
  const faults = [];
  document.querySelectorAll("details").forEach(part => part.open = true);
  if (document.documentElement.scrollWidth > innerWidth) faults.push("sideways scrolling");
  if (/\\b(nan|NaN|NaT)\\b/.test(document.body.textContent)) faults.push("a missing value shows");
  for (const figure of document.querySelectorAll("figure")) {
    const svg = figure.querySelector("svg"), frame = svg.getBoundingClientRect();
    const say = fault => faults.push(`${figure.id}: ${fault}`);
    if (!svg.getAttribute("aria-label")) say("no name");
    if (!figure.querySelector("tbody td")) say("no numbers");
    const labels = [...svg.querySelectorAll("text")].filter(text => text.textContent.trim());
    const boxes = labels.map(text => text.getBoundingClientRect());
    labels.forEach((text, at) => {
      const box = boxes[at], size = parseFloat(getComputedStyle(text).fontSize);
      if (size * text.getScreenCTM().a < 9) say(`small: ${text.textContent}`);
      if (box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 2)
        say(`cut off: ${text.textContent}`);
      boxes.slice(0, at).forEach((other, before) => {
        const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
        const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
        if (across > 1 && down > 1) say(`${text.textContent} is on ${labels[before].textContent}`);
      });
    });
  }
  for (const link of document.querySelectorAll("a"))
    if (!document.getElementById(link.hash.slice(1))) faults.push(`a dead link: ${link.hash}`);
  for (const section of document.querySelectorAll("section"))
    if (!section.querySelector("a[href='#contents']")) faults.push(`no way back: ${section.id}`);
  scrollTo(0, document.body.scrollHeight / 2);
  const back = document.querySelector("a[href='#contents']").getBoundingClientRect();
  if (back.top < 0 && !matchMedia("print").matches) faults.push("the way back is out of sight");
  return faults;
}"""
# A phone, a laptop, and the printed width of A4.
VIEWS = ((390, "screen"), (1280, "screen"), (718, "print"))


@contextmanager
def opened(path):
    """The page. Any request or error fails."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    events = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda fault: events.append(fault))
        page.on("request", lambda ask: ask.url.startswith("data:") or events.append(ask.url))
        page.goto(path.as_uri())
        yield page
    assert events == [path.as_uri()]


def faults_of(page):
    found = []
    for width, media in VIEWS:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        found += [f"{width}: {fault}" for fault in page.evaluate(FAULTS)]
    return found
