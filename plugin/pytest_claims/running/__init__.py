"""The pytest side: from collected tests to a record.

A run with no claim loads only `session` and `state`. Where tests are collected, `collection` lists
every case as not run, and `runner` puts each case's result on its test report. Where the reports
arrive, which under xdist is another process, `summary` joins the two into the record.
"""
