"""Ways to show a record. Views draw what they are given, and decide nothing."""
