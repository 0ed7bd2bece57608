"""Vendors, their data files, and the catalogue of everything that is installed."""
