"""Plain values: blocks, requests, models and money. Nothing here imports the rest of prefixlab."""
