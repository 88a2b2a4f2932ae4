import warnings

import pytest

import bayesot as bo

FIRST = "input|output|count|Max|Dep\npat|pa|1|1|0\npat|pata|2|0|1\n"
SECOND = "|||Dep|Max\npat|pa|5|0|1\n|pata|0|1|0\n"


def test_a_folder_is_one_speaker_a_file_with_columns_matched_by_name(save):
    folder = save(FIRST, "d/p2.csv", ",").parent
    for name, text in {"p10.txt": SECOND, "README.txt": "Hello", ".DS_Store": "\0"}.items():
        save(text, f"d/{name}")
    data = bo.read(folder, group="child")
    assert data.groups == {"child": ("p2", "p10")}
    assert data.violations.tolist() == [[1, 0], [0, 1]] * 2
    assert data.counts.tolist() == [1, 2, 5, 0]
    assert (data.source, data.notes) == (str(folder), ("Not read: 'README.txt'.",))


def test_files_of_one_name_are_told_apart_by_their_folders(save):
    data = bo.read([save(FIRST, "ann/data.txt"), save(FIRST, "bo/data.txt")])
    assert data.groups["speaker"] == ("ann/data", "bo/data")


def test_speakers_numbered_within_files_are_not_merged(save):
    text = "speaker|input|output|count|Max\n1|pat|pa|1|1\n1|pat|pat|2|0\n"
    assert bo.read([save(text, "a"), save(text, "b")]).groups["speaker"] == ("a/1", "b/1")


def test_faults(save, tmp_path):
    first = save(FIRST, "a.txt")
    (tmp_path / "none").mkdir()
    for source, message in (
        ([first, save(FIRST.replace("Dep", "Id"), "b.txt")], r"b\.txt.*'Dep' and 'Id'"),
        ([first, first], "named twice"),
        ([first, save(FIRST, "a.csv")], "only in their endings"),
        (tmp_path / "none", "no data files"),
        ([], "no data files"),
        (tmp_path / "absent.txt", r"absent\.txt.*no such file"),
    ):
        with pytest.raises(bo.DataError, match=message):
            bo.read(source)


@pytest.mark.parametrize(
    ("pattern", "shape"),
    [
        ("otsoft/Tiny*", (8, 4, 3)),
        ("otsoft/Ilokano*", (23, 10, 3)),
        ("otsoft/Anttila*", (57, 11, 5702)),
        ("anttila-praat/*", (44, 11, 5698)),
        ("gouskova/*.txt", (52, 8, pytest.approx(26))),
        ("gouskova/*.[OP]*", (52, 8, pytest.approx(26))),
        ("mgt/Japanese*", (7, 3, 3000)),
        ("maxent-ot/sample_hu_wug.txt", (3406, 10, 1703)),
        ("maxent-ot/hu_simul*", (3406, 10, 1703)),
        ("maxent-ot/Shona*", (105, 55, 1678)),
        ("persian/*.csv", (213, 9, 2147)),
        ("persian/speakers", (19 * 213, 9, 2147)),
        ("vesik/*", (18349, 78, 240)),
        ("finnsyll/*", (43140, 5, 14326)),
        ("spot/*kinyambo*", (18, 4, 0)),
        ("spot/*.xlsx", (18, 4, 0)),
        ("spot/*japanese*", (264, 12, 0)),
        ("prickett/*", (15344, 12, 62)),
        ("hgr/*", (8, 3, 2)),
        ("praat/Infant.*", (144, 5, 0)),
    ],
)
def test_corpus_shapes_and_round_trips(corpus, tmp_path, pattern, shape):
    files = sorted(corpus.glob(pattern))
    data = bo.read(files if len(files) > 1 else files[0])
    assert (data.n_candidates, len(data.constraints), data.n_tokens) == shape
    bo.write(data, tmp_path / "copy.csv")
    assert bo.read(tmp_path / "copy.csv") == data == bo.Tableaux.from_frame(data.to_frame())


def test_corpus_conventions_and_refusals(corpus):
    with warnings.catch_warnings(action="ignore", category=bo.DataWarning):
        dutch = bo.read(corpus / "moore-cantwell/dutchProb.txt")
    assert (len(dutch.constraints), dutch.violations.max(), dutch.proportions) == (5, 1, True)
    book = corpus / "maxent-ot/test_in.xlsx"
    assert list(bo.read(book, sheet="otsoft format").groups) == ["Subject", "Item"]
    for path in (
        book,
        corpus / "praat/Infant_binary.OTGrammar",
        corpus / "jou/ilokano_grammar.txt",
    ):
        with pytest.raises(bo.DataError, match=path.name):
            bo.read(path)
