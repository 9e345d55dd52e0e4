"""The commands of LaTeX and of its usual packages that print no result of their own.

Any other command that a post uses and does not define is unread. A name that is missing here
costs the author a waiver.
"""

import re

_NAMES = """
tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge bf it em rm sf tt sc sl
bfseries mdseries itshape upshape scshape slshape rmfamily sffamily ttfamily normalfont boldmath
unboldmath selectfont fontfamily fontseries fontshape fontencoding usefont emph underline uline
ul hl sout st cancel xout bm boldsymbol oldstylenums nocolor normalcolor
centering raggedright raggedleft raggedbottom flushbottom justifying RaggedRight noindent indent
par newpage clearpage cleardoublepage pagebreak nopagebreak nolinebreak allowbreak break nobreak
eject smallskip medskip bigskip vfill vfil hfil hss dotfill hrulefill enspace enskip thinspace
negthinspace nobreakspace space strut null relax protect leavevmode ignorespaces unskip sloppy
fussy frenchspacing onecolumn twocolumn balance FloatBarrier afterpage needspace enlargethispage
singlespacing onehalfspacing doublespacing linenumbers nolinenumbers allowdisplaybreaks vskip hskip
kern hrule vrule vline hbox vbox vtop makebox framebox fbox fcolorbox centerline llap rlap smash
noalign arraybackslash arraystretch tabcolsep arraycolsep extracolsep fill stretch looseness
textwidth linewidth columnwidth textheight hsize baselineskip parskip parindent itemsep topsep
parsep leftmargin fboxsep fboxrule width height depth dimexpr cellspacetoplimit extrarowheight
hline hdashline cdashline Xhline hhline morecmidrules endfoot endlastfoot tabularnewline thead
tnote rowfont SetCell subfloat subfigure subtable subcaptionbox subref captionof ContinuedFloat
maketitle author date today affiliation affil address institute email orcid keywords And AND
appendix appendixpage frontmatter mainmatter backmatter tableofcontents listoffigures listoftables
startcontents printcontents addtocontents phantomsection pagenumbering markboth printbibliography
addbibresource nocite newblock natexlab doi urlstyle path nolinkurl hypertarget texorpdfstring
acknowledgments acknowledgements acks ack subparagraph IEEEPARstart IEEEpeerreviewmaketitle
printAffiliationsAndNotice answerYes answerNo answerNA answerTODO justificationTODO
begingroup endgroup bgroup egroup makeatletter makeatother expandafter noexpand global long else fi
or xspace ensuremath selectlanguage enquote MakeUppercase MakeLowercase uppercase lowercase string
stepcounter refstepcounter addtocounter counterwithin numberwithin arabic roman Roman alph Alph
theoremstyle crefname Crefname setlist qed qedhere qedsymbol proofname nonumber notag
LaTeX TeX LaTeXe BibTeX eg ie etal etc vs cf wrt checkmark cmark xmark ding dag ddag S P
gls Gls glspl Glspl ac Ac acp acs acl acf acrshort acrlong acrfull
State Statex Require Ensure Return Comment If ElsIf Else EndIf For ForAll EndFor While EndWhile
Repeat Until Loop EndLoop Function EndFunction Procedure EndProcedure Call STATE REQUIRE ENSURE
RETURN COMMENT IF ELSIF ELSE ENDIF FOR FORALL ENDFOR WHILE ENDWHILE REPEAT UNTIL INPUT OUTPUT TO
KwIn KwOut KwData KwResult KwTo KwRet ForEach eIf tcp tcc BlankLine DontPrintSemicolon
tcblower tcbset tcbox tikz usetikzlibrary pause titlepage frametitle lipsum blindtext si unit ang
"""
_FAMILIES = re.compile(
    r"(?:text|math|if|[cC]ite|icml|iclr|acl|cvpr|IEEE|acm|Set|algorithmic|fa(?=[A-Z])|Declare"
    r"|(?:re)?new(?=[a-z]{4})|[Cc]refrange)\w*|\w+(?:true|false|skip|sep|name|copy)|[a-zA-Z]*ref"
    r"|the(?:page|(?:sub)*section|chapter|figure|table|equation|footnote|enumi+|theorem)|\W|"
)
_KNOWN = frozenset(_NAMES.split())

SHOW_A_FILE = (
    "pgfplotstabletypeset csvautotabular csvautobooktabular csvautolongtable csvreader "
    "CatchFileDef ExecuteMetaData includestandalone includepdf"
)
COMPUTE = (
    "fpeval inteval pgfmathprintnumber pgfmathresult pgfplotsretval DTLfetch DTLdisplaydb Sexpr "
    "py sage variable directlua"
)


def is_standard(name: str) -> bool:
    return name in _KNOWN or bool(_FAMILIES.fullmatch(name))
