"""The Textual app. It holds no pricing or rule logic."""
