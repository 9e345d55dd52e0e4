"""What more than one test file needs. No test imports from another test."""
