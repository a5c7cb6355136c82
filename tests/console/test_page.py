"""The page in a real browser, against a real daemon."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage
from support.daemon import Daemon, wait_for

from livepick.simulate.stacks import Specimen, simulate_stack

MARKUP = "<img src=x onerror=document.title=1><b>&amp;'\""


@pytest.fixture
def shown(arrive):
    return arrive()


@pytest.fixture
def console(visit, url, shown):
    return visit(url).shows(shown.name)


def points(result, origin=None):
    return sorted((pick.x, pick.y) for pick in result.picks if origin in (None, pick.origin))


def empty_spot(result):
    grid = np.mgrid[60 : result.width - 60 : 10, 60 : result.height - 60 : 10].reshape(2, -1).T
    room = np.linalg.norm(grid[:, None] - points(result), axis=2).min(axis=1)
    return grid[room.argmax()]


def two_largest(mask):
    """The (x, y) pixels of the two largest patches, the left one first."""
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    largest = np.argsort(np.bincount(labels.ravel())[1:])[-2:] + 1
    patches = [np.argwhere(labels == label)[:, ::-1] for label in largest]
    return sorted(patches, key=lambda patch: patch[:, 0].mean())


@pytest.mark.parametrize("shape", [(700, 1300), (1300, 700)])
def test_a_pick_is_drawn_on_its_particle_at_any_zoom(daemon, arrive, visit, url, shape):
    centres = np.array([(180.0, 520.0), (250.0, 550.0)])
    y, x = np.indices(shape)
    pixels = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    for cx, cy in centres:
        pixels[np.hypot(x - cx, y - cy) < 14] -= 30
    result = arrive(pixels=pixels)
    daemon.client.correct(result, remove=points(result), add=centres, reviewed=True)
    console = visit(url).shows(result.name)
    console.page.mouse.move(*console.at(*centres.mean(axis=0)))
    console.drag(centres.mean(axis=0), np.divide(shape[::-1], 2))

    scales = []
    for _ in range(4):
        red, green, blue = np.moveaxis(console.picture(), 2, 0)
        rings = two_largest((red - blue > 60) & (green - blue > 50))
        console.page.keyboard.down("h")
        bare = console.picture()
        console.page.keyboard.up("h")
        assert (bare[..., 0] - bare[..., 2]).max() < 10
        left, right = (disc.mean(axis=0) for disc in two_largest(bare.max(axis=2) < 8))
        scales.append(np.linalg.norm(right - left) / np.linalg.norm(centres[1] - centres[0]))
        for ring, centre in zip(rings, (left, right), strict=True):
            # At the last zoom, half an image pixel's offset would be 1.6 or more.
            middle = (ring.min(axis=0) + ring.max(axis=0)) / 2
            assert middle == pytest.approx(centre, abs=1.2)
            radius = np.linalg.norm(ring - centre, axis=1).mean()
            assert radius == pytest.approx(20 * scales[-1], abs=1)
        console.page.mouse.wheel(0, -270)
    assert scales[0] < 0.6 and scales[-1] > 3


def test_clicks_add_and_remove_and_undo_takes_each_back(daemon, console, shown):
    wrong, missed = points(shown)[5], empty_spot(shown)
    console.click(wrong[0] + 6, wrong[1] - 6)
    console.click(*missed)
    console.legend("1 removed")
    console.legend("1 added")
    console.saved()
    stored = daemon.client.result(shown.name)
    assert stored.removed == [wrong]
    assert points(stored, "added")[0] == pytest.approx(missed, abs=1)

    console.press("z")
    console.legend("0 added")
    console.press("Control+z")
    console.legend("0 removed")
    console.saved()
    assert points(daemon.client.result(shown.name)) == points(shown)
    console.expect("#undo").to_be_disabled()


def test_a_second_click_takes_back_a_slip_without_teaching_it(daemon, console, shown):
    for _ in range(2):
        console.click(*empty_spot(shown))
    console.saved()
    stored = daemon.client.result(shown.name)
    assert (points(stored), stored.removed) == (points(shown), [])


def test_undo_returns_to_the_file_that_was_corrected(daemon, console, shown, arrive):
    console.click(*points(shown)[0])
    later = arrive()
    console.expect("#next").to_be_enabled()
    console.press("ArrowRight")
    console.shows(later.name).press("z")
    console.shows(shown.name).legend(f"{len(shown.picks)} picked")
    assert daemon.client.result(shown.name).removed == []


def test_reviewing_a_region_makes_a_model_that_waits_for_the_operator(daemon, console, shown):
    client = daemon.client
    client.sync()
    client.reset()
    client.pin(False)
    try:
        console.press("2")
        console.drag((20, 20), (640, 440))
        inside = [(x, y) for x, y in points(shown) if 21 < x < 639 and 21 < y < 439]
        for wrong in inside[:2]:
            console.click(*wrong)
        console.press("Enter")
        console.saved()
        version = client.sync().model_version
        stored = client.result(shown.name)
        assert version > 0
        assert stored.reviewed[0] == pytest.approx((20, 20, 640, 440), abs=1)
        assert set(points(stored, "confirmed")) >= set(inside[2:])
        assert sorted(stored.removed) == inside[:2]

        console.expect("#update").to_contain_text(f"Model {version} is ready")
        console.expect("#facts").to_contain_text("Untaught")
        console.press("u")
        console.expect("#facts").to_contain_text(f"Model {version}")

        console.press("m")
        console.expect("#model-title").to_have_text(f"Model {version}")
        console.page.click("#versions tr:has-text('Untaught') button")
        console.expect("#model-title").to_have_text("Untaught")
        assert client.status().model_version == 0
    finally:
        client.pin()
        client.reset()


def test_the_guide_leads_from_region_to_region(daemon, console):
    console.press("t")
    console.expect("#guide-title").to_have_text("Mend region 1")
    console.expect("#guide-confirm").to_be_visible()
    name = console.page.text_content("#name")
    before = daemon.client.result(name).reviewed
    console.press("Enter")
    console.expect("#guide-title").to_have_text("Mend region 2")
    console.expect("#guide-confirm").to_be_visible()
    assert len(daemon.client.result(name).reviewed) == len(before) + 1
    console.press("Escape")
    console.expect("#guide-pitch").to_contain_text("1 region reviewed")


def test_painted_junk_clears_the_same_picks_on_both_sides(daemon, console, shown):
    console.press("3")
    console.drag((100, 240), (600, 240))
    console.saved()
    stored = daemon.client.result(shown.name)
    assert not [x for x, y in points(stored) if 100 < x < 570 and abs(y - 240) < 50]
    assert len(stored.picks) < len(shown.picks)
    console.legend(f"{len(stored.picks)} picked")


def test_the_gallery_rejects_the_least_certain_pick_by_keyboard(daemon, console, shown):
    second = sorted(shown.picks, key=lambda pick: pick.score)[1]
    console.page.focus("#gallery button")
    console.press("ArrowRight", "Enter")
    console.expect("#gallery button:nth-of-type(2)").to_have_attribute("aria-pressed", "true")
    console.saved()
    assert daemon.client.result(shown.name).removed == [(second.x, second.y)]
    console.press("Enter")
    console.legend("0 removed")
    console.saved()
    assert points(daemon.client.result(shown.name)) == points(shown)


def test_the_threshold_is_a_preview_until_applied(daemon, console, shown):
    scores = [pick.score for pick in shown.picks]
    threshold = round(float(np.median(scores)), 2)
    expected = sum(score >= threshold for score in scores)
    assert expected < len(scores)
    console.page.fill("#threshold", str(threshold))
    console.legend(f"{expected} picked")
    assert daemon.client.status().threshold is None
    console.page.click("#threshold-apply")
    console.expect("#threshold-value").to_contain_text("set by hand")
    assert len(daemon.client.pick(shown.name).picks) == expected
    console.page.click("#threshold-auto")
    console.legend(f"{len(scores)} picked")
    assert daemon.client.status().threshold is None


def test_arrivals_are_followed_until_the_operator_corrects(daemon, console, arrive):
    second = arrive()
    console.shows(second.name).click(*points(second)[0])
    console.saved()
    before = console.picture()
    third = arrive()
    daemon.client.correct(second, remove=points(second)[1:4])
    console.expect("#follow").to_have_text("Holding · 1 new")
    console.expect("#update").to_contain_text("Corrected elsewhere")
    assert np.array_equal(console.picture(), before)
    console.press("f")
    console.shows(third.name)


def test_clicks_outlast_a_dead_daemon_and_a_closed_tab(daemon, console, shown, visit, url, arrive):
    first, second = points(shown)[:2]
    watcher = visit(url).shows(shown.name)
    daemon.kill()
    console.expect("#link").to_have_text("Disconnected")
    console.click(*first)
    console.expect("#offline").to_contain_text("1 change kept")
    console.page.close()
    watcher.click(*second)
    daemon.start()

    watcher.expect("#link").to_have_text("Connected")
    watcher.saved()
    assert daemon.client.result(shown.name).removed == [second]
    visit(url).saved()
    assert sorted(daemon.client.result(shown.name).removed) == [first, second]
    watcher.press("f")
    watcher.shows(arrive().name)


def test_a_refused_click_is_reported_and_erased(daemon, console, shown, arrive):
    console.press("f")
    arrive(shown.name)
    wait_for(lambda: any(e.name == shown.name and e.cause == "replaced" for e in daemon.events()))
    console.click(*points(shown)[0])
    console.expect(".alert.error").to_contain_text("was replaced after you saw it")
    console.legend("0 removed")


def test_names_reasons_and_authors_stay_text(daemon, arrive, visit, url):
    (daemon.folder / f"{MARKUP}bad.mrc").write_bytes(b"not an image" * 200)
    result = arrive(f"{MARKUP}.mrc")
    daemon.client.correct(result, remove=points(result)[:1], author=MARKUP)
    reason = wait_for(lambda: daemon.files("failed").get(f"{MARKUP}bad.mrc")).reason
    console = visit(url).shows(result.name)
    console.press("m")
    console.expect("#corrections tr:first-child .author").to_have_text(MARKUP)
    console.press("c")
    console.page.click("#filters button:has-text('Failed')")
    console.expect("#files tr").to_have_count(1)
    console.expect("#files td:first-child").to_have_text(f"{MARKUP}bad.mrc")
    console.expect("#files td:last-child").to_have_text(reason.split("bad.mrc: ")[-1])
    console.expect("img[src=x], b").to_have_count(0)


def test_a_point_of_the_plot_opens_its_file(daemon, shown, arrive, visit, url):
    arrive()
    console = visit(f"{url}#collection")
    console.expect("#files tr:has-text('done') >> nth=1").to_be_visible()
    plot = console.page.locator("#count-plot").bounding_box()
    caption = console.page.locator("#count-plot output")
    files = len(daemon.files("done"))
    x = plot["x"] + 40 + (plot["width"] - 54) * (files - 1.5) / files
    for y in np.arange(plot["y"], plot["y"] + plot["height"], 10):
        console.page.mouse.move(x, y)
        if caption.text_content() == f"{shown.name}: {len(shown.picks)}":
            console.page.mouse.click(x, y)
            break
    console.shows(shown.name).expect("#stage").to_be_visible()


def test_a_read_only_guest_looks_from_a_laptop(daemon, shown, visit, laptop):
    console = visit(laptop(daemon.client.invite("guest", read_only=True))).shows(shown.name)
    console.expect("#read-only").to_be_visible()
    console.expect("#guide").to_be_hidden()
    console.click(*points(shown)[0])
    console.expect(".alert:visible").to_have_text("This console is read-only.")
    assert daemon.client.corrections(shown.name) == []
    daemon.client.revoke("guest")
    console.expect("#offline").to_contain_text("revoked")


def test_nuclei_are_browsed_and_corrected(tmp_path, visit):
    specimen = Specimen(shape=(16, 96, 144), count=4, spacing=1.3)
    channels = simulate_stack(specimen, np.random.default_rng(1)).channels
    options = "--diameter-um", 8, "--voxel-size", *specimen.voxel_size_um, "--channel", 0
    with Daemon(tmp_path, *options) as daemon:
        daemon.client.pin()
        console = visit(daemon.client.connection.console_url)
        console.expect("#empty-title").to_have_text("Waiting for the first image")
        tifffile.imwrite(daemon.folder / "stack.tif", channels.swapaxes(0, 1), imagej=True)
        console.shows("stack.tif")

        def nuclei():
            console.saved()
            return daemon.client.nuclei("stack.tif").volumes[0].nuclei

        def the_one(among):
            return min(among, key=lambda one: np.linalg.norm(np.subtract(one.centre, first.centre)))

        before = daemon.client.nuclei("stack.tif").volumes[0].nuclei
        first = before[0]
        z, y, x = first.centre
        console.page.click("#nuclei tr:first-child")
        console.expect("#slice-label").to_have_text(f"Slice {round(z) + 1} of 16")
        console.expect("#side-label").to_contain_text(f"y = {round(y)}")
        console.press("ArrowDown", "n")
        console.expect("#slice-label").to_have_text(f"Slice {round(z) + 2} of 16")
        console.expect("#channel").to_have_value("1")
        console.press("ArrowUp", "]")
        assert the_one(nuclei()).volume_um3 > 1.1 * first.volume_um3

        console.press("2")
        console.click(x, y)
        console.expect("#nuclei tr").to_have_count(len(before) - 1)
        assert len(nuclei()) == len(before) - 1
        console.click(x, y)
        console.expect("#nuclei tr").to_have_count(len(before))
        assert the_one(nuclei()).origin == "added"
        assert the_one(nuclei()).centre == pytest.approx(first.centre, abs=2)
        console.expect("#facts").to_contain_text(f"Nuclei{len(before)}")
