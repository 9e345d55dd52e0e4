"""The pytest side: from collected tests to a record.

A run with no claim loads only `session`, `state` and `reads`. Where tests are collected,
`collection` lists every case as not run, and `runner` puts each case's result and `inputs` on its
test report. Where the reports arrive, which under xdist is another process, `summary` joins the
two into the record.
"""
