import subprocess
import sys

import pytest

from tremaux import InputError, drawing


def test_a_png_has_its_text_without_importing_matplotlib(tmp_path):
    script = (
        "import pathlib, sys; from tremaux import drawing\n"
        "for text in 'ab': drawing.save(drawing.as_picture(text), pathlib.Path(text + '.png'))\n"
        "assert 'matplotlib' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert (tmp_path / "a.png").read_bytes() != (tmp_path / "b.png").read_bytes()


def test_a_hooks_svg_may_lack_the_namespace(tmp_path):
    picture = drawing.as_picture('\n<svg width="9" height="9"><circle r="4"/></svg>')
    assert picture.startswith('<svg xmlns="http://www.w3.org/2000/svg" width')
    assert drawing.as_picture(picture) == picture


def test_broken_svg_is_named(tmp_path):
    with pytest.raises(InputError, match="not valid SVG"):
        drawing.save(drawing.as_picture("<svg><g></svg>"), tmp_path / "a.png")
