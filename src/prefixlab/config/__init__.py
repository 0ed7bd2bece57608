"""The defaults, the themes, and the files with which a user overrides them."""
