"""One post in every format, and pieces of markup from which to make arbitrary ones."""

from tests.helpers.posts import notebook

MARKDOWN = """\
# Results

<!-- The naïve circuit's score falls to 9.99, or 99% of it -->
The **naïve** [circuit](https://example.org/1.5)'s score[^1]
falls to $-0.70$, or
+17% of it.
| model | coverage |
|---|---|
| gpt2 | 31% ± 1% |
| gpt2-xl | — |
After the table, 0.25.

```python
x = 9.99
```

[^1]: A footnote of 0.5.
"""
POSTS = {
    ".md": MARKDOWN,
    ".qmd": MARKDOWN.replace("[^1]\n", "^[A footnote of 0.5.]\n").split("[^1]:")[0],
    ".ipynb": notebook("# Café 🎉", ">>> x = 9.99", MARKDOWN, ensure_ascii=False),
    ".txt": """\
The naïve circuit's score
    falls to -0.70, or +17% of it.
| model | coverage |
|---|---|
| gpt2 | 31% ± 1% |
| gpt2-xl | - |
After the table, 0.25.

A footnote of 0.5.
""",
    ".mdx": """\
import Note from './note-1.5.js'

{/* The naïve circuit's score falls to 9.99,

or 99% of it */}
<Note style={{ opacity: 0.9 }} caption="A footnote of 0.5.">
    The **naïve** <Term id="a">circuit</Term>'s score{" "}
    falls to {-0.70}, or +17% of it.
</Note>

| model | coverage |
|---|---|
| gpt2 | 31% ± 1% |
| gpt2-xl | — |
After the table, 0.25.

```js
const x = { a: 9.99 }
```
""",
    ".html": """\
<!DOCTYPE html><html><head><style>p { width: 99.9% }</style><script>x = 9.99</script></head>
<!-- The naïve circuit's score falls to 9.99, or 99% of it -->
<p style="opacity: 0.9">The <b>naïve</b> circuit's score<sup><a href="#1">1</a></sup>
<img src="a.png" width="99%" alt="A footnote of 0.5."> falls to &minus;0.70, or <i>+17</i>% of it.
<table><tr><th>model<th>coverage
<tr><th>gpt2<td><p>31% &plusmn; 1%</p>
<tr><td>gpt2-xl</td><td>&mdash;</td></tr></table>
After the table, 0.25.<pre>x = 9.99</pre>
""",
    ".tex": r"""\documentclass[11pt]{article}
\usepackage[margin=1.5in]{geometry}
\newcommand{\share}{+17\%}
\newcommand{\best}[1]{\textbf{#1}}
\begin{document}
% The naïve circuit's score falls to 9.99, or 99\% of it
\iffalse 9.99 \fi
The \emph{na\"ive} circuit's~\cite[p.~1.5]{a} score\footnote{A footnote of 0.5.} % 9.99
falls to $-0.70$, or \share{} of it.\label{sec:1.5}\vspace{-0.5em}
\begin{table}[t]
\resizebox{0.9\linewidth}{!}{\begin{tabular}{lp{2.5cm}}
\toprule
model & \multicolumn{1}{c}{coverage} \\ \cmidrule(lr){1-2}
\midrule
gpt2 & \best{31\%} $\pm$ 1\% \\[0.5ex]
gpt2-xl & --- \\
\bottomrule
\end{tabular}}
\end{table}
After the table, 0.25. \includegraphics[width=0.5\textwidth]{a}
\begin{verbatim} 9.99 } \end{verbatim}
\end{document}
""",
    ".tsx": """\
src/posts/Results.tsx

import Note from './note-1.5';
// The naïve circuit's score falls to 9.99, or 99% of it
export const Post = ({ wide }: { wide?: boolean }) => (
  <Layout style={{ opacity: 0.9, width: '99%' }} className="p-1.5">
    <Note caption="A footnote of 0.5." />
    <P>R&D: The <strong>naïve</strong> circuit's score{" "}
      {/* 9.99 */}
      falls to {"\\u2212"}0.70, or <Em>+17%</Em> of it.</P>
    <table><thead><tr><td>model</td><td>coverage</td></tr></thead>
      <tbody><tr><td>gpt2</td><td>31% &plusmn; 1%</td></tr>
      <tr><td>gpt2-xl</td><td>—</td></tr></tbody></table>
    <P>After the table, 0.25.</P>
    <CodeBlock>{`x = 9.99`}</CodeBlock>
  </Layout>
);
""",
}
MARKUP = r"""
{ } [ ] ( ) < > </ /> | --- $ $$ \ \\ % & # * ` ``` " ' ^ ^[ ~ - . , : = 0.70 17% 10 e x é 😀 &amp;
<p> </p> <table> </table> <tr> <td> <th> <pre> <sup> <!-- --> <![ <A a= {/* */} export const ${
\begin{tabular} \end{tabular} \begin{document} \begin \end \footnote \section \def \a \input \frac
\midrule \item \" \SI \verb \( \) \[ ![ ]( [^1] |-|-| {{< >}} !!!
"""
PIECES = [*MARKUP.split(), " ", "\n", "\n\n", "    "]
