"""A hasty hand."""

GAPS_MS = [50, 150, 300, 600, 1000]


def posts_of(page):
    """A list that gains the address of each form that the page sends."""
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and "/visit/" not in sent.url and posts.append(sent.url))
    return posts


def tap_twice(page, button, gap_ms, *, touch):
    """Both taps go to one point of the screen, whatever is there by the second. Each bears its true time."""
    button.click(trial=True)
    box = button.bounding_box()
    point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    device = page.context.new_cdp_session(page)
    first = page.evaluate("(performance.timeOrigin + performance.now()) / 1000")
    for count, after_ms in enumerate([0, gap_ms], 1):
        page.wait_for_timeout(after_ms)
        at = {"timestamp": first + after_ms / 1000}
        if touch:
            device.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [point], **at})
            device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": [], **at})
        else:
            for step in ("mousePressed", "mouseReleased"):
                press = {"type": step, "button": "left", "clickCount": count}
                device.send("Input.dispatchMouseEvent", press | point | at)
    device.detach()
