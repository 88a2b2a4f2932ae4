"""The words that head columns, in order of preference, as `key` spells them."""

import re


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


INPUT = _words("input inputs ur urs underlying underlyingform underlyingrepresentation inputform")
OUTPUT = _words(
    "output outputs candidate candidates cand sr srs surface surfaceform surfacerepresentation "
    "overt overtform outputform"
)
RESPONSE = _words("response choice chosen produced production")
PARSE = _words("hidden hr parse hiddenstructure hiddenform")
TOKENS = _words(
    "count counts frequency frequencies freq freqs tokens tokencount tokenfrequency tokenfreq "
    "observed obs observedfrequency observedfreq obsfreq observedcount observations occurrences "
    "responses"
)
RATES = _words("probability prob obsprob observedprobability proportion prop rate")
PERCENT = tuple(
    dict.fromkeys(
        form
        for word in ("", *TOKENS, *RATES)
        for sign in _words("percent percentage pct %")
        for form in (word + sign, sign + word)
    )
)
WINNER = _words("winner winners win opt optimal optimum chosen")
COUNT = TOKENS + RATES + PERCENT + WINNER
# These could name constraints, so they mean counts only right after the candidates.
SHORT_COUNT = _words("n p f # rank token total")
TABLEAU = _words("tableau tableauid tableauindex tableaunumber")
TABLEAU_FREQUENCY = _words("tabprob tabfreq tableaufrequency tableauprobability")
NOTES = _words("note notes comment comments remark remarks gloss glosses source example examples")

_NUMBER = "(?:id|index|no|nr|num|number|#)"
GROUP = re.compile(
    "(?:speaker|subject|subj|participant|child|item|trial|block|list|session|condition|group"
    f"|dialect|language|experiment){_NUMBER}?"
)
ROW_NUMBER = re.compile(rf"(?:candidate|cand|output|row|line){_NUMBER}|candidate|unnamed\d+|\d*")
# The columns that a MaxEnt spreadsheet or maxent.ot's predictions add after the constraints.
PREDICTED = re.compile(r"%?predicted.*|%?(?:expected|fitted)(?:%|count|freq|prob|$).*|predp.*\|.*")
CALCULATED = re.compile(rf"e\^?(?:h|harmony)|exp(?:h|harmony)|maxentvalue|{PREDICTED.pattern}")
HARMONY = _words("h harmony score")
# Rows that sum up a table or weight its constraints.
SUMMARY = _words("total totals grandtotal sum weight weights w mu sigma")


def key(name: str) -> str:
    """Reduce a header to what matters: ``Tab. Prob`` and ``tab_prob`` are one word."""
    return re.sub(r"[\s._:()-]", "", name.casefold())
