"""Bars, tables and explanations as styled text, for the app, the commands and exports alike."""
