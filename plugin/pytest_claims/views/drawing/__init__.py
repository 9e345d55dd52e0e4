"""The figures that the report and notebooks share.

Each module works out where a figure's marks go, in percent of its width, and
`templates/figures.html.jinja` draws them. So a figure stretches to its place while its text and
dots keep their size, which is what lets it be read on a phone.
"""
