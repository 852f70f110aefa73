import pytest

from holodepth.errors import InputError
from holodepth.plan.layout import Plan
from holodepth.plan.sheet import read_sheet

CLEAN = "path,category,wavelength,pitch\n+3 é.tif,Cells,633nm,6.9um\n"


@pytest.fixture
def sheet(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "samples.csv").write_bytes(text.encode(encoding))
        return tmp_path / "samples.csv"

    return write


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace("\n", "\r").replace(",", " , "), "utf-8"),
        (f"My holograms,,,\n,,,\n{CLEAN},,,\n\n# a remark\n", "utf-8"),
        (
            "sep=;\nPath;Category;WAVELENGTH;Pitch;Notes;\n"
            "'+3 é.tif;Cells;633 nm;6,9 µm;a, b, c, d, e;\n",
            "cp1252",
        ),
        ('File,Pixel pitch [µm],Wavelength (nm),Category\n"+3 é.tif","6,9",633,Cells', "utf-8"),
    ],
)
def test_a_sheet_as_people_save_it(sheet, tmp_path, text, encoding):
    expected = {
        "path": str(tmp_path / "+3 é.tif"),
        "category": "Cells",
        "wavelength": 633e-9,
        "pitch": 6.9e-6,
    }
    assert read_sheet(sheet(text, encoding)) == [expected]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CLEAN.replace("633nm", "633"), "line 2: wavelength: '633' has no unit"),
        (CLEAN.replace("633nm", "633mm"), "line 2: a wavelength of 0.633 m"),
        (CLEAN.replace("633nm", '"1,064nm"'), "ambiguous"),
        (CLEAN.replace("6.9", "6,9"), "more cells"),
        (CLEAN.replace("wavelength", "wavelenght"), "did you mean wavelength"),
        (CLEAN.replace("category", "pitch"), "two columns"),
        (CLEAN + ",Cells,633nm,1um\n", "line 3: has no path"),
        (CLEAN + CLEAN.splitlines()[1], "two rows are named"),
        ("a,b\n1,2\n", "no header"),
        ("path\n", "lists no hologram"),
    ],
)
def test_a_doubtful_sheet_is_refused_with_its_cause(sheet, text, named):
    with pytest.raises(InputError, match=named):
        Plan.checked({"samples": str(sheet(text))})


@pytest.mark.parametrize("typed", ["Double phase", "double_phase", "DoublePhase", "double-phase"])
def test_a_kind_of_two_words_is_read_however_they_are_joined(sheet, typed):
    assert read_sheet(sheet(f"path,kind\nh.png,{typed}\n"))[0]["kind"] == "double-phase"


def test_like_names_get_folders_of_their_own(sheet):
    plan = Plan.checked(
        {"samples": str(sheet("path\na b.npy\na+b.npy\na_b.npy\nx/h.npy\ny/h.npy\n...npy\n"))}
    )
    assert len(plan.samples) == 6
    assert all(folder.replace("-", "_").isidentifier() for folder in plan.samples)
