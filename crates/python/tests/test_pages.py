"""Pictures, and the report and the film as a browser sees them."""

import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

import conestep

SMALL = conestep.Style(size=(320, 200))
HOSTILE = "</pre></title><script>document.title='x'</script><img src=x onerror=alert(1)>&amp;"


class Page(HTMLParser):
    """A page's elements and text, after Chromium has loaded it and run it for a second."""

    def __init__(self, path, profile):
        super().__init__()
        browser = (
            shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
        )
        if browser is None:
            assert not os.environ.get("CONESTEP_REQUIRE_BROWSER"), "there is no Chromium"
            pytest.skip("there is no Chromium")
        flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
        flags += " disable-component-update enable-logging=stderr virtual-time-budget=1000 dump-dom"
        flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
        words = [
            browser,
            *(f"--{flag}" for flag in flags.split()),
            f"--user-data-dir={profile}",
            path.as_uri(),
        ]
        done = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=180, check=True)
        assert not [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
        self.elements, self.text = [], ""
        self.feed(done.stdout)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag):
        return [attributes for own, attributes in self.elements if own == tag]


def test_the_report_needs_no_other_file_and_keeps_names_as_text(tables, tmp_path):
    tables["sinks"] = [
        {"name": HOSTILE, "region": {"type": "box", "min": (-1, -1, 0), "max": (-0.05, 1, 0.02)}}
    ]
    tables["materials"][HOSTILE] = {"density": 2.5, "friction": 0}
    with pytest.warns(conestep.ConestepWarning):
        conestep.Scene(tables, name=HOSTILE).run(tmp_path / "out")
    page = Page((tmp_path / "out/report.html").rename(tmp_path / "alone.html"), tmp_path / "profile")
    assert (
        not page.all("script") and [image["src"][:15] for image in page.all("img")] == ["data:image/jpeg"] * 3
    )
    for words in (f"Flow into {HOSTILE}, kg/s", "Kinetic energy", "ball: force", "axle: effort", "Residual"):
        assert page.text.index("is it in g/cm³") < page.text.index(words)
    assert len(page.all("svg")) == len(page.all("figure")) == 14


def test_the_film_plays(scene, tmp_path):
    film = scene.set("output.every", 0.002).run(tmp_path / "out").film(SMALL, stride=2)
    assert len(list(film.parent.glob("frame_*.png"))) == 51
    page = Page(film.rename(tmp_path / "alone.html"), tmp_path / "profile")
    assert 20 <= int(re.search(r"Pause(\d+) / 51", page.text)[1]) <= 30
    assert page.all("img")[0]["src"].startswith("data:image/jpeg")


def test_a_notebook_gets_a_png_of_a_world_or_a_frame(scene, tmp_path):
    picture, results = scene.world().picture(SMALL), scene.run(tmp_path)
    assert picture._repr_png_().startswith(b"\x89PNG") and picture.pixels.shape == (200, 320, 3)
    assert np.array_equal(results.picture(style=SMALL).pixels, results.picture(5, SMALL).pixels)
    with pytest.raises(conestep.InputError, match="no frame 6"):
        results.picture(6)
    with pytest.raises(conestep.InputError, match="colour: `red`"):
        results.picture(style=conestep.Style(colour="red"))
