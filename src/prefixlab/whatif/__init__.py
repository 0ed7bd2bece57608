"""What-ifs: a session against itself without its edits, with one more edit, or on other models."""
