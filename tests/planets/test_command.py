import json
from xml.etree import ElementTree

import pytest

from tremaux import InputError, planets
from tremaux.planets import Body


def test_a_seed_repeats(run):
    first, again, other = (run("planets", 9, "--seed", seed, "--json").out for seed in (1, 1, 2))
    assert first == again != other
    assert abs(json.loads(first)["drift"]) < 1e-5


def test_the_reference_energies(run):
    ran = run("planets", "solar", "--steps", 1000, "--method", "euler")
    assert "-0.169075164" in ran.lines[1] and "-0.169087605" in ran.lines[2]


def test_saved_bodies_go_on_where_they_stopped(run, tmp_path):
    half, whole = tmp_path / "half.csv", tmp_path / "whole.csv"
    for system, steps, path in (("solar", 10, half), (half, 10, half), ("solar", 20, whole)):
        assert (
            run("planets", system, "--steps", steps, "--engine", "plain", "--save", path).status
            == 0
        )
    assert half.read_text() == whole.read_text()


def test_kilograms_need_their_own_gravity(run, tmp_path):
    (path := tmp_path / "a.csv").write_text("mass,x,y\n2e30,0,0\n6e24,1.5e11,0\n")
    assert "--gravity 6.6743e-11" in run("planets", path).err
    assert run("planets", path, "--gravity", 1).err == ""


def test_a_name_stays_text(run, tmp_path):
    path, picture = tmp_path / "a.csv", tmp_path / "a.svg"
    path.write_text("name,mass,x,y\n=<b>&,1,0,0\nmoon,0.1,9,0\n")
    ran = run("planets", path, "--picture", picture, "--save", "-")
    assert ran.lines[1].startswith("'=<b>&,")
    assert "=<b>&" in [element.text for element in ElementTree.parse(picture).iter()]


@pytest.mark.parametrize(
    "text",
    [
        "mass,x,y,z,vx,vy,vz\n1.5,1,2,0,0,3,0\n",
        "1.5 1 2 0 0 3 0\n",
        "My system\n\nV_y;X (AU);Y (AU);Mass\n3;1;2;1,5\n",
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (path := tmp_path / "a.csv").write_text(text)
    assert planets.read_bodies(path) == [Body(1.5, (1, 2, 0), (0, 3, 0))]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no bodies"),
        ("x,y,z\n1,2,3\n", "no column 'mass'"),
        ("name,mass,x,y\na,1,2,3\nTotal,1,2,3\n", "line 3: this looks like a total"),
        ("1,2,3\n", "needs a header"),
        ("mass,x,y,u,w\n1,2,3,4,5\n", "unknown columns 'u', 'w'"),
        ("mass,x,y\n1,2,3\n-1,0,0\n", "line 3"),
    ],
)
def test_bad_files(tmp_path, text, cause):
    (path := tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        planets.read_bodies(path)


@pytest.mark.parametrize("system", ["0", "2000000", "mars"])
def test_bad_systems(run, system):
    ran = run("planets", system)
    assert ran.status == 2 and "bodies" in ran.err


@pytest.mark.parametrize(
    ("header", "last", "status", "said"),
    [
        ("x (km),y (km),vx (m/s),vy (m/s),z", 0, 2, "mixes units: 'x (km)', 'vx (m/s)'"),
        ("x [AU],y [AU],vx [AU/day],vy [AU/yr],z", 0, 2, "mixes units"),
        ("x (10^6 km),y (km),vx,vy,z", 0, 2, "mixes units"),
        ("x,y,vx,vy,unit", "AU", 2, "column 'unit' has 0, au"),
        ("x,y,vx,vy,z_km", 1, 2, "unknown columns 'z_km'"),
        ("x (metres),y (m),vx (m s^-1),vy (m/sec),radius", 1, 0, "not used: 'radius'"),
    ],
)
def test_units_must_agree(run, tmp_path, header, last, status, said):
    (tmp_path / "a.csv").write_text(f"mass,{header}\n9,0,0,0,0,0\n1,10,0,0,1,{last}\n")
    ran = run("planets", tmp_path / "a.csv", "--steps", 1)
    assert ran.status == status and said in ran.err
