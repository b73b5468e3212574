"""The sample exam from handing out to the gradebook, and answers as people save them."""

import io
import json
import re
import zipfile
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd
import pytest
from conftest import code_blocks, write_tree
from hypothesis import given
from hypothesis import strategies as st
from iminuit import Minuit
from scipy import spatial, stats
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from grader.errors import InputError
from grader.exam.columns import read_labels, read_samples
from grader.exam.sheet import Sheet
from grader.exam.typed import typed_numbers

GUIDE = (Path(__file__).parents[2] / "docs" / "marks.md").read_text(encoding="utf-8")
STUDENTS = "Student;ID;Exam (7)\n  Points Possible;;50\nLovelace, Ada;007;\nBo;8;\nCy;9;\n"


def take(paper):
    """An answer to each question, by other means than the exam's own."""
    archive, rng = zipfile.ZipFile(paper), np.random.default_rng(1)
    names = ("decays", "months", "runs", "training", "blind", "sky", "answers")
    decays, months, runs, training, blind, sky, sheet = (
        pd.read_csv(archive.open(f"final/{name}.csv")) for name in names
    )
    fit = Minuit(lambda tau: -2 * stats.truncexpon.logpdf(decays.t, 5.5 / tau, 0.5, tau).sum(), 2)
    ends, tau = fit.migrad().minos(cl=0.95).merrors[0], fit.values[0]
    s = rng.uniform(0, 6, 200_000)
    weights = stats.poisson.pmf(
        runs["count"], np.outer(s, runs.days) + runs.background.to_numpy()
    ).prod(axis=1)
    samples = pd.Series(s[rng.random(len(s)) < weights / weights.max()])
    learnt = QuadraticDiscriminantAnalysis().fit(training[[*"xyz"]], training.label)
    labels = pd.DataFrame({"id": blind.id * 1.0, "label": learnt.predict(blind[[*"xyz"]])})
    ra, dec = np.radians(sky.ra), np.radians(sky.dec)
    units = np.c_[np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]
    gaps = (
        spatial.distance.pdist(each, "cosine")
        for each in (units, *rng.normal(size=(10_000, 40, 3)))
    )
    observed, *toys = (np.sum(each < 1 - np.cos(np.radians(15))) for each in gaps)
    near = units @ units.T > np.cos(np.radians(12))
    sheet = sheet.set_index("question").astype(object)
    sheet.loc["lifetime":, "answer"] = [
        f"{tau:.3f} ± {fit.errors[0]:.3f} μs",
        f"[{tau + ends.lower:.3f}, {tau + ends.upper:.3f}]",
        f"{stats.chisquare(months['count']).pvalue:.2g}".replace(".", ","),
        "Chain.CSV",
        "",
        f"{100 * np.mean(np.array(toys) >= observed):.2g}%",
        f"{sky.ra[near[near.sum(axis=1).argmax()]].mean():.1f}°",
    ]
    return {
        "answers.csv": sheet.to_csv(sep=";").encode("utf-16"),
        "chain.csv": samples.to_csv(sep=";", decimal=","),
        "blind_labels.txt": labels.sample(frac=1, random_state=0).to_csv(header=False, index=False),
    }


@pytest.fixture
def papers(grade, tmp_path):
    grade("new", "final", "--exam")
    write_tree(tmp_path, {"export.csv": STUDENTS})
    run = grade("exam", "final", "--students", "export.csv", "--out", "papers")
    assert run.returncode == 0, run.stderr
    return tmp_path / "papers"


def test_from_handing_out_to_the_gradebook(grade, papers, tmp_path):
    ada, bo = take(papers / "7.zip"), take(papers / "8.zip")
    assert ada["chain.csv"] != bo["chain.csv"]
    write_tree(tmp_path / "desk", ada | {"report.pdf": "%PDF"})
    (tmp_path / "in").mkdir()
    run = grade(
        "submit",
        "report.pdf",
        "--name",
        "Ada Lovelace",
        "--out",
        "../in/Ada Lovelace.zip",
        cwd=tmp_path / "desk",
    )
    assert run.returncode == 0, run.stdout + run.stderr
    times = pd.read_csv(io.BytesIO(zipfile.ZipFile(papers / "8.zip").read("final/decays.csv"))).t
    sheet = f"id,8.0\nlifetime,{times.mean()},{times.mean() / 2000**0.5}\nclustering,<0.1\nQ7,12\n"
    write_tree(tmp_path / "in", {"BO/My Answers.txt": sheet})
    write_tree(tmp_path / "in/Cy", ada)

    arguments = ("class", "in", "--out", "results", "--gradebook", "export.csv", "--column", "Exam")
    run = grade(*arguments)
    assert run.returncode == 1
    assert "bears the ID of Lovelace, Ada" in run.stdout
    assert "'<0.1' is a bound" in run.stdout
    assert "unless in the row 'q7'" in run.stdout
    assert "Still unmarked" in (tmp_path / "results/index.html").read_text("utf-8")
    students = json.loads((tmp_path / "results/results.json").read_text())["students"]
    first, second, _ = (each["exercises"]["final"] for each in students)
    assert (first["score"], first["unmarked"]) == (None, ["lifetime.by_hand"])
    assert [
        task["message"] for task in first["result"]["tasks"] if task["status"] == "failed"
    ] == []
    assert second["result"]["tasks"][0]["mistake"] == "ignores-window"

    write_tree(tmp_path, {"results/overrides.csv": re.search(r"(?s)```csv\n(.*?)```", GUIDE)[1]})
    grade(*arguments)
    assert '"Lovelace, Ada",007,49\n' in (tmp_path / "results/canvas.csv").read_text("utf-8")


def test_a_sheet_with_anothers_id_waits_for_the_instructor(grade, papers, tmp_path):
    files = {"moodle.csv": "First name,Last name,ID number\nDi,Pm,21\nEd,Comma,22\n"}
    files["in/Di Pm_22_assignsubmission_file/answers.csv"] = "id,22\nsource_ra,1"
    write_tree(tmp_path, files | {"gap.csv": files["moodle.csv"] + "Zed,Zee,\n"})
    assert (
        "Zed Zee has no ID" in grade("exam", "final", "--students", "gap.csv", "--out", "p").stderr
    )
    grade("exam", "final", "--students", "moodle.csv", "--out", "p")
    assert "bears the ID of Ed Comma" in grade("class", "in", "--out", "out").stdout
    write_tree(tmp_path, {"out/overrides.csv": "student,exercise,file\npmdi,final,answers.csv"})
    assert "Files graded: 1 now" in grade("class", "in", "--out", "out").stdout


def test_papers_stay_the_same_and_changed_data_are_never_graded(grade, papers, tmp_path):
    before = zipfile.ZipFile(papers / "8.zip").read("final/sky.csv")
    write_tree(tmp_path, {"late.csv": "id\n8\n10\n", "in/8/answers.csv": "lifetime,2 ± 1"})
    assert grade("exam", "final", "--students", "late.csv", "--out", "papers").returncode == 0
    assert zipfile.ZipFile(papers / "8.zip").read("final/sky.csv") == before
    exam = tmp_path / "exams/final.py"
    exam.write_text(exam.read_text("utf-8").replace("(1.8, 2.6)", "(1.8, 2.7)"), "utf-8")
    assert "not those that were handed out" in grade("class", "in", "--out", "out").stdout
    (tmp_path / "secret.txt").unlink()
    assert "is missing" in grade("exam", "final", "--students", "late.csv", "--out", "p").stderr


def test_the_sample_and_the_guides_question_verify(grade, tmp_path):
    grade("new", "final", "--exam")
    start = '"""A quiz."""\nfrom grader.exam import Exam, Measurement\nexercise = Exam()\n'
    quiz = start + code_blocks(GUIDE)[0]
    write_tree(
        tmp_path,
        {"exams/quiz.py": quiz, "exams/weak.py": quiz.replace("mean**0.5", "(mean / 49) ** 0.5")},
    )
    lines = grade("verify").stdout.splitlines()
    assert [line[0] for line in lines[:3]] == ["✓", "✓", "✗"]
    assert "'spread' in rate passes" in lines[3]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (each, [2.19, 0.05])
            for each in (
                "2.19±0.05",
                "2,19 +/- 0,05 μs",
                "2.19,0.05",
                "τ = 2.19(5)",
                "2,19;0,05",
                "2.19 +-5e-2 s^-1",
            )
        ),
        *((each, [-1.5, 3]) for each in ("[-1.5, 3]", "−1,5 to 3", "-1.5-3", "-1.5 - 3")),
        ("2,190 ± 0,050", [2.19, 0.05]),
        ("-3,-2", [-3, -2]),
        *(
            (each, [2.1, 0.08])
            for each in (
                "2.10 (8)",
                "2.100pm0.080",
                "2,1,0,08",
                "2.1to0.08",
                "21.0(8)e-1",
                "(2.1 μs ± 0.08 μs)",
            )
        ),
        *(
            (each, [-1.2, 0.4])
            for each in ("–1.2 to 0.4", "- 1.2 to 0.4", "-1.2–0.4", "CL: -1.2..0.4")
        ),
        *((each, [67.83]) for each in ("RA67.83", "about 67,83°", "alpha_0 = 67.83 deg.")),
        (",03", [0.03]),
        *(
            (each, [3e-4])
            for each in ("3×10^-4", "3 x 10⁻⁴", "p=.0003", "0,0003", "3*10**(-4)", "3,0E-04")
        ),
    ],
)
def test_typed_numbers(text, expected):
    assert typed_numbers(text, len(expected)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("1,234", 1),
        ("< 0.01", 1),
        ("two", 1),
        ("1 or 2", 1),
        ("2.19", 2),
        ("(2 ± 1)e-3", 2),
        ("1e999", 1),
        ("1.234,5", 1),
        ("10^-4", 1),
        ("2.19 ± 2%", 2),
        *(
            (each, 2)
            for each in (
                "2,19",
                "2.1 -2.5",
                "1.9--2.2",
                "2.19 ± 0.05 x 10^-6",
                "2.19 ± 0.05e-6",
                "2.19 +0.05 -0.04",
            )
        ),
        *((each, 1) for each in ("less than 0.01", "1 234", "1/3", "12h30m")),
    ],
)
def test_nothing_is_guessed(text, count):
    with pytest.raises(InputError):
        typed_numbers(text, count)


def test_a_small_right_answer_rules_out_thousands():
    assert typed_numbers("2,465 to 2,901", 2, size=3) == [2.465, 2.901]


@given(st.floats(-1e20, 1e20), st.floats(0, 1e20), st.sampled_from([" ± ", "+-", ", ", " "]))
def test_what_python_prints_is_read_back(value, error, joint):
    assert typed_numbers(f"{value!r}{joint}{error!r}", 2) == [value, error]


@pytest.mark.parametrize(
    "text",
    [
        "answer,question\n−2 ± 1,fit",
        "question;answer;error;note\nFit;−2;1;try 3",
        "👩‍💻\nfit,−2.0,1",
    ],
)
def test_a_sheet_however_laid_out(text):
    sheet = Sheet.read(PurePosixPath("answers.csv"), text.encode(), ["fit"])
    assert typed_numbers(sheet.text("fit"), 2) == [-2, 1]


def saved(writer, array, **options):
    buffer = io.BytesIO()
    writer(buffer, array, **options)
    return buffer.getvalue()


VALUES = np.array([1.25, -0.5, 3.125, 2.0, 0.75])
SERIES = pd.Series(VALUES)


@pytest.mark.parametrize(
    "contents",
    [
        saved(np.save, VALUES),
        saved(np.savetxt, VALUES, header="s"),
        saved(lambda file, series: series.to_excel(file), SERIES),
        SERIES.to_csv().encode(),
        SERIES.to_csv(index=False).encode(),
        SERIES.to_csv(sep=";", decimal=",", header=False).encode(),
        b"My samples\r\n\r\ns\r\n1,25\r\n-0,5\r\n3,125\r\n2\r\n0,75\r\n",
        b"1,25\n-0,5\n3,125\n2,0\n0,75\n",
        str(VALUES.tolist()).encode(),
        '"x"\n"1" 1.25\n"2" -0.5\n"3" 3.125\n"4" 2\n"5" 0.75\n'.encode("utf-16"),
    ],
    ids=range(10),
)
def test_samples_however_saved(contents):
    assert read_samples("f", contents).tolist() == VALUES.tolist()


@pytest.mark.parametrize(
    "text",
    [
        "id,label\n13,1\n11,1\n12,0\n14,0",
        "11.0 1.0\n12.0 -1.0\n13.0 1.0\n14.0 -1.0",
        "11,0;True\n12,0;False\n13,0;True\n14,0;False",
        ",id,label\n0,11,signal\n1,12,background\n2,13,signal\n3,14,background",
        "1\n0\n1\n0",
        "id,x,label\n11,0.3,1\n12,0.1,0\n13,2.5,1\n14,0.7,0",
        "0\n1\n0\n1\n0",
        "signal\n1.3e1\n1.1e1",
        "11,0\n13,0",
    ],
)
def test_labels_however_saved(text):
    assert read_labels("f", text.encode(), np.arange(11, 15)).tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "11,1\n12,0",
        "1\n2\n3\n4",
        "11\n12\n13\n14",
        "11,1\n12,0\n13,1\n13,0",
        "1\n0\nnan\n0",
        "11,0.9\n12,0.1\n13,0.8\n14,0.2",
    ],
)
def test_labels_that_cannot_be_told_are_refused(text):
    with pytest.raises(InputError, match="cannot be read"):
        read_labels("f", text.encode(), np.arange(11, 15))
