"""Posts: reading them, and finding their figures and a claim's sentence in them.

readers/ ─ Document ─ matcher ─ Post ─┬─ running/posts.py   (the test run)
                         │            └─ gate/              (with a record, or with no claim yet)
                      sentence
"""
