"""What a browser's page has on its screen."""

TEXT_ON_SCREEN = """root => {
    const top = document.querySelector("nav")?.getBoundingClientRect();
    const covered = top && top.top <= 0 ? top.bottom : 0;
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), range = new Range();
    let text = "";
    while (walker.nextNode()) {
        range.selectNode(walker.currentNode);
        const box = range.getBoundingClientRect();
        const inside = box.top >= covered && box.bottom <= innerHeight && box.right <= innerWidth;
        const shown = inside && walker.currentNode.parentElement.checkVisibility();
        text += shown ? walker.currentNode.data : " ";
    }
    return text;
}"""

CUT_OFF = """() => [...document.querySelectorAll("body *")].filter(each => {
    const box = each.getBoundingClientRect();
    const scrolls = each.scrollWidth > each.clientWidth + 1
        && getComputedStyle(each).overflowX != "visible";
    return each.checkVisibility() && (box.right > innerWidth + 1 || box.left < -1 || scrolls);
}).map(each => each.outerHTML.slice(0, 120))"""


def on_screen(page, selector="body"):
    """The text that can be read without scrolling or unfolding."""
    return " ".join(page.locator(selector).evaluate(TEXT_ON_SCREEN).split())


def cut_off(page):
    """The elements that reach past a side of the screen, or that scroll sideways."""
    return page.evaluate(CUT_OFF)


def middle(locator, axis="x"):
    box = locator.bounding_box()
    return box[axis] + box["width" if axis == "x" else "height"] / 2


def elements(page):
    """Each element's tag and the names of its attributes."""
    script = "all => all.map(each => [each.tagName, ...each.getAttributeNames()].join())"
    return sorted(page.locator("*").evaluate_all(script))
