import pytest

import bayesot as bo

GRAMMAR = """File type = "ooTextFile"
Object class = "OTGrammar 2"

decisionStrategy = <OptimalityTheory>
0 ! leak, and "no string" 7
3 constraints
constraint [1]: "Max" 100 100 1
constraint [2]: "Dep" 100 100 1
constraint [3]: "*Coda" 90 90 1
0 fixed rankings
2 tableaus
input [1]: "pat" 3
   candidate [1]: "pat" 0 0 1
   candidate [2]: "pa" 1 0 0
   candidate [3]: "pata" 0 2 0
input [2]: "ak" 2 "ak" 0 0 1 "a" 1 0 0
"""
PAIRS = """"ooTextFile"
"PairDistribution"
4 pairs
"ak" "a" 7
"pat" "pa" 3
"pat" "pat" 10
"pat" "pat" 2
"""


def test_a_grammar_and_its_pairs_are_joined_by_label(save, coda):
    files = [save(PAIRS, "d/counts.txt"), save(GRAMMAR, "d/grammar.txt", encoding="utf-16")]
    assert bo.read(files) == bo.read(files[::-1]) == bo.read(files[0].parent) == coda
    assert bo.read(files[1]) == coda.with_counts([0] * 5)
    with pytest.raises(bo.DataError, match="together with its one OTGrammar"):
        bo.read(files[0])


def test_one_grammar_serves_several_speakers(save):
    data = bo.read([save(GRAMMAR, "g"), save(PAIRS, "ann.txt"), save(PAIRS, "bo.txt")])
    assert (data.groups["speaker"], data.n_tokens) == (("ann", "ann", "bo", "bo"), 44)


def test_the_oldest_version_in_a_collection_with_other_objects(save):
    text = '''"ooTextFile" "Collection" 3
    "Strings" "words" 2 "a" "b"
    "OTGrammar" "g" 2 "A\\s{B}\n""c""" 1 1 "D" 1 1   1 1 2   1 "i" 2 "x" 0 1 "y" 1 0
    "PairDistribution" "p" 2 "i" "x" 1/4 "i" "y" 75%'''
    with pytest.warns(bo.DataWarning, match="fixed rankings"):
        data = bo.read(save(text))
    assert data.constraints == ('A\\s{B}\n"c"', "D")
    assert data.counts.tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 constraints", "2 constraints", "line 9.*declared count"),
        ("3 constraints", "4 constraints", "line 10.*declared count"),
        ("2 tableaus", "1 tableaus", "line 16.*declared count"),
        ("2 tableaus", "3 tableaus", "end of the file.*declared count"),
        ("2 tableaus", "2.5 tableaus", "line 11.*cannot be"),
        ('"pat" 3', '"pat" 2', "line 15"),
        ('"pa" 1 0 0', '"pa" 1 0', "line 15.*violations of '\\*Coda'"),
        ('"pa" 1 0 0', '"pa" 1x 0 0', "line 14.*not a number"),
        ('"Dep"', '"Max"', "Two constraints are named 'Max'"),
        ("OTGrammar 2", "OTGrammar", "line 4.*Change the object class"),
        ("OTGrammar 2", "TextGrid", "Praat TextGrid"),
        ("4 pairs", "3 pairs", "line 7.*declared count"),
        ('"pa" 3', '"po" 3', "line 5.*'po' names no candidate"),
        ('"pa" 3', '"pa" -3', "line 5.*zero or more"),
        ('File type = "ooTextFile"', "ooBinaryFile", "binary form.*Save as text"),
    ],
)
def test_faults(save, old, new, message):
    files = [save(GRAMMAR.replace(old, new), "g.txt"), save(PAIRS.replace(old, new), "p.txt")]
    with pytest.raises(bo.DataError, match=rf"[gp]\.txt.*{message}"):
        bo.read(files)


@pytest.mark.parametrize("seed", range(12))
def test_praat_opens_what_we_write_and_we_read_what_it_saves(tmp_path, awkward, seed):
    praat = pytest.importorskip("parselmouth").praat
    data = awkward(seed, whole=True)
    bo.write(data, ours := tmp_path / "ours.Collection")
    objects = praat.call("Read from file", str(ours))
    grammar = objects[0] if isinstance(objects, list) else objects
    last = data.n_tableaux, int(data.sizes[-1])
    assert praat.call(grammar, "Get candidate", *last) == data.candidates[-1]
    assert praat.call(grammar, "Get number of violations", *last, 1) == data.violations[-1, 0]
    for command in ("Save as text file", "Save as short text file"):
        praat.call(objects, command, str(theirs := tmp_path / "theirs.txt"))
        assert bo.read(theirs) == data
