"""Which arguments of LaTeX's commands are settings, and not text. `[` is optional, `{` required."""

from crossjudge.doccheck.numbers.units import vocabulary


def _each(names: str, arguments: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), arguments)


# These leave a mark in the sentence, so that the next number is not taken for their own.
REFERENCES = {
    **_each("cite citep citet citealp citealt citeauthor citeyear citeyearpar newcite", "*[[{"),
    **_each("Citep Citet parencite textcite autocite footcite shortcite nocite", "*[[{"),
    **_each("ref eqref autoref cref Cref pageref nameref subref vref url doi path", "*{"),
    **_each("includegraphics lstinputlisting", "*[{"),
}
SETTINGS = {
    **_each("label vspace hspace phantom hphantom vphantom cline hhline linespread", "*{"),
    **_each("bibliography bibliographystyle pagestyle thispagestyle graphicspath", "{"),
    **_each("documentclass usepackage color rowcolor cellcolor textcolor colorbox", "[{"),
    **_each("arrayrulecolor captionsetup href scalebox rotatebox raisebox adjustbox", "[{"),
    **_each("author affil affiliation address institute date email orcid bibitem", "[{"),
    **_each("hypersetup lstset sisetup tikzset pgfplotsset setlist enlargethispage", "[{"),
    **_each("setlength addtolength setcounter addtocounter rule fontsize resizebox", "*[{{"),
    **_each("definecolor specialrule rowcolors addcontentsline", "{{{"),
    **_each("toprule midrule bottomrule addlinespace hyperref footnotemark linebreak", "["),
    **_each("makecell shortstack pagebreak", "["),
    **_each("makebox framebox", "[["),
    "parbox": "[[[{",
}
DEFINITIONS = _each("newcommand renewcommand providecommand DeclareMathOperator", "*{[[{")
HEADINGS = _each("title chapter section subsection subsubsection paragraph caption", "*[{")
INCLUDES = _each("input include subfile", "{")
OTHERS = {
    "\\": "*[",
    "item": "[",
    "multicolumn": "{{{",
    "multirow": "[{[{[{",
    "footnote": "[{",
    **_each("texttt num", "[{"),
    **_each("SI qty numrange", "[{{"),
    **_each("SIrange qtyrange", "[{{{"),
    **_each("frac dfrac tfrac nicefrac", "{{"),
}
MACROS = REFERENCES | SETTINGS | DEFINITIONS | HEADINGS | INCLUDES | OTHERS

TABLES = {
    **_each("tabular longtable tblr NiceTabular", "[{"),
    **_each("tabular* tabularx tabulary", "{[{"),
}
ENVIRONMENTS = {
    **TABLES,
    **_each("figure figure* table table* algorithm algorithmic itemize enumerate tcolorbox", "["),
    **_each("minipage subfigure subtable array", "[[[{"),
    **_each("wrapfigure wraptable", "[{[{"),
    **_each("adjustbox multicols spacing alignat", "{"),
}
MATH = vocabulary("equation align alignat gather multline eqnarray displaymath math")
UNREAD = "verbatim Verbatim lstlisting minted comment thebibliography tikzpicture CCSXML"
