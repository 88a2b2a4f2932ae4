from dataclasses import replace

import pytest

import bayesot as bo

BODY = "pat|pat|12|||1\n|pa|3|1||\n|pata|||2|\nak|ak||||1\n|a|7|1||\n"
FULL = "pat|pat|12|0|0|1\npat|pa|3|1|0|0\npat|pata|0|0|2|0\nak|ak|0|0|0|1\nak|a|7|1|0|0\n"
BARE = "|||Max|Dep|*Coda\n"
OTSOFT = BARE + "|||Mx|Dp|Cd\n" + BODY
HEAD = "Input|Output|Frequency|Max|Dep|*Coda\n"


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


SAME = {
    "otsoft": OTSOFT,
    "one header row": BARE + BODY,
    "maxent.ot": HEAD + FULL,
    "other words": "UR|SR|n|Max|Dep|*Coda\n" + BODY,
    "unknown label words": "Stem|Realisation|Freq|Max|Dep|*Coda\n" + FULL,
    "unnamed counts": "Input|Output||Max|Dep|*Coda\n" + BODY,
    "words in the second row": BARE + "UR|SR|freq|Mx|Dp|Cd\n" + BODY,
    "headings over columns": "|||Faith||Marked\n" + HEAD + FULL,
    "weights above": "|||2|3|4\n" + BARE + BODY,
    "weights below": HEAD + "weights|||2|3|4\n" + FULL,
    "title": "Codas, by A, B, and C; 2nd run\n\nSpeakers|20\n" + OTSOFT,
    "title in the header": "Codas|||Max|Dep|*Coda\n" + BODY,
    "blank rows": "\n|||\n" + OTSOFT.replace("\n", "\n \n|||||\n"),
    "many blank rows": "|||\n" * 150 + OTSOFT,
    "blank columns": each_line(HEAD + FULL, lambda x: "||" + x.replace("|", "||") + "||"),
    "indented otsoft": each_line(OTSOFT, lambda x: "|" + x),
    "padding": OTSOFT.replace("|", " |\xa0"),
    "ragged": each_line(OTSOFT, lambda x: x.rstrip("|")),
    "quotes": each_line(HEAD + FULL, lambda x: '"' + x.replace("|", '"|"') + '"'),
    "padded quotes": each_line(HEAD + FULL, lambda x: '"' + x.replace("|", '" | "') + '"'),
    "crlf": OTSOFT.replace("\n", "\r\n"),
    "cr": OTSOFT.replace("\n", "\r"),
    "no last newline": OTSOFT.rstrip("\n"),
    "marks": BARE + "pat|pat|12|||*\n|pa|3|*!||\n|pata|||*!*|\nak|ak||||1!\n|a|7|*||\n",
    "hands with counts": OTSOFT.replace("pat|pat", "pat|☞ pat").replace("|a|", "|>a|"),
    "ot-help": OTSOFT + "[end of tableaux]\n\n[minimal weight]\t1\n",
    "remarks": OTSOFT.replace("|pa|", "# checked, twice\n|pa|") + "\nFrom field notes\n",
    "remark with a delimiter": OTSOFT + "\nSource: Smith|2020\n",
    "notes beside": OTSOFT.replace("|3|1||", "|3|1|||see p. 4"),
    "notes column": HEAD.replace("\n", "|Notes\n") + FULL.replace("7|1|0|0", "7|1|0|0|rare"),
    "total": HEAD + FULL + "Total||22|2|2|2\n",
    "total as a candidate": OTSOFT + "|Total|22\n\n\n",
    "totals of each tableau": OTSOFT.replace("ak|ak", "|Total|15\nak|ak") + "|sum|7\n|TOTAL:|22",
    "total beside its input": HEAD + FULL.replace("ak|ak", "pat|total|15|3|0|12\nak|ak"),
    "weights as a candidate": OTSOFT + "|weights||2.1|0.4|3\n",
    "inputs in the title": "/pat/|/ak/|and so on\n" + HEAD + FULL,
    "total beside other figures": OTSOFT + "|Total|22|-13.4\n",
    "rules": HEAD + "---|---|---|---|---|---\n" + FULL,
    "header again": HEAD + FULL.replace("ak|ak", HEAD + "ak|ak"),
    "both headers again": OTSOFT.replace("ak|ak", BARE + "|||Mx|Dp|Cd\nak|ak"),
    "inputs on their own rows": BARE
    + BODY.replace("pat|pat", "pat\n|pat").replace("ak|", "ak\n|", 1),
    "row numbers": "|" + HEAD + "".join(f"{i}|{x}\n" for i, x in enumerate(FULL.splitlines(), 1)),
    "sorted by candidate": HEAD + "".join(FULL.splitlines(True)[i] for i in (0, 3, 1, 4, 2)),
}


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("quirk", SAME)
def test_a_quirk_changes_nothing(save, coda, quirk, delimiter):
    assert bo.read(save(SAME[quirk], delimiter=delimiter)) == coda


def test_a_grand_total_may_follow_a_lone_candidate(save):
    data = bo.read(save(OTSOFT + "a|a|5\n|Total|27\n"))
    assert data.totals.tolist() == [15, 7, 5]


def test_a_word_for_a_total_can_be_a_candidate(save):
    rows = "sun|sun|5|0|0|1\n|su|0|1|0|0\n|sum|5|0|1|1\ntotal|tota|2|1\n|toa|1|2\n|total|3\n"
    assert bo.read(save(HEAD + rows)).totals.tolist() == [10, 6]


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("margin", [False, True])
def test_tableaux_as_papers_print_them(save, coda, delimiter, margin):
    text = (
        "^/pat/|Max|Dep|*Coda\na. ☞^pat|||*\nb.^pa|*!||\nc.^pata||*!*|\n\n"
        "^/ak/|Max|Dep|*Coda\na.^ak|||*!\nb. ☞^a|*||\n\nField notes\n"
    ).replace("^", "|" if margin else " ")
    expected = replace(coda, inputs=["/pat/", "/ak/"], counts=[1, 0, 0, 0, 1])
    assert bo.read(save(text, delimiter=delimiter)) == expected
    with pytest.raises(bo.DataError, match=r"line 6.*same order"):
        bo.read(save(text.replace("/ak/|Max|Dep", "/ak/|Dep|Max"), delimiter=delimiter))


@pytest.mark.parametrize("word", ["count", "n"])
def test_a_printed_tableau_may_have_counts_and_few_constraints(save, word):
    data = bo.read(save(f"/pat/|{word}|Max\npat|7|\npa|3|1\n"))
    assert (data.constraints, data.counts.tolist()) == (("Max",), [7, 3])


@pytest.mark.parametrize("name", ["Observed (%)", "% observed", "Rate %", "percent freq"])
def test_percentages_are_never_tokens(save, name):
    data = bo.read(save(f"input|output|{name}|Max\npat|pa|30|1\n|pat|70|0\n"))
    assert data.counts.tolist() == [0.3, 0.7]


@pytest.mark.parametrize(
    "text",
    [
        "count|Max|*Coda|Observed %|Predicted %\npat|pa|3|1|0|30|15\n|pat|7|0|1|70|85",
        "count|predicted|Max|*Coda\npat|pa|3|2.5|1|0\n|pat|7|7.5|0|1",
        "count|Max|*Coda|Harmony\npat|pa|3|1|0|2.5\n|pat|7|0|1|1.2",
        "count|Max|*Coda|H\npat|pa|3|1|0|-3\n|pat|7|0|1|-2",
    ],
)
def test_calculations_are_no_constraints(save, text):
    with pytest.warns(bo.DataWarning, match="taken for calculations"):
        data = bo.read(save("input|output|" + text))
    assert (data.constraints, data.counts.tolist()) == (("Max", "*Coda"), [3, 7])


def test_a_constraint_may_begin_like_a_prediction(save, coda):
    data = bo.read(save(HEAD.replace("Dep", "ExpectedStress") + FULL))
    assert data == replace(coda, constraints=["Max", "ExpectedStress", "*Coda"])


def test_harmony_can_be_a_constraint(save, coda):
    data = bo.read(save(HEAD.replace("*Coda", "Harmony") + FULL))
    assert data == replace(coda, constraints=["Max", "Dep", "Harmony"])


def test_spaces_may_separate_full_rows(save, coda):
    assert bo.read(save(HEAD + FULL, delimiter="  ")) == coda


@pytest.mark.parametrize("word", ["pää", "é", "☞a"[1:] + "☞", "tʃʰa˥˩", "año", "ß", "кот"])
def test_encodings(save, word):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"):
        if encoding != "cp1252" or max(word) < "Ā":
            for text in (OTSOFT, OTSOFT + "\n", f"{word}\n{HEAD}{FULL}"):
                path = save(text.replace("ak|", f"{word}|"), encoding=encoding)
                assert bo.read(path).inputs == ("pat", word), encoding


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_its_byte_order_mark_or_its_name(save, encoding):
    text = OTSOFT.replace("ak|", "tʃʰa|")
    assert bo.read(save("\ufeff" + text, encoding=encoding)).inputs[1] == "tʃʰa"
    assert bo.read(save(text, encoding=encoding), encoding=encoding).inputs[1] == "tʃʰa"
    with pytest.raises(bo.DataError, match="--encoding"):
        bo.read(save(text, encoding=encoding))


def test_another_8_bit_encoding_is_noted_and_can_be_named(save):
    path = save(OTSOFT.replace("ak", "kő"), encoding="cp1250")
    assert "--encoding" in bo.read(path).notes[0]
    assert bo.read(path, encoding="cp1250").inputs[1] == "kő"
    with pytest.raises(bo.DataError, match="Cannot decode"):
        bo.read(path, encoding="klingon")


@pytest.mark.parametrize(
    "text",
    [
        BARE + "pat|pat|☞|||*\n|pa||*!\n",
        BARE + "pat|☞ pat||||*\n|pa||*!\n",
        BARE + "pat|a. ☞ pat||||*\n|pa||*!\n",
        HEAD + "pat|> pat|0|0|0|1\npat|pa|0|1|0|0\n",
        "input|output|Max|Dep|*Coda\npat|>pat|||1\n|pa|1\n",
        "input||output|Max|Dep|*Coda\npat|☞|pat|||1\n||pa|1\n",
        "input||output|Max|Dep|*Coda\npat|a. ☞|pat|||1\n|b.|pa|1\n",
        "input|output|winner|Max|Dep|*Coda\npat|pat|TRUE|||1\n|pa|FALSE|1\n",
        "input|output|rank|Max|Dep|*Coda\npat|pat|1|||1\n|pa|2|1\n",
        "||Max|Dep|*Coda\npat|☞pat|||*\n|pa|*!\n",
        "||||Max|Dep|*Coda\npat|☞|pat||||*\n||pa||*!\n",
    ],
)
def test_a_marked_winner_is_one_token(save, text):
    data = bo.read(save(text))
    assert (data.inputs, data.candidates) == (("pat",), ("pat", "pa"))
    assert data.counts.tolist() == [1, 0]
    assert data.violations.tolist() == [[0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    ("delimiter", "cells", "numbers"),
    [
        (";", "0,25|1,5", [0.25, 1.5]),
        (";", "2|1,125", [2, 1.125]),
        (";", "1.250|0,5", [1250, 0.5]),
        ("\t", "1,250|0.5", [1250, 0.5]),
        ("\t", "0,125|1,125", [0.125, 1.125]),
        (",", '"1,250"|1.125', [1250, 1.125]),
        (",", '"0,5"|2', [0.5, 2]),
        ("\t", "1\xa0250|2.0", [1250, 2]),
        ("\t", "1,250,000|1e1", [1_250_000, 10]),
        ("\t", "12.5%|+3", [0.125, 3]),
        ("\t", "123456789012|007", [123456789012, 7]),
    ],
)
def test_numbers(save, delimiter, cells, numbers):
    data = bo.read(save(f"|||Max\npat|pa|{cells}\n|pat|2|0\n", delimiter=delimiter))
    assert [data.counts[0], data.violations[0, 0]] == numbers


def test_percentages_are_not_tokens(save):
    data = bo.read(save("input|output|percent|Max\npat|pa|29|1\n|pat|71|0\n"))
    assert data.counts.tolist() == [0.29, 0.71]
    with pytest.raises(bo.DataError, match="tokens"):
        data.require_counts()


def test_the_other_sign_convention_is_read_and_announced(save, coda):
    text = BARE + "pat|pat|12|0|0|-1\n|pa|3|−1\n|pata|||-2\nak|ak||||-1\n|a|7|-1\n"
    with pytest.warns(bo.DataWarning, match="-1 was read as one violation"):
        data = bo.read(save(text))
    assert data == coda
    assert len(data.notes) == 1


def test_na_is_zero_only_where_r_has_written_it_for_every_blank(save, coda):
    with pytest.warns(bo.DataWarning, match="NA"):
        assert bo.read(save(HEAD + FULL.replace("|0", "|NA"))) == coda
    with pytest.raises(bo.DataError, match="'NA' is not a number"):
        bo.read(save(HEAD + FULL.replace("|0", "|NA", 3)))


def test_counts_under_an_unknown_word_are_announced(save, coda):
    with pytest.warns(bo.DataWarning, match="'Häufigkeit' was read as the counts"):
        assert bo.read(save("Wort|Form|Häufigkeit|Max|Dep|*Coda\n" + FULL)) == coda


@pytest.mark.parametrize("head", ["input|output|Max|Foo", "input|output||Bar|Foo", "|||Bar|Foo"])
def test_a_table_without_counts_keeps_its_first_constraint(save, head):
    gap = "|" * (head.count("|") - 3)
    data = bo.read(save(f"{head}\npat|pa|{gap}1|0\npat|pat|{gap}0|1\n"))
    assert (data.n_tokens, data.violations.tolist()) == (0, [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("names", "values"),
    [("H|eH|Z|P", "|1.5|0.2|1|0.4"), ("H|P", "|2|0.5"), ("probability", "|0.5"), ("p", "|0.5")],
)
def test_a_spreadsheets_calculations_are_no_constraints(save, coda, names, values):
    text = HEAD.replace("\n", f"|{names}\n") + each_line(FULL, lambda x: x + values)
    with pytest.warns(bo.DataWarning, match="calculations"):
        assert bo.read(save(text)) == coda


def test_labels_stay_as_typed(save):
    labels = ("NA", "null", "1", "01", "TRUE", '"pa.ta', 'pa."ta', "'a", "-ed", "#a#", "A", "a")
    rows = "".join(f"{'' if i else 'nan'}|{label}|1|{i}\n" for i, label in enumerate(labels))
    data = bo.read(save("|||1|2\n" + rows))
    assert (data.inputs, data.candidates, data.constraints) == (("nan",), labels, ("1", "2"))


def test_a_word_boundary_is_no_comment(save):
    data = bo.read(save(BARE + BODY + "# ta|ta\n|a|1|1\n"))
    assert (data.inputs, data.n_candidates) == (("pat", "ak", "# ta"), 7)


def test_ditto_marks_do_not_swallow_rows(save):
    data = bo.read(save(BARE + 'pat|pat|1|0|0|1\n"|pa|0|1|0|0\n"|pata|0|0|1|0\n'))
    assert (data.inputs, data.n_candidates) == (("pat",), 3)


def test_unicode_forms_of_one_input_are_one_input(save):
    data = bo.read(save(HEAD + "p\xe9|a|1|1\npe\u0301|b|1|0\n"))
    assert data.inputs == ("p\xe9",)


def test_a_row_cut_off_by_a_slip_in_its_input_is_pointed_out(save):
    with pytest.warns(bo.DataWarning, match="'Pat' at line 2"):
        bo.read(save(HEAD + "P" + FULL[1:]))


def test_subject_and_item_are_groups(save):
    rows = "1|7|pat|pat|1|0|stop\n1|7|pat|pa|0|1|x\n2|7|pat|pat|2|0|stop\n2|7|pat|pa|3|1|x\n"
    data = bo.read(save("Subject|Item|UR|SR|FREQ|Max|gloss\n" + rows))
    assert data.groups == {"Subject": ("1", "2"), "Item": ("7", "7")}
    assert (data.constraints, data.totals.tolist()) == (("Max",), [1, 5])


def test_a_column_that_describes_candidates_does_not_divide_tableaux(save):
    rows = "pat|pat|kept|1|0\npat|pate|kept|0|1\npat|pa|lost|2|1\npat|a|lost|0|2\n"
    data = bo.read(save("input|output|type|count|Max\n" + rows))
    assert (data.n_tableaux, data.groups) == (1, {})
    assert "'type'" in data.notes[0]


HGR = """input|output|hidden|probability|tab.prob|Parse|Iamb
ta|TAta|(TAta)|0.75|4|0|1
ta|taTA|(taTA)|0.25|4|0|0
ta|TAta|(TA)ta|0.75|4|1|0
"""
PRICKETT = (
    "UR|SR|p|HR|Parse|Iamb\nta\n|TAta|3\n|||(TAta)|0|1\n|||(TA)ta|1|0\n|taTA|1\n|||(taTA)|0|0\n"
)


def test_hgr_counts_a_form_once_and_weights_its_tableau(save):
    data = bo.read(save(HGR))
    assert data.constraints == ("Parse", "Iamb")
    assert data.parses == ("(TAta)", "(taTA)", "(TA)ta")
    assert data.counts.tolist() == [3, 1, 0]


def test_prickett_with_its_columns_in_another_order(save):
    rows = [[*line.split("|"), *[""] * 5][:6] for line in PRICKETT.splitlines()]
    mirrored = bo.read(save("\n".join("|".join(row[::-1]) for row in rows)))
    assert mirrored.with_constraints(["Parse", "Iamb"]) == bo.read(save(PRICKETT))


def test_prickett(save):
    data = bo.read(save(PRICKETT + PRICKETT.split("\n", 1)[1], delimiter=","))
    assert (data.inputs, data.candidates) == (("ta", "ta"), ("TAta", "TAta", "taTA") * 2)
    assert data.counts.tolist() == [3, 0, 1] * 2
    assert data.violations.tolist() == [[0, 1], [1, 0], [0, 0]] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("a\0b", "line 1.*NUL"),
        ("Some words\nof prose here\n", "line 2.*with tabs"),
        (HEAD, "no candidates"),
        (FULL, "No header"),
        ("input|output|count\na|b|1\n", "no constraints"),
        ("output|count|Max\nb|1|1\n", "column of inputs"),
        (OTSOFT.replace("Dep", "Max"), "columns 4 and 5 are both named 'Max'. Rename"),
        (HEAD.replace("Dep", "Max") + FULL, "both named 'Max'"),
        (OTSOFT.replace("|||2|", "|||two|"), "line 5, column 'Dep'.*'two' is not a number. Write"),
        (HEAD + BODY.replace("|||2|", "|||two|"), "line 4, column 'Dep'.*'two'"),
        (HEAD.replace("Dep", "Foo") + BODY.replace("|||2|", "|||two|"), "line 4, column 'Foo'"),
        (HEAD + FULL.replace("|3|", "|NA|"), "line 3, column 'Frequency'.*'NA'"),
        (HEAD + FULL.replace("|3|", "|nan|"), "line 3.*'nan' is not a number"),
        (HEAD + FULL.replace("|3|", "|-3|"), "line 3.*count of -3.*zero or more"),
        (HEAD + FULL.replace("|3|", "|inf|"), "line 3.*count of inf"),
        (HEAD + FULL.replace("|2|", "|1e999|"), "line 4.*of inf"),
        (HEAD + FULL.replace("|2|", "|-2|"), "line 4.*same sign"),
        (HEAD + FULL.replace("|3|", "|1,250|"), "line 3.*1250 or 1.25"),
        (HEAD + FULL.replace("|3|", "|1.250|").replace("|2|", "|0.5|"), "1250 or 1.25"),
        (HEAD + FULL.replace("|3|", "|*|"), "line 3.*where a count belongs"),
        (HEAD + FULL.replace("|3|1|0|0", "|3|1|0|0|4"), "line 3, column 7.*no name"),
        (HEAD + FULL.replace("|pa|", "||"), "line 3.*no candidate"),
        (HEAD + BODY.replace("ak|ak||||1", "ak"), "line 5.*no candidate"),
        (HEAD + BODY[3:], "line 2.*no input"),
        (HEAD + FULL.replace("|pata|", "|☞pata|"), "line 4.*hand"),
        (OTSOFT.replace("ak|ak", "|||Dep|Max|*Coda\nak|ak"), "line 6.*same order"),
        (HEAD + FULL + "Input|Output|Frequency|Dep|Max|*Coda\nek|e|1|1\n", "line 7"),
        (HEAD + '"a\nb"|c|1|1\n' + FULL.replace("|2|", "|x|"), "line 6"),
        ("input|candidate|surface|count|Max\na|b|c|1|1\n", "'candidate'.*could hold"),
        (HGR.replace("(TA)ta|0.75", "(TA)ta|0.5"), "line 4.*0.75 and 0.5"),
        (HGR.replace("0.25|4", "0.25|5"), "line 3, column 'tab.prob'"),
        (PRICKETT + "|tata|1\n", "line 8.*no parse"),
    ],
)
def test_a_fault_gets_the_file_the_place_and_the_cause(save, text, message):
    with pytest.raises(bo.DataError, match=rf"data\.txt.*{message}"):
        bo.read(save(text))


def test_limits(save):
    names = "|".join(f"C{j}" for j in range(1001))
    with pytest.raises(bo.LimitError, match=r"data\.txt.*1,001 constraints"):
        bo.read(save(f"|||{names}\na|b|1|1\n"))
    with pytest.raises(bo.LimitError, match=r"data\.txt.*1,000,001 candidates"):
        bo.read(save("|||C\n" + "a|b|1|1\n" * 1_000_001))
