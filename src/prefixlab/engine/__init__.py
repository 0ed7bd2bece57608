"""The vendor-neutral simulator: caches, the thinking check and the bill."""
